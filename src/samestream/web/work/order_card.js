// The card for one order, from the question to the receipt.
import { ConfirmDialog, Dialog } from "../components/dialogs.js";
import { DateTime, ErrorMessage, Fact } from "../components/elements.js";
import { html, useRef, useState } from "../components/html.js";
import { hasInvisibleCharacters, previewOf, VerbatimText } from "../components/invisible_characters.js";
import { notify } from "../components/notices.js";
import { useOperation } from "../components/operation.js";
import { goToPage, pageUrl } from "../components/page_links.js";
import { call } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";
import { isRepeatedClick } from "./forms.js";
import { DurationField } from "./grant_duration.js";
import { isOpen, isRetraction, StateBadge, useRaisingTaskSeq } from "./order_states.js";
import { ReasonDialog } from "./reason_dialog.js";

/**
 * The card. All of the action is shown and comes before the buttons, so that the owner approves only what was seen.
 * `isOnOwnPage` and `isBelowItsTask` leave out links to where the reader already is. `onAnswer` is called just before
 * an answer is sent. The children are drawn after the facts.
 */
export function OrderCard({ order, isOnOwnPage, isBelowItsTask, onAnswer, children }) {
  const { seq, state } = order;
  const { handlerFor, busy, error } = useOperation();
  const [openDialog, setOpenDialog] = useState(null);
  const cardRef = useRef();
  const raisingTaskSeq = useRaisingTaskSeq(order);

  function sendAnswer(act, details = {}) {
    onAnswer?.();
    return call("POST", `orders/${seq}`, { act, ...details });
  }

  function answerHandler(act) {
    return handlerFor(async (event) => {
      if (isRepeatedClick(event)) {
        return;
      }
      // The button is about to go, and in the history so is the card. The focus moves to what stays.
      const container = cardRef.current.closest("[data-seq]") ?? cardRef.current;
      container.focus({ preventScroll: true });
      const answered = await sendAnswer(act);
      if (isRetraction(order) && answered.output) {
        notify(answered.output); // An erase takes its own order with it, so no card is left to show the receipt.
      }
      if (isRetraction(order) && isOnOwnPage) {
        goToPage("work");
      }
    });
  }

  const closeDialog = () => setOpenDialog(null);
  const approveFor = (duration) => sendAnswer("approve", { duration });
  const grantDialog = html`<${ApproveForATimeDialog} order=${order} onApprove=${approveFor} onClose=${closeDialog} />`;
  const name = tell("order.name", order);
  const denyWith = (reason) => sendAnswer("deny", { reason });
  const reasonDialog = html`<${ReasonDialog} title=${name} onDeny=${denyWith} onClose=${closeDialog} />`;

  return html`<div
    class="card order ${state}"
    role="group"
    aria-label=${name}
    data-order=${seq}
    tabindex="-1"
    ref=${cardRef}
  >
    <header>
      <h2>${isOnOwnPage ? name : html`<a href=${pageUrl("work", { order: seq })}>${name}</a>`}</h2>
      <${StateBadge} state=${state} />
    </header>
    <p class="deed ${isRetraction(order) ? "plan" : ""}"><${VerbatimText} text=${order.shown} /></p>
    <${LentByYes} order=${order} />
    <${OrderFacts} order=${order} />
    ${children}
    <${ErrorMessage} error=${error} />
    <footer>
      <${ContextLink} seq=${seq} taskSeq=${isBelowItsTask ? null : raisingTaskSeq} isOnOwnPage=${isOnOwnPage} />
      <${OrderButtons} order=${order} busy=${busy} answerHandler=${answerHandler} onOpenDialog=${setOpenDialog} />
    </footer>
    ${openDialog === "grant" && state === "waiting" && grantDialog}
    ${openDialog === "reason" && state === "waiting" && reasonDialog}
    ${openDialog === "undo" && html`<${UndoDialog} order=${order} onClose=${closeDialog} />`}
  </div>`;
}

/** Says what else an approval allows, where an order asks once for all its like. */
function LentByYes({ order }) {
  if (order.state !== "waiting" || !order.yes_lends) {
    return null;
  }
  return html`<p><bdi>${tell("order.yes_lends", { words: order.lendable_words })}</bdi></p>`;
}

/** The link to where an order came from: its coding task, or its place in the stream. */
function ContextLink({ seq, taskSeq, isOnOwnPage }) {
  if (taskSeq) {
    return html`<a href=${pageUrl("work", { tab: "tasks", order: taskSeq })}>${tell("order.task")}</a>`;
  }
  if (isOnOwnPage) {
    return html`<a href=${pageUrl("stream", { seq })}>${tell("order.in_stream")}</a>`;
  }
  return null;
}

function OrderButtons({ order, busy, answerHandler, onOpenDialog }) {
  const isWaiting = order.state === "waiting";
  const drawAnswer = (act, className, label) =>
    html`<button type="button" class=${className} disabled=${busy} onClick=${answerHandler(act)}>${label}</button>`;
  const forATimeButton = html`<button type="button" disabled=${busy} onClick=${() => onOpenDialog("grant")}>
    ${tell("order.lend")}…
  </button>`;
  const reasonButton = html`<button type="button" disabled=${busy} onClick=${() => onOpenDialog("reason")}>
    ${tell("question.why")}…
  </button>`;
  const undoButton = html`<button type="button" onClick=${() => onOpenDialog("undo")}>${tell("order.undo")}…</button>`;
  if (isWaiting && isRetraction(order)) {
    return [
      drawAnswer("deny", "", tell("order.leave")),
      drawAnswer("approve", "danger primary", tell("order.carry_out")),
    ];
  }
  return html`
    ${isWaiting && drawAnswer("deny", "danger", tell("order.deny"))}
    ${isWaiting && reasonButton}
    ${isWaiting && order.lendable && forATimeButton}
    ${isWaiting && drawAnswer("approve", "primary", tell(order.yes_lends ? "order.for_an_hour" : "order.once"))}
    ${!isWaiting && isOpen(order) && drawAnswer("cancel", "danger", tell("order.stop"))}
    ${order.undoable && undoButton}
  `;
}

function OrderFacts({ order }) {
  const shownArguments = isRetraction(order) ? {} : order.arguments; // The plan says all that they do.
  const argumentTexts = Object.entries(shownArguments).map(([name, value]) => [name, formatArgument(value)]);
  const hidesSomething = [order.shown, ...argumentTexts.flat()].some(hasInvisibleCharacters);
  const expiry = html`<${Fact} name=${tell("order.expires")}><${DateTime} at=${order.expires_at} /><//>`;
  return html`
    ${hidesSomething && html`<p class="warning">${tell("order.hidden")}</p>`}
    <dl class="facts">
      <${Fact} name=${tell("order.asker")}>${order.asker}<//>
      <${Fact} name=${tell("order.raised")}><${DateTime} at=${order.at} /><//>
      ${order.state === "waiting" && expiry}
      ${order.allowed_by && html`<${AllowedByFact} seq=${order.allowed_by} />`}
      ${argumentTexts.length > 0 && html`<${ArgumentsFact} argumentTexts=${argumentTexts} />`}
    </dl>
  `;
}

/** A string is shown bare, unless it is empty or has white space at an end, which only quotes can show. */
function formatArgument(value) {
  const isPlainText = typeof value === "string" && value !== "" && value === value.trim();
  return isPlainText ? value : JSON.stringify(value);
}

function AllowedByFact({ seq }) {
  return html`<${Fact} name=${tell("order.allowed")}>
    <a href=${pageUrl("stream", { seq })}>${tell("order.grant", { seq })}</a>
  <//>`;
}

function ArgumentsFact({ argumentTexts }) {
  const drawArgument = ([name, text]) =>
    html`<${Fact} name=${html`<${VerbatimText} text=${name} />`}><${VerbatimText} text=${text} /><//>`;
  return html`<${Fact} name=${tell("order.arguments")}>
    <dl class="arguments">${argumentTexts.map(drawArgument)}</dl>
  <//>`;
}

/** Approves an order, and grants its like for a time. `order.lendable` says exactly what that covers. */
function ApproveForATimeDialog({ order, onApprove, onClose }) {
  const { handlerFor, busy, error } = useOperation();
  const approve = handlerFor(async (event) => {
    await onApprove(event.target.duration.value);
    onClose();
  });
  return html`<${Dialog} title=${tell("order.name", order)} onClose=${onClose}>
    <form class="fields" onSubmit=${approve}>
      <p>${tell("order.lend_how", order)}</p>
      <p class="deed"><${VerbatimText} text=${order.lendable} /></p>
      <p><bdi>${tell("order.lend_words", { words: order.lendable_words })}</bdi></p>
      <p class="quiet">${tell("grant.open")}</p>
      <${DurationField} />
      <${ErrorMessage} error=${error} />
      <footer><button class="primary" disabled=${busy}>${tell("order.lend_now")}</button></footer>
    </form>
  <//>`;
}

function UndoDialog({ order, onClose }) {
  async function undo() {
    // An undo is an order of its own, so the call succeeds even if that order fails.
    const undoOrder = await call("POST", `orders/${order.seq}`, { act: "undo" });
    if (undoOrder.state !== "done") {
      throw new Error(undoOrder.output || tell(`state.${undoOrder.state}`));
    }
    notify(undoOrder.output);
  }

  return html`<${ConfirmDialog}
    title=${tell("order.name", order)}
    confirmLabel=${tell("order.undo")}
    onConfirm=${undo}
    onClose=${onClose}
  >
    <p class="deed"><${VerbatimText} text=${previewOf(order.shown)} /></p>
    <p>${tell("order.undo_how")}</p>
    <ul>
      ${order.changed.map((path) => html`<li><${VerbatimText} text=${path} /></li>`)}
      ${order.more_changed > 0 && html`<li>${tell("order.more_changed", { count: order.more_changed })}</li>`}
    </ul>
  <//>`;
}
