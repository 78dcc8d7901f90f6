// Draws rows of the history as a conversation: speech, folded tool use, orders, and one line for a batch or an event.
import { Diff, EmptyState, IconButton } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { Icon } from "../components/icons.js";
import { previewOf } from "../components/invisible_characters.js";
import { Markdown } from "../components/markdown.js";
import { pageUrl } from "../components/page_links.js";
import { Attachments } from "../history/attachments.js";
import {
  DayHeading,
  groupRows,
  headlineOf,
  isEmptyRemark,
  isSpeech,
  isToolUse,
  nameOf,
  originOf,
  Permalink,
  speakerOf,
  StandingBadge,
} from "../history/rows.js";
import { joinFacts } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";
import { ChangeBatch } from "../memory/change_batch.js";
import { OrderCard } from "../work/order_card.js";
import { OrderLine } from "../work/order_states.js";
import { changedPaths, describeChanges, foldBatches } from "./batches.js";
import { LiveTurn } from "./live_turn.js";

/** These kinds are left out, because the bar says what holds now and the Bench page lists them. */
const HIDDEN_KINDS = ["model_choice", "visit", "renewal"];
/** Rows of these kinds give their names to a folded group of tool use. */
const CALL_KINDS = ["tool_call", "recall", "gloss"];
const MAX_TOOL_CHARACTERS = 600;
/** A job's message begins like "task #12: ", which the speaker's name already says. */
const JOB_PREFIX = /^\w+ #\d+: /;

/** The rows of a `HistoryPage`, and after the latest of them the turn that is under way. */
export function Conversation({ page, turn, onOpenEntry }) {
  // A row that a link leads to is shown whatever it is.
  const rows = page.rows.filter((row) => row.seq === page.found || !isHidden(row));
  const groups = groupToolUse(foldBatches(rows));

  const drawGroup = (group, index) =>
    html`<div key=${group[0].batch ? `batch ${group[0].batch}` : group[0].seq}>
      <${DayHeading} row=${group[0]} previousRow=${groups[index - 1]?.[0]} />
      <${RowGroup} rows=${group} foundSeq=${page.found} onOpenEntry=${onOpenEntry} />
    </div>`;

  return html`<div class="talk">
    ${rows.length === 0 && !page.older && html`<${EmptyState} code="stream.empty" />`}
    ${groups.map(drawGroup)}
    ${!page.newer && html`<${LiveTurn} turn=${turn} headSeq=${page.head} />`}
  </div>`;
}

function isHidden(row) {
  return HIDDEN_KINDS.includes(row.kind) || isFirstVersionOfPersonaFile(row) || isEmptyRemark(row);
}

function isFirstVersionOfPersonaFile(row) {
  return row.kind === "memory_commit" && row.cites.length === 0 && !row.name?.includes("/");
}

/** Returns whether a row comes of a tool's use, and is shown after the run of them. */
function isEffect(row) {
  return row.kind === "order" || Boolean(row.batch);
}

/** Puts each run of tool use in one group, and any other row in its own. */
function groupToolUse(rows) {
  const keyOf = (row) => (isToolUse(row) && !isEffect(row) ? "tools" : null);
  const groups = [];
  for (const run of groupRows(rows, keyOf, isEffect)) {
    const withoutEffects = run.filter((row) => !isEffect(row));
    if (withoutEffects.length > 0) {
      groups.push(withoutEffects);
    }
    for (const effect of run.filter(isEffect)) {
      groups.push([effect]);
    }
  }
  return groups;
}

function RowGroup({ rows, ...shared }) {
  const [row] = rows;
  if (row.batchRows) {
    return html`<${BatchRow} rows=${row.batchRows} ...${shared} />`;
  }
  if (isToolUse(row)) {
    return html`<${ToolUse} rows=${rows} ...${shared} />`;
  }
  if (row.state) {
    return html`<${OrderRow} row=${row} ...${shared} />`;
  }
  if (isSpeech(row) && row.standing !== "erased" && !row.source) {
    return html`<${SpeechRow} row=${row} ...${shared} />`;
  }
  return html`<${EventRow} row=${row} ...${shared} />`;
}

/** Returns the attributes by which the scroller finds and focuses a row, and the style marks the one linked to. */
function rowAttributes(row, foundSeq) {
  return {
    "data-seq": row.seq,
    "data-found": row.seq === foundSeq ? true : undefined,
    tabindex: -1,
  };
}

function DetailsButton({ seq, onOpenEntry }) {
  return html`<${IconButton} icon="more" label=${tell("detail.open", { seq })} onClick=${() => onOpenEntry(seq)} />`;
}

function ShowRestButton({ seq, hiddenCharacters, onOpenEntry }) {
  if (hiddenCharacters <= 0) {
    return null;
  }
  return html`<button type="button" class="plain rest" onClick=${() => onOpenEntry(seq)}>
    ${tell("stream.more", { count: hiddenCharacters })}
  </button>`;
}

function SpeechRow({ row, foundSeq, onOpenEntry }) {
  return html`<article class="speech ${speechClass(row)} ${row.kind}" ...${rowAttributes(row, foundSeq)}>
    <header>
      <b>${speakerOf(row)}</b>
      <span>${originOf(row)}</span>
      <${Permalink} row=${row} />
      ${row.standing !== "seen" && html`<${StandingBadge} row=${row} />`}
      <${DetailsButton} seq=${row.seq} onOpenEntry=${onOpenEntry} />
    </header>
    <div>
      ${row.quotes.map((quote) => html`<${Quote} quote=${quote} />`)}
      <${SpeechText} row=${row} />
      <${ShowRestButton} seq=${row.seq} hiddenCharacters=${row.more} onOpenEntry=${onOpenEntry} />
      <${Attachments} files=${row.files} />
      ${row.kind === "reply" && row.name && html`<small>${row.name}</small>`}
    </div>
  </article>`;
}

function isFromModel(row) {
  return row.kind === "reply" || row.kind === "opinion";
}

function speechClass(row) {
  if (isFromModel(row)) {
    return "answer";
  }
  return row.kind === "message" && row.actor === "owner" ? "own" : "other";
}

function Quote({ quote }) {
  return html`<blockquote>
    <small>${tell(`quote.${quote.how}`, { who: quote.speaker })}</small>
    ${quote.text}
  </blockquote>`;
}

/** A model writes Markdown. What people write is shown as they typed it. */
function SpeechText({ row }) {
  if (isFromModel(row)) {
    return html`<${Markdown} text=${row.text} />`;
  }
  return row.text ? html`<p class="typed" dir="auto">${row.text}</p>` : null;
}

function ToolUse({ rows, foundSeq, onOpenEntry }) {
  const calls = rows.filter((row) => CALL_KINDS.includes(row.kind));
  const toolNames = [...new Set(calls.map(nameOf))].join(", ");
  const drawRow = (row) =>
    html`<${ToolUseRow} key=${row.seq} row=${row} foundSeq=${foundSeq} onOpenEntry=${onOpenEntry} />`;
  return html`<details class="tools">
    <summary data-seq=${rows[0].seq}><${Icon} name="tool" />${toolNames || tell("kind.tool_result")}</summary>
    ${rows.map(drawRow)}
  </details>`;
}

function ToolUseRow({ row, foundSeq, onOpenEntry }) {
  const shownText = row.text.slice(0, MAX_TOOL_CHARACTERS);
  const hiddenCharacters = row.more + row.text.length - shownText.length;
  return html`<div ...${rowAttributes(row, foundSeq)}>
    <header>
      <b>${nameOf(row)}</b>
      <${Permalink} row=${row} />
      ${row.standing !== "aside" && html`<${StandingBadge} row=${row} />`}
      <${DetailsButton} seq=${row.seq} onOpenEntry=${onOpenEntry} />
    </header>
    <p class="typed">${shownText}</p>
    <${ShowRestButton} seq=${row.seq} hiddenCharacters=${hiddenCharacters} onOpenEntry=${onOpenEntry} />
  </div>`;
}

/** An order is a card that can be answered while it waits, and one line after that. */
function OrderRow({ row, foundSeq, onOpenEntry }) {
  if (row.order) {
    return html`<div class="asking" ...${rowAttributes(row, foundSeq)}><${OrderCard} order=${row.order} /></div>`;
  }
  return html`<div class="event" ...${rowAttributes(row, foundSeq)}>
    <p><${OrderLine} row=${row} /></p>
    <${Permalink} row=${row} />
    <${DetailsButton} seq=${row.seq} onOpenEntry=${onOpenEntry} />
  </div>`;
}

/** One line for all that a turn, a sleep or a move has done to memory. It unfolds to the diffs, with one undo. */
function BatchRow({ rows, foundSeq, onOpenEntry }) {
  const [isUnfolded, setUnfolded] = useState(false);
  const sleep = rows.find((row) => row.kind === "sleep");
  const steps = rows.filter(isToolUse);
  const events = rows.filter((row) => !isToolUse(row));
  // The line stands for the event that a link leads to, or else for the last one. Steps stand for themselves.
  const row = events.find((event) => event.seq === foundSeq) ?? events.at(-1);
  const headline = joinFacts([sleep && headlineOf(sleep), describeChanges(rows)]) || headlineOf(row);

  return html`<div class="event ${sleep ? "sleep" : "noted"}" ...${row && rowAttributes(row, foundSeq)}>
    <details onToggle=${(event) => setUnfolded(event.currentTarget.open)}>
      <summary>${sleep && html`<${Icon} name="moon" />`}<span>${headline}</span></summary>
      ${sleep && html`<${Markdown} text=${sleep.text} />`}
      ${isUnfolded && changedPaths(rows).length > 0 && html`<${ChangeBatch} number=${rows[0].batch} />`}
      ${steps.length > 0 && html`<${ToolUse} rows=${steps} foundSeq=${foundSeq} onOpenEntry=${onOpenEntry} />`}
    </details>
    <${Permalink} row=${row ?? steps[0]} />
    ${row && html`<${DetailsButton} seq=${row.seq} onOpenEntry=${onOpenEntry} />`}
  </div>`;
}

function EventRow({ row, foundSeq, onOpenEntry }) {
  return html`<div class="event ${row.kind}" ...${rowAttributes(row, foundSeq)}>
    ${row.source ? html`<${AutomaticMessage} row=${row} />` : html`<${EventSummary} row=${row} />`}
    <${Permalink} row=${row} />
    <${DetailsButton} seq=${row.seq} onOpenEntry=${onOpenEntry} />
  </div>`;
}

/** An event's headline. That of a sleep unfolds to the summary, and that of a note to its change. */
function EventSummary({ row }) {
  const headline = html`${row.kind === "sleep" && html`<${Icon} name="moon" />`}<span>${headlineOf(row)}</span>`;
  if (row.text && row.kind === "sleep") {
    return html`<details>
      <summary>${headline}</summary>
      <${Markdown} text=${row.text} />
    </details>`;
  }
  if (row.text && row.kind === "memory_commit" && !(row.count > 1 || row.moved_to)) {
    return html`<details>
      <summary>${headline}</summary>
      <${Diff} text=${row.text} />
      <a href=${pageUrl("memory", { path: row.name })}>${row.name}</a>
    </details>`;
  }
  return html`<p>${headline}</p>`;
}

/** What a job, a webhook or an action's result has put to the agent. */
function AutomaticMessage({ row }) {
  const jobPreview = row.source === "job" ? ` · ${previewOf(row.text.replace(JOB_PREFIX, ""))}` : "";
  const [orderSeq] = row.cites;
  const drawOrderLink = () =>
    html`<a href=${pageUrl("work", { order: orderSeq })}>${tell("order.name", { seq: orderSeq })}</a>`;
  return html`<details>
    <summary><span>${speakerOf(row)}${jobPreview}</span></summary>
    <p class="typed" dir="auto">${row.text}</p>
    ${row.brought && html`<blockquote class="typed" dir="auto" tabindex="0">${row.brought}</blockquote>`}
    ${row.source === "result" && drawOrderLink()}
  </details>`;
}
