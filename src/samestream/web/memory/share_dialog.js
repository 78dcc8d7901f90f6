// The dialog that says who will hear a note, before it is shared.
import { ConfirmDialog } from "../components/dialogs.js";
import { ErrorMessage } from "../components/elements.js";
import { html } from "../components/html.js";
import { call, useGet } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";

/** The dialog for the note at `path`. */
export function ShareDialog({ path, onClose }) {
  const { value: plan, error } = useGet("memory/share", { name: path });
  const groups = plan?.groups ?? [];
  const listeners = html`
    <p>${groups.length ? tell("memory.share_groups") : tell("memory.share_no_groups")}</p>
    <ul>
      ${groups.map((group) => html`<li>${group}</li>`)}
    </ul>
    <p class="quiet">${tell("memory.share_later")}</p>
  `;
  return html`<${ConfirmDialog}
    title=${tell("memory.share_ask", { path })}
    confirmLabel=${tell("memory.share")}
    onConfirm=${() => call("POST", "memory/share", { name: path })}
    onClose=${onClose}
  >
    ${plan && listeners}
    <${ErrorMessage} error=${error} />
  <//>`;
}
