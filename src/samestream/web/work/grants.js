// The Grants tab: what may be done without asking, by whom, and until when.
import { Dialog, restoreFocus } from "../components/dialogs.js";
import { EmptyState, ErrorMessage } from "../components/elements.js";
import { html, useId, useState } from "../components/html.js";
import { previewOf, VerbatimText } from "../components/invisible_characters.js";
import { useOperation } from "../components/operation.js";
import { call, useGet } from "../connection/api.js";
import { formatDateTime } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";
import { isRepeatedClick, nonEmptyLines } from "./forms.js";
import { DurationField } from "./grant_duration.js";

/** The form suggests the built-in actions, and names the arguments by which a grant can narrow each. */
const ARGUMENTS_BY_ACTION = new Map([
  ["run", "command, network, host, secrets, folder"],
  ["search", "query"],
  ["fetch", "host, url, private"],
  ["browser", "host, private"],
  ["send", "to, text"],
  ["code", "agent, repo, task"],
  ["wake", ""],
]);
/** A webhook's principal is this, and then its name. */
const HOOK_PREFIX = "hook:";
const NEEDS_NO_QUOTES = /^[\w@%+=:,./-]+$/;

/** The list of grants, with a button that adds one. */
export function Grants() {
  const { value: grants } = useGet("grants");
  const operation = useOperation();
  const [isAdding, setAdding] = useState(false);
  if (!grants) {
    return null;
  }

  // The grants of a job all have that job's seq, and they end together.
  const grantsBySeq = Map.groupBy(grants, (grant) => grant.seq);
  const drawItem = ([seq, group]) => html`<${GrantItem} key=${seq} grants=${group} operation=${operation} />`;
  const list = html`<ul class="card deeds grants">${[...grantsBySeq].map(drawItem)}</ul>`;
  return html`
    <footer>
      <button type="button" class="primary" onClick=${() => setAdding(true)}>${tell("grant.add")}…</button>
    </footer>
    <${ErrorMessage} error=${operation.error} />
    ${grants.length > 0 ? list : html`<${EmptyState} code="grant.empty" />`}
    ${isAdding && html`<${NewGrantDialog} onClose=${() => setAdding(false)} />`}
  `;
}

function GrantItem({ grants, operation }) {
  const { seq, principal, ends_at: endsAt } = grants[0];
  const [holderKind, holderName] = splitOnce(principal, ":");
  const holder = tell(`asker.${holderKind}`, { name: holderName });

  const revoke = operation.handlerFor(async (event) => {
    if (!isRepeatedClick(event)) {
      await call("DELETE", `grants/${seq}`);
      restoreFocus();
    }
  });

  return html`<li>
    <div>
      ${grants.map((grant) => html`<p><${VerbatimText} text=${describeGrant(grant)} /></p>`)}
      <small>#${seq} · ${holder} · ${tell("work.until", { at: formatDateTime(endsAt) })}</small>
    </div>
    <button type="button" class="danger" disabled=${operation.busy} onClick=${revoke}>
      ${tell("grant.revoke")}<span class="unseen"> #${seq}</span>
    </button>
  </li>`;
}

/** Writes a grant as it would be typed in a shell, such as `run command='make test'`. */
function describeGrant(grant) {
  const conditions = Object.entries(grant.where).map(([name, value]) => `${name}=${quoteForShell(value)}`);
  return [grant.action, ...conditions].join(" ");
}

function quoteForShell(value) {
  if (NEEDS_NO_QUOTES.test(value)) {
    return value;
  }
  const escaped = value.replaceAll("'", `'"'"'`);
  return `'${escaped}'`;
}

/** Returns what comes before the first separator and what comes after it. Without one, the second is empty. */
function splitOnce(text, separator) {
  const [first, ...rest] = text.split(separator);
  return [first, rest.join(separator)];
}

/** Reads lines of NAME=VALUE. It throws on any other line, because skipping that would make the grant wider. */
function parseConditions(text) {
  const conditions = nonEmptyLines(text).map((line) => {
    if (!line.includes("=")) {
      throw new Error(tell("grant.pairs"));
    }
    const [name, value] = splitOnce(line, "=");
    return [name.trim(), value.trim()];
  });
  return Object.fromEntries(conditions);
}

function NewGrantDialog({ onClose }) {
  const [action, setAction] = useState("");
  const [holder, setHolder] = useState("owner");
  const suggestionsId = useId();
  const { handlerFor, busy, error } = useOperation();

  const save = handlerFor(async (event) => {
    const { pairs, hook = "", duration } = Object.fromEntries(new FormData(event.target));
    const principal = holder + hook.trim(); // The field for the name is there only while the holder is a webhook.
    await call("POST", "grants", { action, where: parseConditions(pairs), duration, principal });
    onClose();
  });

  const argumentNames = ARGUMENTS_BY_ACTION.get(action);
  const suggestions = [...ARGUMENTS_BY_ACTION.keys()].map((name) => html`<option value=${name} />`);
  return html`<${Dialog} title=${tell("grant.add")} onClose=${onClose}>
    <form class="fields" onSubmit=${save}>
      <label>
        ${tell("grant.action")}
        <input
          list=${suggestionsId}
          required
          autofocus
          autocapitalize="off"
          onInput=${(event) => setAction(event.target.value.trim())}
        />
      </label>
      <datalist id=${suggestionsId}>${suggestions}</datalist>
      <label>
        ${tell("grant.where")}
        <textarea name="pairs" rows="2" autocapitalize="off" spellcheck=${false} />
      </label>
      <p class="quiet">${argumentNames && tell("grant.names", { names: argumentNames })} ${tell("grant.open")}</p>
      <${HolderFields} holder=${holder} onChange=${setHolder} />
      <${DurationField} />
      <${ErrorMessage} error=${error} />
      <footer><button class="primary" disabled=${busy}>${tell("grant.save")}</button></footer>
    </form>
  <//>`;
}

/** The choice of who has the grant: the agent in the owner's turns, a job, or a webhook, which is then named. */
function HolderFields({ holder, onChange }) {
  const { value: jobs = [] } = useGet("jobs");
  const actingJobs = jobs.filter((job) => job.kind !== "reminder");
  const drawJob = (job) =>
    html`<option value="job:${job.seq}">${tell("source.job", job)} · ${previewOf(job.text)}</option>`;
  const hookField = html`<label>${tell("grant.hook_name")}<input name="hook" required autocapitalize="off" /></label>`;
  return html`
    <label>
      ${tell("grant.holder")}
      <select value=${holder} onChange=${(event) => onChange(event.target.value)}>
        <option value="owner">${tell("grant.owner")}</option>
        ${actingJobs.map(drawJob)}
        <option value=${HOOK_PREFIX}>${tell("grant.hook")}</option>
      </select>
    </label>
    ${holder === HOOK_PREFIX && hookField}
  `;
}
