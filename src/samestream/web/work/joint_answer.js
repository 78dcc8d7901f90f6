// What stands below the cards of the orders that a turn waits for. Several of them can be answered here at once.
import { ErrorMessage } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { useOperation } from "../components/operation.js";
import { call } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";
import { isRepeatedClick } from "./forms.js";
import { ReasonDialog } from "./reason_dialog.js";

export function JointAnswer({ orders }) {
  const { handlerFor, busy, error } = useOperation();
  const [isAskingWhy, setAskingWhy] = useState(false);
  if (orders.length === 1) {
    return html`<p class="thinking">${tell("order.waiting_turn")}</p>`;
  }

  async function answerAll(answer) {
    for (const { seq } of orders) {
      await call("POST", `orders/${seq}`, answer);
    }
  }

  const answerHandler = (act) => handlerFor((event) => !isRepeatedClick(event) && answerAll({ act }));
  const numbers = orders.map((order) => `#${order.seq}`).join(", ");
  const reasonDialog = html`<${ReasonDialog}
    title=${numbers}
    onDeny=${(reason) => answerAll({ act: "deny", reason })}
    onClose=${() => setAskingWhy(false)}
  />`;

  return html`<div class="card order waiting asking" role="group" aria-label=${numbers}>
    <p>${tell("question.together", { orders: numbers })}</p>
    <${ErrorMessage} error=${error} />
    <footer>
      <button type="button" class="danger" disabled=${busy} onClick=${answerHandler("deny")}>
        ${tell("question.all_no")}
      </button>
      <button type="button" disabled=${busy} onClick=${() => setAskingWhy(true)}>${tell("question.why")}…</button>
      <button type="button" class="primary" disabled=${busy} onClick=${answerHandler("approve")}>
        ${tell("question.all_once")}
      </button>
    </footer>
    ${isAskingWhy && reasonDialog}
  </div>`;
}
