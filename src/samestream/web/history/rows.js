// The words for a row of the history, wherever it is shown.
import { gist } from "../components/verbatim_text.js";
import { html } from "../components/html.js";
import { link } from "../components/elements.js";
import { clock, day, knows, moment, tell } from "../i18n/phrases.js";

export const SPOKEN = ["message", "reply", "imported", "opinion", "bulletin"];
export const TRAFFIC = ["remark", "tool_call", "tool_result", "recall", "gloss"];

export function speaker(row) {
  if (row.source) return tell(`source.${row.source}`, { name: row.name, seq: row.cites[0] });
  if (row.kind === "imported" || row.kind === "opinion") return row.name ?? tell(`kind.${row.kind}`);
  return row.actor === "guest" && row.name ? row.name : tell(`who.${row.actor}`);
}

export function origin(row) {
  if (row.kind === "imported") return tell("origin.imported", { at: row.origin ? moment(row.origin) : "" });
  if (row.kind === "opinion") return tell("route.opinion");
  const name = row.origin && (knows(`origin.${row.origin}`) ? tell(`origin.${row.origin}`) : row.origin);
  const marks = [
    row.audience.startsWith("room:") && "group",
    row.audience === "private" && "private",
    row.local_only && "local_only",
  ];
  return [name, ...marks.filter(Boolean).map((mark) => tell(`mark.${mark}`))].filter(Boolean).join(" · ");
}

/** One line, for an entry that is nobody's speech. */
export function headline(row) {
  if (row.standing === "erased" && row.kind !== "visit") return tell("event.erased");
  if (row.kind === "order") return `${tell("order.name", row)} · ${gist(row.text)}`;
  if (row.kind === "recovery") return tell(row.origin ? "event.recovery" : "event.salvage", { since: row.origin && moment(row.origin) });
  return knows(`event.${row.kind}`) ? tell(`event.${row.kind}`, row) : `${row.kind} ${row.text}`;
}

export const Permalink = ({ row, page = "stream" }) =>
  html`<a class="permalink" href=${link(page, { seq: row.seq })} title="#${row.seq} · ${moment(row.at)}">
    <time datetime=${row.at}>${clock(row.at)}</time><span class="unseen"> #${row.seq}</span>
  </a>`;

export const Standing = ({ row }) =>
  row.standing && html`<span class="standing ${row.standing}">${tell(`fate.${row.standing}`)}</span>`;

export function reason(row) {
  const code = [row.standing !== "asleep" && `why.${row.why}`, `why.${row.standing}`].find(knows);
  return code && tell(code);
}

/** Runs of neighbours for which `key` gives the same thing other than null. A run goes on past a row that is `aside`. */
export function grouped(rows, key, aside = () => false) {
  const groups = [];
  for (const row of rows) {
    const n = groups.findLastIndex(([first]) => !aside(first));
    if (n >= 0 && key(row) !== null && key(groups[n][0]) === key(row))
      groups[n].push(...groups.splice(n + 1).flat(), row);
    else groups.push([row]);
  }
  return groups;
}

export const NewDay = ({ row, before }) =>
  (!before || day(before.at) !== day(row.at)) && html`<h2 class="day"><span>${day(row.at)}</span></h2>`;
