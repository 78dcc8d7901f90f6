// Offers to store the keys that were kept out of the owner's messages. The page never gets the keys themselves.
import { ErrorMessage } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { notify } from "../components/notices.js";
import { useOperation } from "../components/operation.js";
import { call, useGet } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";

export function PastedKeys() {
  const { value: offers = [], refresh } = useGet("secrets/pasted");
  return offers.map(
    (offer) => html`<${Offer} key=${offer.placeholder + offer.name} offer=${offer} onDone=${refresh} />`,
  );
}

function Offer({ offer, onDone }) {
  const [name, setName] = useState(offer.name);
  const { handlerFor, busy, error } = useOperation();

  const store = handlerFor(async () => {
    const stored = await call("POST", "secrets/pasted", { key: offer.name, name: name.trim() });
    notify(tell("secret.stored", { name: stored.name }));
    onDone();
  });
  const discard = handlerFor(async () => {
    await call("POST", "secrets/pasted", { key: offer.name, discard: true });
    onDone();
  });

  return html`<form class="pasted-key" onSubmit=${store}>
    <p>${tell("stream.key_found", { placeholder: offer.placeholder })}</p>
    <input
      type="text"
      value=${name}
      aria-label=${tell("stream.key_name")}
      onInput=${(event) => setName(event.target.value)}
    />
    <button type="submit" class="primary" disabled=${busy}>${tell("stream.key_store")}</button>
    <button type="button" disabled=${busy} onClick=${discard}>${tell("stream.key_discard")}</button>
    <${ErrorMessage} error=${error} />
  </form>`;
}
