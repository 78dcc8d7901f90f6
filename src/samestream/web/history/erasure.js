// What the owner can do to entries: drop, forget or erase them. The last two show their plan first.
import { call } from "../connection/connection.js";
import { html, useEffect, useState } from "../components/html.js";
import { Dialog, Diff, notify, Problem, useAction } from "../components/elements.js";
import { knows, number, tell } from "../i18n/phrases.js";

export function Removal({ seqs, droppable, onDone }) {
  const { act, busy, error } = useAction();
  const [asked, ask] = useState(null);
  const drop = async () => {
    await call("POST", "drops", { seqs });
    notify(tell("remove.dropped"));
    onDone();
  };
  return html`
    ${droppable && html`<button type="button" title=${tell("remove.drop_how")} disabled=${busy} onClick=${act(drop)}>${tell("remove.drop")}</button>`}
    <button type="button" title=${tell("remove.forget_how")} onClick=${() => ask({ seqs, erase: false })}>${tell("remove.forget")}…</button>
    <button type="button" class="danger" title=${tell("remove.erase_how")} onClick=${() => ask({ seqs, erase: true })}>${tell("remove.erase")}…</button>
    <${Problem} error=${error} />
    ${asked && html`<${Plan} asked=${asked} onClose=${() => ask(null)} onDone=${onDone} />`}
  `;
}

export function Plan({ asked, onClose, onDone }) {
  const { act, busy, error } = useAction();
  const [plan, show] = useState(null);
  const verb = asked.erase ? "erase" : "forget";
  useEffect(() => void act(async () => show(await call("POST", "removals", asked)))(), []);
  const carryOut = async () => {
    await call("POST", "removals", { ...asked, confirm: true });
    notify(tell(asked.erase ? "removal.erased" : "removal.forgotten"));
    onClose();
    onDone();
  };
  const kinds = Object.entries(plan?.kinds ?? {});
  const counted = kinds.map(([kind, n]) => `${knows(`kind.${kind}`) ? tell(`kind.${kind}`) : kind} × ${number(n)}`);
  return html`<${Dialog} title=${tell(`remove.${verb}`)} onClose=${onClose}>
    <p>${tell(`remove.${verb}_how`)}</p>
    ${
      plan &&
      html`<ul class="excerpts">${plan.preview.map((entry) => html`<li><b>#${entry.seq}</b> ${entry.text.slice(0, 200)}</li>`)}</ul>
      ${Object.entries({ ...plan.files, ...(plan.summary && { [tell("removal.summary")]: plan.summary }) }).map(
        ([name, diff]) => html`<h3>${name}</h3><${Diff} text=${diff} />`,
      )}
      <p>${kinds.length ? tell("removal.kinds", { kinds: counted.join(", ") }) : tell("removal.nothing")}</p>
      ${plan.left.length > 0 && html`<p>${tell("removal.left", { paths: plan.left.slice(0, 20).join(", ") })}</p>`}
      <p class="quiet">${tell("remove.beyond")}</p>`
    }
    <${Problem} error=${error} />
    <footer>
      <button type="button" autofocus onClick=${onClose}>${tell("page.cancel")}</button>
      <button type="button" class="danger primary" disabled=${busy || !kinds.length} onClick=${act(carryOut)}>${tell(`remove.${verb}_now`)}</button>
    </footer>
  <//>`;
}
