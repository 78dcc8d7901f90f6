// Contracts, snapshots, devices and chat apps.
import { call, useGet, useLine } from "../connection/connection.js";
import { html, useState } from "../components/html.js";
import { Icon } from "../components/icons.js";
import { Code } from "../components/markdown.js";
import { coded, Dialog, link, notify, Problem, Section, useAction, useNow, When } from "../components/elements.js";
import { knows, span, tell } from "../i18n/phrases.js";

const SNAPSHOTS = 50;

export const Trust = () =>
  html`<div class="sheet"><div><${Contracts} /><${Snapshots} /><${Devices} /><${Channels} /></div></div>`;

async function change(path, body) {
  (await call("POST", path, body)).notices.forEach(({ message }) => notify(message));
}

function Contracts() {
  const { value: trust, error: unread } = useGet("trust");
  const { act, busy, error } = useAction();
  const [setting, set] = useState(false);
  return html`
    <${Section} title=${tell("contract.title")}>
      <${Problem} error=${error ?? unread} />
      ${trust && html`<${Terms} trust=${trust} />`}
      <footer>
        <button type="button" class="danger" title=${tell("contract.revoke_how")} onClick=${act(() => change("trust/revoke", { everywhere: true }))}>${tell("contract.revoke_all")}</button>
        <button type="button" disabled=${busy} onClick=${act(() => change("trust/renew", {}))}>${tell("contract.renew")}</button>
        <button type="button" class="primary" onClick=${() => set(true)}>${tell("contract.change")}…</button>
      </footer>
    <//>
    ${trust?.others.map(
      (other) => html`<${Section} key=${other.visit} title=${tell("contract.other", { visit: other.visit })}>
        <${Terms} trust=${other} />
        <footer>
          <a href=${link("bench", { view: other.visit })}>${tell("contract.look")}</a>
          <button type="button" class="danger" onClick=${act(() => change("trust/revoke", { visit: other.visit }))}>${tell("contract.revoke")}</button>
          <button type="button" disabled=${busy} onClick=${act(() => change("trust/renew", { visit: other.visit }))}>${tell("contract.renew")}</button>
        </footer>
      <//>`,
    )}
    ${setting && html`<${ContractForm} trust=${trust} onClose=${() => set(false)} />`}
  `;
}

function Terms({ trust }) {
  const left = (Date.parse(trust.ends_at) - useNow()) / 1000;
  const state = trust.held
    ? tell("contract.held")
    : left > 0
      ? tell("trust.left", { time: span(left) })
      : tell("contract.idle");
  const extras = [
    tell("contract.carries", { count: trust.max_tokens }),
    trust.tokens_left !== null && tell("contract.budget_left", { count: trust.tokens_left }),
    trust.local_only && tell("mark.local_only"),
    trust.model,
    trust.manner && `“${trust.manner}”`,
  ];
  return html`
    <p class="size"><strong>${trust.revoked ? tell("trust.revoked") : trust.scope}</strong> ${state}</p>
    <p>${tell(`contract.${trust.revoked ? "revoked" : trust.scope}`)}</p>
    <ul class="permissions">
      ${Object.entries(trust.permissions).map(
        ([name, given]) => html`<li class=${given ? "given" : ""}>
          <${Icon} name=${given ? "check" : "close"} /><span class="unseen">${tell(given ? "contract.may" : "contract.may_not")} </span>${tell(`contract.${name}`)}
        </li>`,
      )}
    </ul>
    <p class="quiet">${extras.filter(Boolean).join(" · ")}</p>
  `;
}

function usePresets() {
  const { value = [] } = useGet("context/views");
  return Object.fromEntries(value.filter((each) => each.contract).map((each) => [each.view, each.contract]));
}

function ContractForm({ trust, onClose }) {
  const presets = usePresets();
  const [scope, setScope] = useState(trust?.scope ?? "continuity");
  const { act, busy, error } = useAction();
  const preset = presets[scope];
  const start = trust?.scope === scope && !trust.revoked ? trust : preset; // so that no term widens unseen
  const grant = (contract) => change("trust", { contract, to: "standing" }).then(onClose);
  const submit = ({ target: form }) =>
    grant({
      scope,
      ttl_minutes: form.ttl.valueAsNumber,
      max_tokens: form.max.valueAsNumber,
      token_budget: form.budget.valueAsNumber || null,
      permissions: Object.fromEntries(Object.keys(preset.permissions).map((name) => [name, form[name].checked])),
      model: trust?.model,
      local_only: form.local.checked,
      manner: form.manner.value.trim(),
    });
  return html`<${Dialog} title=${tell("contract.change")} onClose=${onClose}>
    <form class="fields" onSubmit=${act(submit)}>
      <fieldset>
        <legend>${tell("contract.for_all")}</legend>
        ${Object.keys(presets).map(
          (
            name,
          ) => html`<label class="tick"><input type="radio" name="scope" checked=${name === scope} onChange=${() => setScope(name)} />
            <span><b>${name}</b> ${tell(`contract.${name}`)}</span>
          </label>`,
        )}
      </fieldset>
      ${
        preset &&
        html`<div key=${scope}>
        <div class="numbers">
          <label>${tell("contract.minutes")}<input type="number" name="ttl" required min="0" step="any" defaultValue=${start.ttl_minutes} /></label>
          <label>${tell("contract.max_tokens")}<input type="number" name="max" required min="0" disabled=${!preset.max_tokens} defaultValue=${start.max_tokens} /></label>
          <label>${tell("contract.budget")}<input type="number" name="budget" min="1" defaultValue=${start.token_budget} /></label>
        </div>
        ${Object.entries(preset.permissions).map(
          ([name, most]) =>
            html`<label class="tick"><input type="checkbox" name=${name} defaultChecked=${start.permissions[name]} disabled=${!most} />${tell(`contract.${name}`)}</label>`,
        )}
        <label class="tick"><input type="checkbox" name="local" defaultChecked=${trust?.local_only} />${tell("contract.local")}</label>
        <label>${tell("contract.manner")}<input name="manner" maxlength="500" defaultValue=${start.manner} /></label>
      </div>`
      }
      <${Problem} error=${error} />
      <footer>
        <button type="button" disabled=${busy} onClick=${act(() => grant(null))}>${tell("contract.default")}</button>
        <button class="primary" disabled=${busy || !preset}>${tell("contract.set")}</button>
      </footer>
    </form>
  <//>`;
}

function Snapshots() {
  const { value: files = [] } = useGet("memory");
  const [most, setMost] = useState(SNAPSHOTS);
  const found = files.filter((file) => file.path.startsWith("snapshots/")).sort((a, b) => b.seq - a.seq);
  return html`<${Section} title=${tell("device.snapshots")}>
    ${!found.length && html`<p class="quiet">${tell("device.no_snapshots")}</p>`}
    <ul class="list">
      ${found.slice(0, most).map(({ path, at }) => html`<li><a href=${link("memory", { path })}>${path.slice("snapshots/".length)}</a><span class="quiet"><${When} at=${at} /></span></li>`)}
    </ul>
    ${found.length > most && html`<button type="button" onClick=${() => setMost(most + SNAPSHOTS)}>${tell("memory.older")}</button>`}
  <//>`;
}

function Devices() {
  const { value: devices = [] } = useGet("devices");
  const { act, busy, error } = useAction();
  const [[doomed, doom], [inviting, invite]] = [useState(null), useState(false)];
  const named = (device) =>
    `${knows(`origin.${device.name}`) ? tell(`origin.${device.name}`) : device.name} #${device.seq}`;
  const ending = (device) => (device.this ? tell("device.sign_out") : tell("contract.revoke"));
  return html`<${Section} title=${tell("device.title")}>
    <ul class="list">
      ${devices.map(
        (device) => html`<li key=${device.seq}>
          <b>${named(device)}</b>
          <span class="quiet">${device.revoked ? tell("trust.revoked") : tell("device.widest", { scope: device.widest })} · <${When} at=${device.at} /></span>
          ${device.this && html`<span class="standing seen">${tell("device.this")}</span>`}
          ${device.revocable && html`<button type="button" class="danger" onClick=${() => doom(device)}>${ending(device)}<span class="unseen"> ${named(device)}</span></button>`}
        </li>`,
      )}
    </ul>
    <footer><button type="button" onClick=${() => invite(true)}>${tell("device.pair")}…</button></footer>
    ${
      doomed &&
      html`<${Dialog} title="${ending(doomed)}: ${named(doomed)}" onClose=${() => doom(null)}>
      <p>${tell("device.revoke_how")}</p>
      <${Problem} error=${error} />
      <footer>
        <button type="button" autofocus onClick=${() => doom(null)}>${tell("page.cancel")}</button>
        <button type="button" class="danger primary" disabled=${busy} onClick=${act(() => call("DELETE", `devices/${doomed.seq}`).then(() => doom(null)))}>${ending(doomed)}</button>
      </footer>
    <//>`
    }
    ${inviting && html`<${Invitation} onClose=${() => invite(false)} />`}
  <//>`;
}

function Invitation({ onClose }) {
  const presets = usePresets();
  const [made, show] = useState(null);
  const { act, busy, error } = useAction();
  const submit = async ({ target: form }) =>
    show(await call("POST", "devices", { name: form.label.value.trim(), contract: presets[form.scope.value] }));
  return html`<${Dialog} title=${tell("device.pair")} onClose=${onClose}>
    ${
      made
        ? html`<p>${tell("remote.run", { minutes: made.seconds / 60 })}</p><${Code} text="samestream join '${made.address}' ${made.code}" language="sh" />`
        : html`<form class="fields" onSubmit=${act(submit)}>
          <label>${tell("device.name")}<input name="label" required maxlength="64" /></label>
          <label>${tell("device.most")}<select name="scope"><option value="">${tell("device.unlimited")}</option>${Object.keys(
            presets,
          )
            .toReversed()
            .map((name) => html`<option>${name}</option>`)}</select></label>
          <${Problem} error=${error} />
          <footer><button class="primary" disabled=${busy}>${tell("device.code")}</button></footer>
        </form>`
    }
  <//>`;
}

function Channels() {
  const { channels } = useLine().status;
  const [made, show] = useState(null);
  const { act, error } = useAction();
  const pair = (name) => act(async () => show({ name, ...(await call("POST", "pairings", { name })) }));
  return html`<${Section} title=${tell("device.channels")}>
    ${!channels.length && html`<p class="quiet">${coded(tell("device.no_channels"))}</p>`}
    <ul class="list">
      ${channels.map(
        ({ name, paired, problem }) => html`<li key=${name}>
          <b>${tell(`origin.${name}`)}</b>
          <span class=${problem ? "wrong" : "quiet"}>${problem ?? tell(paired ? "device.well" : "device.unpaired")}</span>
          <button type="button" onClick=${pair(name)}>${tell("device.code")}<span class="unseen"> ${name}</span></button>
        </li>`,
      )}
    </ul>
    <${Problem} error=${error} />
    ${made && html`<p role="status">${tell("device.send", { name: tell(`origin.${made.name}`), minutes: made.seconds / 60 })}</p><${Code} text=${made.code} />`}
  <//>`;
}
