// The dialog in which the owner says no to orders, and tells the agent why.
import { Dialog } from "../components/dialogs.js";
import { ErrorMessage } from "../components/elements.js";
import { html } from "../components/html.js";
import { useOperation } from "../components/operation.js";
import { tell } from "../i18n/phrases.js";

const MAX_REASON_CHARACTERS = 2000;

/** `onDeny(reason)` sends the answer. */
export function ReasonDialog({ title, onDeny, onClose }) {
  const { handlerFor, busy, error } = useOperation();
  const deny = handlerFor(async (event) => {
    await onDeny(event.target.reason.value);
    onClose();
  });
  return html`<${Dialog} title=${title} onClose=${onClose}>
    <form class="fields" onSubmit=${deny}>
      <label>${tell("question.reason")} <input name="reason" maxlength=${MAX_REASON_CHARACTERS} autofocus /></label>
      <${ErrorMessage} error=${error} />
      <footer><button class="danger primary" disabled=${busy}>${tell("order.deny")}</button></footer>
    </form>
  <//>`;
}
