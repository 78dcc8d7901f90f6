// One row of the history, in the compact form that the Bench page has in its left column.
import { html } from "../components/html.js";
import { pageUrl } from "../components/page_links.js";
import { headlineOf, isSpeech, isToolUse, nameOf, originOf, speakerOf, StandingBadge } from "../history/rows.js";
import { formatTime } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";
import { OrderLine } from "../work/order_states.js";
import { EXCERPT_CHARACTERS } from "./passage.js";

/** A row. If it has words of its own, their start is shown and it can be ticked. `isFound` marks the one linked to. */
export function HistoryLine({ row, isFound, isSelected, onToggle, onOpen }) {
  const { seq } = row;
  const checkbox = html`<label>
    <input type="checkbox" checked=${isSelected} aria-label=${tell("bench.choose", { seq })} onChange=${onToggle} />
  </label>`;
  return html`<div
    class="line ${hasWords(row) ? "" : "happened"}"
    data-seq=${seq}
    data-found=${isFound ? true : undefined}
    tabindex="-1"
  >
    ${hasWords(row) ? checkbox : html`<span />`}
    <div>
      <header>
        <${LineTitle} row=${row} />
        <button type="button" class="plain" title=${tell("detail.open", { seq })} onClick=${onOpen}>
          ${formatTime(row.at)} #${seq}
        </button>
        ${row.kind === "reply" && row.actor === "agent" && html`<${RequestLink} seq=${seq} />`}
        <${StandingBadge} row=${row} />
      </header>
      ${hasWords(row) && html`<p class="typed" dir="auto">${excerptOf(row)}</p>`}
    </div>
  </div>`;
}

function hasWords(row) {
  return (isSpeech(row) || isToolUse(row)) && row.standing !== "erased";
}

function LineTitle({ row }) {
  if (hasWords(row)) {
    return html`<b>${isSpeech(row) ? speakerOf(row) : nameOf(row)}</b><span>${originOf(row)}</span>`;
  }
  if (row.state) {
    return html`<${OrderLine} row=${row} />`;
  }
  return html`<span>${headlineOf(row)}</span>`;
}

function RequestLink({ seq }) {
  return html`<a href=${pageUrl("bench", { at: seq })}>
    ${tell("bench.request")}<span class="unseen"> #${seq}</span>
  </a>`;
}

function excerptOf(row) {
  const fileNames = row.files.map((file) => `[${file.name}]`);
  const text = row.brought ? `${row.text}\n${row.brought}` : row.text;
  const excerpt = text.length > EXCERPT_CHARACTERS ? `${text.slice(0, EXCERPT_CHARACTERS)}…` : text;
  return [...fileNames, excerpt].join(" ");
}
