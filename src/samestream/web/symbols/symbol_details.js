// One shared symbol: its meaning, what the owner can do to it, and the messages that it came from.
import { DateTime, ErrorMessage, Fact, Section } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { useOperation } from "../components/operation.js";
import { EntryLinks, goToPage, pageUrl } from "../components/page_links.js";
import { call } from "../connection/api.js";
import { ErasureDialog } from "../history/erasure.js";
import { joinFacts } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";
import { MEANING_SIDES, MeaningDialog, summarizeMeaning } from "./meaning.js";

/** A status borrows the colour of one of the bench's standings. Those that are not here are grey. */
const COLOUR_BY_STATUS = { emerging: "seen", established: "seen", contested: "dropped" };
const MAX_TIMELINE_ENTRIES = 200;

/** A badge with a symbol's status. */
export function StatusBadge({ status }) {
  return html`<span class="standing ${COLOUR_BY_STATUS[status] ?? ""}">${tell(`symbol.${status}`)}</span>`;
}

/** Returns whether a symbol's origin is on record, rather than the model's guess. */
export function isGrounded(symbol) {
  return symbol.private_etymology.provenance_status === "evidence_grounded";
}

/** All that is known of a symbol. */
export function SymbolDetails({ symbol }) {
  const [openDialog, setOpenDialog] = useState(null);
  const closeDialog = () => setOpenDialog(null);

  const erasureDialog = html`<${ErasureDialog}
    request=${{ erase: true, symbol: symbol.form }}
    onClose=${closeDialog}
    onDone=${() => goToPage("symbols")}
  />`;
  return html`
    <a href=${pageUrl("symbols")}>‹ ${tell("nav.symbols")}</a>
    <${SymbolCard}
      symbol=${symbol}
      onRevise=${() => setOpenDialog("revise")}
      onDelete=${() => setOpenDialog("delete")}
    />
    <${Timeline} events=${symbol.private_etymology.events} />
    ${openDialog === "revise" && html`<${MeaningDialog} symbol=${symbol} onClose=${closeDialog} />`}
    ${openDialog === "delete" && erasureDialog}
  `;
}

function SymbolCard({ symbol, onRevise, onDelete }) {
  const { handlerFor, busy, error } = useOperation();
  const { form, status } = symbol;
  const meaning = symbol.current_interpretation;

  function drawActButton(act) {
    const onClick = handlerFor(() => call("POST", "symbols", { act, form }));
    return html`<button type="button" disabled=${busy} onClick=${onClick}>${tell(`symbol.${act}`)}</button>`;
  }

  const drawSide = (side) =>
    meaning[side] && html`<dt>${tell(`symbol.${side}`)}</dt><dd dir="auto">${meaning[side]}</dd>`;
  const title = html`<span class="form" dir="auto">${form}</span>`;
  return html`<${Section} title=${title} aside=${html`<${StatusBadge} status=${status} />`}>
    <dl class="facts">
      ${MEANING_SIDES.map(drawSide)}
      <${Fact} name=${tell("symbol.origin")}>${describeOrigin(symbol)}<//>
    </dl>
    <${ErrorMessage} error=${error} />
    <footer>
      <button type="button" class="danger" onClick=${onDelete}>${tell("memory.delete")}…</button>
      ${status !== "retired" && drawActButton("retire")}
      ${status !== "retired" && status !== "contested" && drawActButton("contest")}
      <button type="button" onClick=${onRevise}>${tell("symbol.revise")}…</button>
      ${status !== "established" && summarizeMeaning(meaning) && drawActButton("confirm")}
    </footer>
  <//>`;
}

function describeOrigin(symbol) {
  return joinFacts([
    isGrounded(symbol) ? tell("symbol.grounded") : tell("symbol.guess"),
    symbol.private_etymology.human_confirmed && tell("symbol.confirmed"),
  ]);
}

/** One entry of the ledger may hold several of a symbol's events, which then are one item of the timeline. */
function Timeline({ events }) {
  const eventsByEntry = Map.groupBy(events, (event) => event.seq);
  const items = [...eventsByEntry.values()].slice(-MAX_TIMELINE_ENTRIES);
  return html`<${Section} title=${tell("symbol.etymology")}>
    <ol class="versions">${items.map((itemEvents) => html`<${TimelineItem} events=${itemEvents} />`)}</ol>
  <//>`;
}

function TimelineItem({ events }) {
  const { at, cites, quote, weakness } = events[0];
  return html`<li>
    <header>
      <span><${DateTime} at=${at} /> <${EntryLinks} seqs=${cites} /></span>
      ${weakness && html`<span>${tell(`symbol.${weakness}`)}</span>`}
      <${StatusBadge} status=${events.at(-1).status} />
    </header>
    ${quote && html`<blockquote dir="auto">${quote}</blockquote>`}
    ${events.map((event) => html`<${SymbolEvent} event=${event} />`)}
  </li>`;
}

function SymbolEvent({ event }) {
  const meaning = event.interpretation && html`<q>${summarizeMeaning(event.interpretation)}</q>`;
  return html`<p><b>${tell(`who.${event.actor}`)}</b> ${tell(`symbol.did_${event.type}`)} ${meaning}</p>`;
}
