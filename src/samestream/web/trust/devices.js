// The paired devices, and the dialogs that revoke one or invite another.
import { Dialog } from "../components/dialogs.js";
import { DateTime, ErrorMessage, Section } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { CodeBlock } from "../components/markdown.js";
import { useOperation } from "../components/operation.js";
import { call, useGet } from "../connection/api.js";
import { tell, tellName } from "../i18n/phrases.js";
import { useContractPresets } from "./api.js";

const SECONDS_PER_MINUTE = 60;

/** The list of devices, with those that have been revoked. */
export function Devices() {
  const { value: devices = [] } = useGet("devices");
  const operation = useOperation();
  const [deviceToRevoke, setDeviceToRevoke] = useState(null);
  const [isInviting, setInviting] = useState(false);

  const drawDevice = (device) =>
    html`<${Device} key=${device.seq} device=${device} onRevoke=${() => setDeviceToRevoke(device)} />`;
  const revokeDialog = html`<${RevokeDialog}
    device=${deviceToRevoke}
    operation=${operation}
    onClose=${() => setDeviceToRevoke(null)}
  />`;
  return html`<${Section} title=${tell("device.title")}>
    <ul class="list">${devices.map(drawDevice)}</ul>
    <footer><button type="button" onClick=${() => setInviting(true)}>${tell("device.pair")}…</button></footer>
    ${deviceToRevoke && revokeDialog}
    ${isInviting && html`<${InviteDialog} onClose=${() => setInviting(false)} />`}
  <//>`;
}

function deviceName(device) {
  return `${tellName("origin", device.name)} #${device.seq}`;
}

/** To revoke this very browser is to sign out. */
function revokeLabel(device) {
  return device.this ? tell("device.sign_out") : tell("contract.revoke");
}

function Device({ device, onRevoke }) {
  const access = device.revoked ? tell("trust.revoked") : tell("device.widest", { scope: device.widest });
  const revokeButton = html`<button type="button" class="danger" onClick=${onRevoke}>
    ${revokeLabel(device)}<span class="unseen"> ${deviceName(device)}</span>
  </button>`;
  return html`<li>
    <b>${deviceName(device)}</b>
    <span class="quiet">${access} · <${DateTime} at=${device.at} /></span>
    ${device.this && html`<span class="standing seen">${tell("device.this")}</span>`}
    ${device.revocable && revokeButton}
  </li>`;
}

function RevokeDialog({ device, operation, onClose }) {
  const { handlerFor, busy, error } = operation;
  const revoke = handlerFor(async () => {
    await call("DELETE", `devices/${device.seq}`);
    onClose();
  });
  return html`<${Dialog} title="${revokeLabel(device)}: ${deviceName(device)}" onClose=${onClose}>
    <p>${tell("device.revoke_how")}</p>
    <${ErrorMessage} error=${error} />
    <footer>
      <button type="button" autofocus onClick=${onClose}>${tell("page.cancel")}</button>
      <button type="button" class="danger primary" disabled=${busy} onClick=${revoke}>${revokeLabel(device)}</button>
    </footer>
  <//>`;
}

/** Asks for a new device's name and widest contract, and then shows the command that pairs it. */
function InviteDialog({ onClose }) {
  const presets = useContractPresets();
  const [invitation, setInvitation] = useState(null);
  const { handlerFor, busy, error } = useOperation();

  const invite = handlerFor(async (event) => {
    const form = event.target;
    const request = { name: form.label.value.trim(), contract: presets[form.scope.value] };
    setInvitation(await call("POST", "devices", request));
  });

  const scopes = Object.keys(presets).toReversed();
  const inviteForm = html`<form class="fields" onSubmit=${invite}>
    <label>${tell("device.name")}<input name="label" required maxlength="64" /></label>
    <label>
      ${tell("device.most")}
      <select name="scope">
        <option value="">${tell("device.unlimited")}</option>
        ${scopes.map((scope) => html`<option>${scope}</option>`)}
      </select>
    </label>
    <${ErrorMessage} error=${error} />
    <footer><button class="primary" disabled=${busy}>${tell("device.code")}</button></footer>
  </form>`;
  return html`<${Dialog} title=${tell("device.pair")} onClose=${onClose}>
    ${invitation ? html`<${JoinCommand} invitation=${invitation} />` : inviteForm}
  <//>`;
}

function JoinCommand({ invitation }) {
  const command = `samestream join '${invitation.address}' ${invitation.code}`;
  return html`
    <p>${tell("remote.run", { minutes: invitation.seconds / SECONDS_PER_MINUTE })}</p>
    <${CodeBlock} text=${command} language="sh" />
  `;
}
