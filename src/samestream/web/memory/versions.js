// The versions of one file, each with its change and the evidence that it rests on.
import { DateTime, Diff, ErrorMessage, Section } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { useOperation } from "../components/operation.js";
import { EntryLink, pageUrl } from "../components/page_links.js";
import { call, useGet } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";
import { isSnapshot } from "./paths.js";

const VERSIONS_PER_STEP = 30;
const MAX_SOURCES = 10;
const MAX_QUOTE_CHARACTERS = 300;

/** The versions, newest first, with a button for older ones. */
export function Versions({ path }) {
  const { value: versions } = useGet("memory/why", { name: path });
  const [shownCount, setShownCount] = useState(VERSIONS_PER_STEP);
  const operation = useOperation();
  if (!versions) {
    return null;
  }

  function canUndo(version) {
    // Undoing the first version removes the file, which is offered only if the agent made it.
    const isFirst = version === versions[0];
    return Boolean(version.diff || version.moved_from) && !isSnapshot(path) && (!isFirst || version.actor === "agent");
  }

  const shownVersions = versions.toReversed().slice(0, shownCount);
  const hasOlder = versions.length > shownCount;
  const showOlder = () => setShownCount(shownCount + VERSIONS_PER_STEP);
  const drawVersion = (version) =>
    html`<${Version}
      key=${version.seq}
      version=${version}
      currentPath=${path}
      canUndo=${canUndo(version)}
      operation=${operation}
    />`;
  return html`<${Section} title=${tell("memory.versions")}>
    <${ErrorMessage} error=${operation.error} />
    <ol class="versions">${shownVersions.map(drawVersion)}</ol>
    ${hasOlder && html`<button type="button" onClick=${showOlder}>${tell("memory.older")}</button>`}
  <//>`;
}

function Version({ version, currentPath, canUndo, operation }) {
  const { seq } = version;
  const undo = operation.handlerFor(() => call("POST", "memory/undo", { name: `#${seq}` }));
  const undoButton = html`<button type="button" disabled=${operation.busy} onClick=${undo}>
    ${tell("memory.undo")}<span class="unseen"> #${seq}</span>
  </button>`;
  const drawEvidence = (source) => html`<${Evidence} source=${source} quote=${version.quote} />`;
  return html`<li>
    <header>
      <b>${tell(`who.${version.actor}`)}</b>
      <span><${DateTime} at=${version.at} /> · ${version.node} · <${EntryLink} seq=${seq} /></span>
      ${version.path !== currentPath && html`<span>${version.path || tell("fate.erased")}</span>`}
      ${version.moved_from && html`<span>${tell("changes.moved", version)}</span>`}
      ${version.moved_to && html`<span>${tell("memory.moved_to")} ${version.moved_to}</span>`}
      ${version.undoes && html`<span>${tell("memory.undoes", { seq: version.undoes })}</span>`}
      ${canUndo && undoButton}
    </header>
    ${!version.moved_to && html`<${Diff} text=${version.diff} />`}
    ${version.sources.slice(0, MAX_SOURCES).map(drawEvidence)}
  </li>`;
}

/** An entry that a version cites. One with no text has been erased, and then its quote is not shown either. */
function Evidence({ source, quote }) {
  const { seq } = source;
  const text = source.text ? (quote ?? source.text).slice(0, MAX_QUOTE_CHARACTERS) : tell("fate.erased");
  return html`<blockquote>
    <a href=${pageUrl("stream", { seq })}>${tell("memory.evidence", { seq })}</a> ${text}
  </blockquote>`;
}
