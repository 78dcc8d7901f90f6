// The contracts that are in force: the owner's own, and those of other visits.
import { useSecondsUntil } from "../components/countdown.js";
import { ErrorMessage, Section } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { Icon } from "../components/icons.js";
import { useOperation } from "../components/operation.js";
import { pageUrl } from "../components/page_links.js";
import { useGet } from "../connection/api.js";
import { joinFacts } from "../i18n/formats.js";
import { tell, tellDuration } from "../i18n/phrases.js";
import { changeTrust } from "./api.js";
import { ContractDialog } from "./contract_dialog.js";
import { OffRecordBar } from "./off_record_bar.js";

/** A card for each contract. The owner's comes first, and shows the errors of them all. */
export function Contracts() {
  const { value: trust, error: loadError } = useGet("trust");
  const operation = useOperation();
  const [isEditing, setEditing] = useState(false);

  const revokeEverywhere = operation.handlerFor(() => changeTrust("trust/revoke", { everywhere: true }));
  const renew = operation.handlerFor(() => changeTrust("trust/renew", {}));
  const drawOther = (other) => html`<${OtherVisit} key=${other.visit} trust=${other} operation=${operation} />`;

  return html`
    <${Section} title=${tell("contract.title")}>
      <${ErrorMessage} error=${operation.error ?? loadError} />
      <${OffRecordBar} trust=${trust} />
      ${trust && html`<${Terms} trust=${trust} />`}
      <footer>
        <button type="button" class="danger" title=${tell("contract.revoke_how")} onClick=${revokeEverywhere}>
          ${tell("contract.revoke_all")}
        </button>
        <button type="button" disabled=${operation.busy} onClick=${renew}>${tell("contract.renew")}</button>
        <button type="button" class="primary" onClick=${() => setEditing(true)}>${tell("contract.change")}…</button>
      </footer>
    <//>
    ${trust?.others.map(drawOther)}
    ${isEditing && html`<${ContractDialog} trust=${trust} onClose=${() => setEditing(false)} />`}
  `;
}

function OtherVisit({ trust, operation }) {
  const { visit } = trust;
  const revoke = operation.handlerFor(() => changeTrust("trust/revoke", { visit }));
  const renew = operation.handlerFor(() => changeTrust("trust/renew", { visit }));
  return html`<${Section} title=${tell("contract.other", { visit })}>
    <${Terms} trust=${trust} />
    <footer>
      <a href=${pageUrl("bench", { view: visit })}>${tell("contract.look")}</a>
      <button type="button" class="danger" onClick=${revoke}>${tell("contract.revoke")}</button>
      <button type="button" disabled=${operation.busy} onClick=${renew}>${tell("contract.renew")}</button>
    </footer>
  <//>`;
}

function Terms({ trust }) {
  const secondsLeft = useSecondsUntil(trust.ends_at);
  const name = trust.revoked ? tell("trust.revoked") : trust.scope;
  const permissions = Object.entries(trust.permissions);
  return html`
    <p class="size"><strong>${name}</strong> ${describeTimeLeft(trust, secondsLeft)}</p>
    <p>${trust.revoked ? tell("contract.revoked") : tell(`contract.${trust.scope}`)}</p>
    <ul class="permissions">
      ${permissions.map(([permission, isGiven]) => html`<${Permission} name=${permission} isGiven=${isGiven} />`)}
    </ul>
    <p class="quiet">${describeLimits(trust)}</p>
  `;
}

function describeTimeLeft(trust, secondsLeft) {
  if (trust.held) {
    return tell("contract.held");
  }
  if (secondsLeft > 0) {
    return tell("trust.left", { time: tellDuration(secondsLeft) });
  }
  return tell("contract.idle");
}

function describeLimits(trust) {
  return joinFacts([
    tell("contract.carries", { count: trust.max_tokens }),
    trust.tokens_left !== null && tell("contract.budget_left", { count: trust.tokens_left }),
    trust.local_only && tell("mark.local_only"),
    trust.model,
    trust.manner && `“${trust.manner}”`,
  ]);
}

function Permission({ name, isGiven }) {
  return html`<li class=${isGiven ? "given" : ""}>
    <${Icon} name=${isGiven ? "check" : "close"} />
    <span class="unseen">${isGiven ? tell("contract.may") : tell("contract.may_not")} </span>
    ${tell(`contract.${name}`)}
  </li>`;
}
