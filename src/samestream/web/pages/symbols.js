// The shared symbols, each with the messages that it came from.
import { Plan } from "../history/erasure.js";
import { call, useGet } from "../connection/connection.js";
import { html, useState } from "../components/html.js";
import { Dialog, Empty, go, link, Problem, Section, useAction, When } from "../components/elements.js";
import { tell } from "../i18n/phrases.js";

const SIDES = ["propositional", "affective", "pragmatic", "relational"];
const TONES = { emerging: "seen", established: "seen", contested: "dropped" };
const LATEST = 200; // entries of one timeline

const gist = (meaning) => SIDES.map((side) => meaning[side]).filter(Boolean).join("; ");
const Status = ({ status }) => html`<span class="standing ${TONES[status] ?? ""}">${tell(`symbol.${status}`)}</span>`;

export function Symbols({ query }) {
  const { value: symbols } = useGet("symbols");
  const [adding, add] = useState(false);
  if (!symbols) return null;
  const chosen = symbols.find((each) => each.symbol_id === query.id);
  return html`<div class="sheet"><div>
    ${chosen && html`<${One} key=${chosen.symbol_id} symbol=${chosen} />`}
    ${!chosen && html`<footer><button type="button" class="primary" onClick=${() => add(true)}>${tell("symbol.add")}…</button></footer>`}
    ${!chosen && (symbols.length ? html`<ul class="symbols">${symbols.map((each) => html`<${Tile} symbol=${each} />`)}</ul>` : html`<${Empty} code="symbol.empty" />`)}
    ${adding && html`<${Meaning} onClose=${() => add(false)} />`}
  </div></div>`;
}

const Tile = ({ symbol }) => html`<li><a class="card" href=${link("symbols", { id: symbol.symbol_id })}>
  <header><strong dir="auto">${symbol.form}</strong><${Status} status=${symbol.status} /></header>
  <span dir="auto">${gist(symbol.current_interpretation)}</span>
  ${symbol.private_etymology.provenance_status !== "evidence_grounded" && gist(symbol.current_interpretation) && html`<small>${tell("symbol.guess")}</small>`}
</a></li>`;

function One({ symbol }) {
  const { form, status, current_interpretation: meaning, private_etymology: etymology } = symbol;
  const { act, busy, error } = useAction();
  const [dialog, open] = useState(null);
  const offer = (name, useless) =>
    !useless.includes(status) &&
    html`<button type="button" disabled=${busy} onClick=${act(() => call("POST", "symbols", { act: name, form }))}>${tell(`symbol.${name}`)}</button>`;
  const entries = [...Map.groupBy(etymology.events, (event) => event.seq).values()].slice(-LATEST);
  const origin = tell(etymology.provenance_status === "evidence_grounded" ? "symbol.grounded" : "symbol.guess");
  return html`
    <a href=${link("symbols")}>‹ ${tell("nav.symbols")}</a>
    <${Section} title=${html`<span class="form" dir="auto">${form}</span>`} aside=${html`<${Status} status=${status} />`}>
      <dl class="facts">
        ${SIDES.map((side) => meaning[side] && html`<dt>${tell(`symbol.${side}`)}</dt><dd dir="auto">${meaning[side]}</dd>`)}
        <dt>${tell("symbol.origin")}</dt><dd>${origin}${etymology.human_confirmed && ` · ${tell("symbol.confirmed")}`}</dd>
      </dl>
      <${Problem} error=${error} />
      <footer>
        <button type="button" class="danger" onClick=${() => open("delete")}>${tell("memory.delete")}…</button>
        ${offer("retire", ["retired"])}${offer("contest", ["contested", "retired"])}
        <button type="button" onClick=${() => open("revise")}>${tell("symbol.revise")}…</button>
        ${gist(meaning) && offer("confirm", ["established"])}
      </footer>
    <//>
    <${Section} title=${tell("symbol.etymology")}><ol class="versions">${entries.map((events) => html`<${Step} events=${events} />`)}</ol><//>
    ${dialog === "revise" && html`<${Meaning} symbol=${symbol} onClose=${() => open(null)} />`}
    ${dialog === "delete" && html`<${Plan} asked=${{ erase: true, symbol: form }} onClose=${() => open(null)} onDone=${() => go("symbols")} />`}
  `;
}

function Step({ events }) {
  const [{ at, cites, quote, weakness }] = events;
  return html`<li>
    <header>
      <span><${When} at=${at} /> ${cites.map((seq) => html`<a href=${link("stream", { seq })}>#${seq}</a> `)}</span>
      ${weakness && html`<span>${tell(`symbol.${weakness}`)}</span>`}
      <${Status} status=${events.at(-1).status} />
    </header>
    ${quote && html`<blockquote dir="auto">${quote}</blockquote>`}
    ${events.map((event) => html`<p><b>${tell(`who.${event.actor}`)}</b> ${tell(`symbol.did_${event.type}`)} ${event.interpretation && html`<q>${gist(event.interpretation)}</q>`}</p>`)}
  </li>`;
}

function Meaning({ symbol, onClose }) {
  const { act, busy, error } = useAction();
  const save = act(async ({ target }) => {
    const { form = symbol?.form, ...meaning } = Object.fromEntries(new FormData(target));
    const saved = await call("POST", "symbols", { act: symbol ? "revise" : "add", form, meaning });
    onClose();
    go("symbols", { id: saved.symbol_id });
  });
  return html`<${Dialog} title=${symbol?.form ?? tell("symbol.add")} onClose=${onClose}>
    <form class="fields" onSubmit=${save}>
      ${!symbol && html`<label>${tell("symbol.form")}<input name="form" required autofocus /></label>`}
      ${SIDES.map((side, n) => html`<label>${tell(`symbol.${side}`)}<input name=${side} required=${!n} defaultValue=${symbol?.current_interpretation[side]} /></label>`)}
      <${Problem} error=${error} />
      <footer><button class="primary" disabled=${busy}>${tell("memory.save")}</button></footer>
    </form>
  <//>`;
}
