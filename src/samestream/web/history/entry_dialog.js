// The dialog that shows all that is known of one entry.
import { Dialog } from "../components/dialogs.js";
import { DateTime, ErrorMessage, Fact } from "../components/elements.js";
import { html } from "../components/html.js";
import { EntryLinks, pageUrl } from "../components/page_links.js";
import { useGet } from "../connection/api.js";
import { joinFacts } from "../i18n/formats.js";
import { tell, tellName } from "../i18n/phrases.js";
import { ErasureButtons, UndoForgetButton } from "./erasure.js";
import {
  explainStanding,
  headlineOf,
  isDroppable,
  isSpeech,
  isToolUse,
  originOf,
  speakerOf,
  StandingBadge,
} from "./rows.js";

/** These kinds can be erased, as can speech and tool use. */
const OTHER_ERASABLE_KINDS = ["sleep", "failure", "memory_commit"];
/** When the agent wrote an entry of one of these kinds, a request to a model lies behind it. */
const MODEL_OUTPUT_KINDS = ["reply", "remark", "sleep", "opinion"];

/** Shows the entry `seq`, with its standing on the bench that `benchQuery` names. */
export function EntryDialog({ seq, benchQuery = {}, onClose }) {
  const { value: page, error } = useGet("history", { ...benchQuery, after: seq - 1, also: seq, limit: 1 });
  const row = page?.rows[0];

  const drawButtons = () =>
    html`<footer>
      ${row.standing === "forgotten" && html`<${UndoForgetButton} seq=${seq} onDone=${onClose} />`}
      <${ErasureButtons} seqs=${[seq]} canDrop=${isDroppable(row, benchQuery)} onDone=${onClose} />
    </footer>`;

  return html`<${Dialog} title="#${seq}" onClose=${onClose}>
    <${ErrorMessage} error=${error} />
    ${row && html`<${EntryDetails} seq=${seq} row=${row} onFollowLink=${onClose} />`}
    ${row && isErasable(row) && drawButtons()}
  <//>`;
}

function isErasable(row) {
  if (row.standing === "erased") {
    return false;
  }
  return isSpeech(row) || isToolUse(row) || OTHER_ERASABLE_KINDS.includes(row.kind);
}

function hasRequest(row) {
  return row.kind === "model_request" || (row.actor === "agent" && MODEL_OUTPUT_KINDS.includes(row.kind));
}

function EntryDetails({ seq, row, onFollowLink }) {
  function onClick(event) {
    if (event.target.closest("a")) {
      onFollowLink();
    }
  }

  const text = row.text || isSpeech(row) ? row.text : headlineOf(row);
  return html`<div onClick=${onClick}>
    <dl class="facts">
      <${Fact} name=${tell("detail.what")}>${tellName("kind", row.kind)}<//>
      <${Fact} name=${tell("detail.who")}>${joinFacts([speakerOf(row), originOf(row)])}<//>
      <${Fact} name=${tell("detail.when")}><${DateTime} at=${row.at} /><//>
      ${row.standing && html`<${StandingFact} row=${row} />`}
      ${row.cites.length > 0 && html`<${Fact} name=${tell("detail.cites")}><${EntryLinks} seqs=${row.cites} /><//>`}
    </dl>
    <p class="typed whole" tabindex="0">${text}</p>
    ${row.brought && html`<p class="typed whole" tabindex="0">${row.brought}</p>`}
    <p class="links">
      ${row.state && html`<a href=${pageUrl("work", { order: seq })}>${tell("order.name", row)}</a>`}
      <a href=${pageUrl("stream", { seq })}>${tell("detail.link")}</a>
      <a href=${pageUrl("bench", { seq })}>${tell("detail.beside")}</a>
      ${hasRequest(row) && html`<a href=${pageUrl("bench", { at: seq })}>${tell("detail.request")}</a>`}
    </p>
  </div>`;
}

function StandingFact({ row }) {
  const cause = row.by && html`<${EntryLinks} seqs=${[row.by]} />`;
  return html`<${Fact} name=${tell("detail.standing")}>
    <${StandingBadge} row=${row} /> ${explainStanding(row)} ${cause}
  <//>`;
}
