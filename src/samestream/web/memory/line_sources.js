// The lines of a file, with the words that each rests on.
import { DateTime, ErrorMessage } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { pageUrl } from "../components/page_links.js";
import { useGet } from "../connection/api.js";
import { groupRows } from "../history/rows.js";
import { tell } from "../i18n/phrases.js";

const GROUPS_PER_STEP = 100;
const MAX_SOURCES = 5;
const MAX_QUOTE_CHARACTERS = 300;

/** Neighbouring lines that have the same sources are listed together. */
export function LineSources({ path }) {
  const { value: note, error } = useGet("memory/lines", { name: path });
  const [shownCount, setShownCount] = useState(GROUPS_PER_STEP);
  if (!note) {
    return html`<${ErrorMessage} error=${error} />`;
  }

  const sourceBySeq = new Map(note.sources.map((source) => [source.seq, source]));
  const groups = groupRows(note.lines, (line) => `${line.by_hand} ${line.sources}`);
  const showMore = () => setShownCount(shownCount + GROUPS_PER_STEP);
  const moreButton = html`<button type="button" onClick=${showMore}>
    ${tell("memory.more", { count: groups.slice(shownCount).flat().length })}
  </button>`;
  return html`
    <ol class="versions traced">
      ${groups.slice(0, shownCount).map((lines) => html`<${Lines} lines=${lines} sourceBySeq=${sourceBySeq} />`)}
    </ol>
    ${groups.length > shownCount && moreButton}
  `;
}

function Lines({ lines, sourceBySeq }) {
  const [{ by_hand: isByHand, sources: seqs }] = lines;
  // The source of a line that the owner wrote is the version in which they did, which says nothing more.
  const sources = seqs.map((seq) => sourceBySeq.get(seq)).filter((source) => source && source.kind !== "memory_commit");
  const earlierSources = sources.slice(0, -MAX_SOURCES);
  const drawLink = ({ seq }) => html`<a href=${pageUrl("stream", { seq })}>#${seq}</a> `;
  return html`<li>
    <p class="typed" dir="auto">${lines.map((line) => line.text).join("\n")}</p>
    ${isByHand && html`<small>${tell("memory.by_hand")}</small>`}
    ${!isByHand && sources.length === 0 && html`<small>${tell("memory.no_source")}</small>`}
    ${earlierSources.length > 0 && html`<small>${earlierSources.map(drawLink)}</small>`}
    ${sources.slice(-MAX_SOURCES).map((source) => html`<${Source} source=${source} />`)}
  </li>`;
}

function Source({ source }) {
  const { seq, text } = source;
  const excerpt = text.length > MAX_QUOTE_CHARACTERS ? `${text.slice(0, MAX_QUOTE_CHARACTERS)}…` : text;
  const speaker = source.kind === "message" ? tell(`who.${source.actor}`) : tell(`kind.${source.kind}`);
  return html`<blockquote>
    <small>${speaker} · <${DateTime} at=${source.at} /> · <a href=${pageUrl("stream", { seq })}>#${seq}</a></small>
    <p dir="auto">${source.body ? excerpt : tell("fate.erased")}</p>
  </blockquote>`;
}
