// The bar that says that the talk is off the record, with the button that goes back.
import { ErrorMessage } from "../components/elements.js";
import { html } from "../components/html.js";
import { useOperation } from "../components/operation.js";
import { tell } from "../i18n/phrases.js";
import { changeTrust } from "./api.js";

/** The bar, or nothing unless `trust` has terms to go back to. */
export function OffRecordBar({ trust }) {
  const { handlerFor, busy, error } = useOperation();
  const goBack = handlerFor(() => changeTrust("trust/back", {}));
  if (!trust?.returns_to) {
    return null;
  }
  return html`<div class="trouble off-record" role="status">
    <p>${tell("contract.off_record")}</p>
    <button type="button" title=${tell("contract.back_how")} disabled=${busy} onClick=${goBack}>
      ${tell("contract.back")}
    </button>
    <${ErrorMessage} error=${error} />
  </div>`;
}
