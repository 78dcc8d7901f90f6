// The configured chat apps, and the codes that pair the owner's account on one.
import { ErrorMessage, Section, withInlineCode } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { CodeBlock } from "../components/markdown.js";
import { useOperation } from "../components/operation.js";
import { call } from "../connection/api.js";
import { useConnection } from "../connection/connection.js";
import { tell } from "../i18n/phrases.js";

const SECONDS_PER_MINUTE = 60;

/** The list of chat apps, and below it the pairing code that was made last. */
export function Channels() {
  const { channels } = useConnection().status;
  const [pairing, setPairing] = useState(null);
  const { handlerFor, error } = useOperation();

  function drawChannel(channel) {
    const { name } = channel;
    const makeCode = handlerFor(async () => {
      const made = await call("POST", "pairings", { name });
      setPairing({ name, ...made });
    });
    return html`<li key=${name}>
      <b>${tell(`origin.${name}`)}</b>
      <span class=${channel.problem ? "wrong" : "quiet"}>${channel.problem ?? describePairing(channel)}</span>
      <button type="button" onClick=${makeCode}>${tell("device.code")}<span class="unseen"> ${name}</span></button>
    </li>`;
  }

  return html`<${Section} title=${tell("device.channels")}>
    ${channels.length === 0 && html`<p class="quiet">${withInlineCode(tell("device.no_channels"))}</p>`}
    <ul class="list">${channels.map(drawChannel)}</ul>
    <${ErrorMessage} error=${error} />
    ${pairing && html`<${PairingCode} pairing=${pairing} />`}
  <//>`;
}

function describePairing(channel) {
  return channel.paired ? tell("device.well") : tell("device.unpaired");
}

function PairingCode({ pairing }) {
  const facts = { name: tell(`origin.${pairing.name}`), minutes: pairing.seconds / SECONDS_PER_MINUTE };
  return html`
    <p role="status">${tell("device.send", facts)}</p>
    <${CodeBlock} text=${pairing.code} />
  `;
}
