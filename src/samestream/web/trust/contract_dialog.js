// The dialog in which the owner sets the standing contract.
import { Dialog } from "../components/dialogs.js";
import { ErrorMessage } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { useOperation } from "../components/operation.js";
import { tell } from "../i18n/phrases.js";
import { changeTrust, useContractPresets } from "./api.js";

const DEFAULT_SCOPE = "continuity";

/** The dialog. `trust` is the contract that is in force, if it has been fetched. */
export function ContractDialog({ trust, onClose }) {
  const presets = useContractPresets();
  const [scope, setScope] = useState(trust?.scope ?? DEFAULT_SCOPE);
  const { handlerFor, busy, error } = useOperation();
  const preset = presets[scope];
  // Off the record, the scope from before stands for the terms from before.
  const terms = trust?.returns_to?.scope === scope ? trust.returns_to : trust;

  async function setContract(contract) {
    await changeTrust("trust", { contract, to: "standing" });
    onClose();
  }
  const submit = handlerFor((event) => setContract(readContract(event.target, { scope, preset, model: terms?.model })));
  const followConfig = handlerFor(() => setContract(null));

  const drawScope = (name) =>
    html`<label class="tick">
      <input type="radio" name="scope" checked=${name === scope} onChange=${() => setScope(name)} />
      <span><b>${name}</b> ${tell(`contract.${name}`)}</span>
    </label>`;

  // The key makes the fields start afresh for each scope.
  return html`<${Dialog} title=${tell("contract.change")} onClose=${onClose}>
    <form class="fields" onSubmit=${submit}>
      <fieldset>
        <legend>${tell("contract.for_all")}</legend>
        ${Object.keys(presets).map(drawScope)}
      </fieldset>
      ${preset && html`<${TermFields} key=${scope} scope=${scope} preset=${preset} trust=${terms} />`}
      <${ErrorMessage} error=${error} />
      <footer>
        <button type="button" disabled=${busy} onClick=${followConfig}>${tell("contract.default")}</button>
        <button class="primary" disabled=${busy || !preset}>${tell("contract.set")}</button>
      </footer>
    </form>
  <//>`;
}

/** The fields for a scope's terms. A term that its preset does not allow is disabled. */
function TermFields({ scope, preset, trust }) {
  // The fields begin at the terms in force, so that changing one term does not widen the others unseen.
  const isInForce = trust?.scope === scope && !trust.revoked;
  const initial = isInForce ? trust : preset;

  const drawPermission = ([name, isAllowed]) =>
    html`<label class="tick">
      <input type="checkbox" name=${name} defaultChecked=${initial.permissions[name]} disabled=${!isAllowed} />
      ${tell(`contract.${name}`)}
    </label>`;

  return html`<div>
    <div class="numbers">
      <label>
        ${tell("contract.minutes")}
        <input type="number" name="ttl" required min="0" step="any" defaultValue=${initial.ttl_minutes} />
      </label>
      <label>
        ${tell("contract.max_tokens")}
        <input
          type="number"
          name="max"
          required
          min="0"
          disabled=${!preset.max_tokens}
          defaultValue=${initial.max_tokens}
        />
      </label>
      <label>
        ${tell("contract.budget")}
        <input type="number" name="budget" min="1" defaultValue=${initial.token_budget} />
      </label>
    </div>
    ${Object.entries(preset.permissions).map(drawPermission)}
    <label class="tick">
      <input type="checkbox" name="local" defaultChecked=${trust?.local_only} />
      ${tell("contract.local")}
    </label>
    <label>
      ${tell("contract.manner")}
      <input name="manner" maxlength="500" defaultValue=${initial.manner} />
    </label>
  </div>`;
}

/** Returns the contract that the form describes. It has no field for the model, so that one is carried over. */
function readContract(form, { scope, preset, model }) {
  const permissionNames = Object.keys(preset.permissions);
  return {
    scope,
    ttl_minutes: form.ttl.valueAsNumber,
    max_tokens: form.max.valueAsNumber,
    token_budget: form.budget.valueAsNumber || null, // An empty field is NaN, and means that there is no budget.
    permissions: Object.fromEntries(permissionNames.map((name) => [name, form[name].checked])),
    model,
    local_only: form.local.checked,
    manner: form.manner.value.trim(),
  };
}
