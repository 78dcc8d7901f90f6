// What may be done without asking, by whom, and until when.
import { call, useGet } from "../connection/connection.js";
import { Exact, gist } from "../components/verbatim_text.js";
import { html, useId, useState } from "../components/html.js";
import { Dialog, Empty, Problem, refocus, useAction } from "../components/elements.js";
import { moment, tell } from "../i18n/phrases.js";
import { Duration } from "./order_card.js";

const BUILT_IN = {
  run: "command, network, secrets",
  search: "query",
  fetch: "host, url, private",
  send: "to, text",
  code: "agent, repo, task",
  wake: "",
};

export const linesOf = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

const split = (text, at) => [text.split(at, 1)[0], text.split(at).slice(1).join(at)];
const quoted = (value) => (/^[\w@%+=:,./-]+$/.test(value) ? value : `'${value.replaceAll("'", `'"'"'`)}'`);
const named = ({ action, where }) => [action, ...Object.entries(where).map(([name, value]) => `${name}=${quoted(value)}`)].join(" ");

export function Grants() {
  const { value: grants } = useGet("grants");
  const { act, busy, error } = useAction();
  const [adding, add] = useState(false);
  if (!grants) return null;
  const revoke = (seq) => act(({ detail }) => detail < 2 && call("DELETE", `grants/${seq}`).then(() => refocus()));
  const draw = ([seq, together]) => {
    const [{ principal, ends_at }] = together; // those of a job end as one
    const [kind, name] = split(principal, ":");
    return html`<li key=${seq}>
      <div>
        ${together.map((grant) => html`<p><${Exact} text=${named(grant)} /></p>`)}
        <small>#${seq} · ${tell(`asker.${kind}`, { name })} · ${tell("work.until", { at: moment(ends_at) })}</small>
      </div>
      <button type="button" class="danger" disabled=${busy} onClick=${revoke(seq)}>${tell("grant.revoke")}<span class="unseen"> #${seq}</span></button>
    </li>`;
  };
  return html`
    <footer><button type="button" class="primary" onClick=${() => add(true)}>${tell("grant.add")}…</button></footer>
    <${Problem} error=${error} />
    ${grants.length ? html`<ul class="card deeds grants">${[...Map.groupBy(grants, (each) => each.seq)].map(draw)}</ul>` : html`<${Empty} code="grant.empty" />`}
    ${adding && html`<${GrantForm} onClose=${() => add(false)} />`}
  `;
}

function GrantForm({ onClose }) {
  const { value: jobs = [] } = useGet("jobs");
  const [[action, setAction], [holder, setHolder], id] = [useState(""), useState("owner"), useId()];
  const { act, busy, error } = useAction();
  const save = act(async ({ target }) => {
    const { pairs, hook = "", duration } = Object.fromEntries(new FormData(target));
    if (!linesOf(pairs).every((line) => line.includes("="))) throw new Error(tell("grant.pairs"));
    const where = Object.fromEntries(linesOf(pairs).map((line) => split(line, "=").map((part) => part.trim())));
    await call("POST", "grants", { action, where, duration, principal: holder + hook.trim() });
    onClose();
  });
  const names = Object.hasOwn(BUILT_IN, action) && BUILT_IN[action];
  return html`<${Dialog} title=${tell("grant.add")} onClose=${onClose}>
    <form class="fields" onSubmit=${save}>
      <label>${tell("grant.action")}<input list=${id} required autofocus autocapitalize="off" onInput=${({ target }) => setAction(target.value.trim())} /></label>
      <datalist id=${id}>${Object.keys(BUILT_IN).map((name) => html`<option value=${name} />`)}</datalist>
      <label>${tell("grant.where")}<textarea name="pairs" rows="2" autocapitalize="off" spellcheck=${false} /></label>
      <p class="quiet">${names && tell("grant.names", { names })} ${tell("grant.open")}</p>
      <label>${tell("grant.holder")}<select value=${holder} onChange=${({ target }) => setHolder(target.value)}>
        <option value="owner">${tell("grant.owner")}</option>
        ${jobs.filter((job) => job.kind !== "reminder").map((job) => html`<option value="job:${job.seq}">${tell("source.job", job)} · ${gist(job.text)}</option>`)}
        <option value="hook:">${tell("grant.hook")}</option>
      </select></label>
      ${holder === "hook:" && html`<label>${tell("grant.hook_name")}<input name="hook" required autocapitalize="off" /></label>`}
      <${Duration} />
      <${Problem} error=${error} />
      <footer><button class="primary" disabled=${busy}>${tell("grant.save")}</button></footer>
    </form>
  <//>`;
}
