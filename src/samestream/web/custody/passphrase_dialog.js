// The dialog that asks for the backup passphrase, before a step that could give away the persona's key.
import { Dialog } from "../components/dialogs.js";
import { ErrorMessage, withInlineCode } from "../components/elements.js";
import { html, useEffect, useState } from "../components/html.js";
import { useOperation } from "../components/operation.js";
import { call, onPassphraseNeeded } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";

/** Shows the dialog whenever a call needs the passphrase. The calls that wait for it go on once it is closed. */
export function PassphraseGate() {
  const [waiting, setWaiting] = useState([]);

  useEffect(() => {
    onPassphraseNeeded((refusal) => new Promise((goOn) => setWaiting((calls) => [...calls, { refusal, goOn }])));
  }, []);

  function close(isUnlocked) {
    waiting.forEach(({ goOn }) => goOn(isUnlocked));
    setWaiting([]);
  }

  return waiting.length > 0 && html`<${PassphraseDialog} reason=${waiting[0].refusal.message} onClose=${close} />`;
}

function PassphraseDialog({ reason, onClose }) {
  const { handlerFor, busy, error } = useOperation();
  const unlock = handlerFor(async (event) => {
    await call("POST", "unlock", { passphrase: event.target.passphrase.value });
    onClose(true);
  });
  return html`<${Dialog} title=${tell("passage.unlock_title")} onClose=${() => onClose(false)}>
    <form class="fields" onSubmit=${unlock}>
      <p>${withInlineCode(reason)}</p>
      <label>
        ${tell("passage.passphrase")}
        <input name="passphrase" type="password" autocomplete="off" required autofocus />
      </label>
      <${ErrorMessage} error=${error} />
      <footer><button class="primary" disabled=${busy}>${tell("passage.unlock")}</button></footer>
    </form>
  <//>`;
}
