// The rules and words for rows of the history, wherever they are shown. A row is a `HistoryRow` of the API.
import { html } from "../components/html.js";
import { previewOf } from "../components/invisible_characters.js";
import { pageUrl } from "../components/page_links.js";
import { formatDateTime, formatDay, formatTime, joinFacts } from "../i18n/formats.js";
import { hasPhrase, tell, tellName } from "../i18n/phrases.js";

const SPEECH_KINDS = ["message", "reply", "imported", "opinion", "bulletin"];
const TOOL_USE_KINDS = ["remark", "tool_call", "tool_result", "recall", "gloss"];

/** Returns whether a row is something that was said in the conversation. */
export function isSpeech(row) {
  return SPEECH_KINDS.includes(row.kind);
}

/** Returns whether a row is part of the agent's work between a message and its reply. */
export function isToolUse(row) {
  return TOOL_USE_KINDS.includes(row.kind);
}

/** Returns whether a row is a step of a side turn, in which the agent keeps its notes apart from the talk. */
export function isSideStep(row) {
  return isToolUse(row) && Boolean(row.batch);
}

/** Returns whether a row is the remark of a model that called a tool without saying anything. */
export function isEmptyRemark(row) {
  return row.kind === "remark" && !row.text;
}

/** Returns whether a row can be dropped. A bench that is viewed in the past or as someone else cannot change. */
export function isDroppable(row, benchQuery) {
  const isOwnBench = !benchQuery.at && !benchQuery.view;
  return isOwnBench && row.standing === "seen" && row.kind !== "memory_commit";
}

/** Returns who said or did what a row holds. */
export function speakerOf(row) {
  if (row.source) {
    return tell(`source.${row.source}`, { name: row.name, seq: row.cites[0] });
  }
  if (row.kind === "imported" || row.kind === "opinion") {
    return nameOf(row);
  }
  if (row.actor === "guest" && row.name) {
    return row.name;
  }
  return tell(`who.${row.actor}`);
}

/** Returns a row's own name, such as a tool's, or else the name of its kind. */
export function nameOf(row) {
  return row.name ?? tell(`kind.${row.kind}`);
}

/** Returns where a row came from, and who may hear it. */
export function originOf(row) {
  if (row.kind === "imported") {
    // The origin of an imported message is the time at which it was first said.
    return tell("origin.imported", { at: row.origin ? formatDateTime(row.origin) : "" });
  }
  if (row.kind === "opinion") {
    return tell("route.opinion");
  }
  return joinFacts([
    row.origin && tellName("origin", row.origin),
    row.audience.startsWith("room:") && tell("mark.group"),
    row.audience === "private" && tell("mark.private"),
    row.local_only && tell("mark.local_only"),
  ]);
}

/** Returns one line that says what happened, for a row that is not shown as speech. */
export function headlineOf(row) {
  if (row.standing === "erased" && row.kind !== "visit") {
    return tell("event.erased");
  }
  if (row.kind === "order") {
    return `${tell("order.name", row)} · ${previewOf(row.text)}`;
  }
  if (row.kind === "sleep" && row.actor === "resident") {
    return tell("event.corrected_summary");
  }
  if (row.kind === "recovery") {
    // The origin of a recovery is the time of the state that came back. A salvage has none.
    return row.origin ? tell("event.recovery", { since: formatDateTime(row.origin) }) : tell("event.salvage");
  }
  if (row.kind === "memory_commit") {
    return headlineOfVersion(row);
  }
  if (hasPhrase(`event.${row.kind}`)) {
    return tell(`event.${row.kind}`, row);
  }
  return `${row.kind} ${row.text}`;
}

function headlineOfVersion(row) {
  if (row.count > 1) {
    return tell("event.new_files", row);
  }
  if (row.moved_to) {
    return tell("event.moved", row);
  }
  return row.deletes ? tell("event.deleted", row) : tell("event.memory_commit", row);
}

/** Returns why a row has its standing on the bench, as exactly as a phrase can say, or null. */
export function explainStanding(row) {
  if (row.standing !== "asleep" && hasPhrase(`why.${row.why}`)) {
    return tell(`why.${row.why}`);
  }
  if (hasPhrase(`why.${row.standing}`)) {
    return tell(`why.${row.standing}`);
  }
  return null;
}

/**
 * Returns the rows in order, in groups of neighbours for which `keyOf` gives the same key. A row whose key is null
 * joins no group. A row for which `isAside` holds does not end a group: if the group goes on after it, it is taken in.
 */
export function groupRows(rows, keyOf, isAside = () => false) {
  const groups = [];
  for (const row of rows) {
    const key = keyOf(row);
    const openIndex = groups.findLastIndex((group) => !isAside(group[0]));
    const openGroup = groups[openIndex];
    if (openGroup && key !== null && key === keyOf(openGroup[0])) {
      const asides = groups.splice(openIndex + 1).flat();
      openGroup.push(...asides, row);
    } else {
      groups.push([row]);
    }
  }
  return groups;
}

/** A row's time, which is also the link to it in the stream. */
export function Permalink({ row }) {
  const title = `#${row.seq} · ${formatDateTime(row.at)}`;
  return html`<a class="permalink" href=${pageUrl("stream", { seq: row.seq })} title=${title}>
    <time datetime=${row.at}>${formatTime(row.at)}</time>
    <span class="unseen"> #${row.seq}</span>
  </a>`;
}

/** A badge with a row's standing on the bench. A row that no model is ever shown has none. */
export function StandingBadge({ row }) {
  if (!row.standing) {
    return null;
  }
  return html`<span class="standing ${row.standing}">${tell(`fate.${row.standing}`)}</span>`;
}

/** The date above a row, if it is the first of its day. */
export function DayHeading({ row, previousRow }) {
  const day = formatDay(row.at);
  if (previousRow && formatDay(previousRow.at) === day) {
    return null;
  }
  return html`<h2 class="day"><span>${day}</span></h2>`;
}
