// Dropping, forgetting and erasing. The last two show their plan first, and take only what it shows.
import { Dialog } from "../components/dialogs.js";
import { Diff, ErrorMessage } from "../components/elements.js";
import { html, useEffect, useState } from "../components/html.js";
import { notify } from "../components/notices.js";
import { useOperation } from "../components/operation.js";
import { call } from "../connection/api.js";
import { formatNumber } from "../i18n/formats.js";
import { tell, tellName } from "../i18n/phrases.js";

const MAX_EXCERPT_CHARACTERS = 200;
const MAX_LISTED_PATHS = 20;

/** The buttons that drop, forget or erase some entries. `onDone` is called once one of these has happened. */
export function ErasureButtons({ seqs, canDrop, onDone }) {
  const { handlerFor, busy, error } = useOperation();
  const [request, setRequest] = useState(null);

  const drop = handlerFor(async () => {
    await call("POST", "drops", { seqs });
    notify(tell("remove.dropped"));
    onDone();
  });
  const planForgetting = () => setRequest({ seqs, erase: false });
  const planErasing = () => setRequest({ seqs, erase: true });

  const dropButton = html`<button type="button" title=${tell("remove.drop_how")} disabled=${busy} onClick=${drop}>
    ${tell("remove.drop")}
  </button>`;
  return html`
    ${canDrop && dropButton}
    <button type="button" title=${tell("remove.forget_how")} onClick=${planForgetting}>
      ${tell("remove.forget")}…
    </button>
    <button type="button" class="danger" title=${tell("remove.erase_how")} onClick=${planErasing}>
      ${tell("remove.erase")}…
    </button>
    <${ErrorMessage} error=${error} />
    ${request && html`<${ErasureDialog} request=${request} onClose=${() => setRequest(null)} onDone=${onDone} />`}
  `;
}

/** The button that undoes the last forget that took the entry `seq`. */
export function UndoForgetButton({ seq, onDone }) {
  const { handlerFor, busy, error } = useOperation();
  const undo = handlerFor(async () => {
    const result = await call("POST", "removals/undo", { seq });
    notify(result.erased > 0 ? tell("removal.partly_restored") : tell("removal.restored"));
    onDone();
  });
  return html`
    <button type="button" disabled=${busy} onClick=${undo}>${tell("remove.undo_forget")}</button>
    <${ErrorMessage} error=${error} />
  `;
}

/**
 * Shows all that a forget or an erase would take, and carries it out if the owner confirms.
 * `request` is the body for `POST /v1/removals`, which without `confirm` only returns the plan.
 */
export function ErasureDialog({ request, onClose, onDone }) {
  const { handlerFor, busy, error } = useOperation();
  const [plan, setPlan] = useState(null);
  const [hasChanged, setHasChanged] = useState(false);
  const [withFiles, setWithFiles] = useState(false);

  const loadPlan = handlerFor(async () => setPlan(await call("POST", "removals", request)));
  useEffect(() => {
    loadPlan();
  }, []);

  const carryOut = handlerFor(async () => {
    const result = await call("POST", "removals", {
      ...request,
      confirm: true,
      plan: plan.plan,
      with_files: withFiles,
    });
    setHasChanged(!result.done);
    if (!result.done) {
      setPlan(result);
      return;
    }
    if (request.erase && result.left.length > 0) {
      // The dialog goes with the entry that it was opened from, so this cannot be told there.
      notify(tell("remove.incomplete", { paths: listPaths(result.left) }));
    } else {
      notify(request.erase ? tell("removal.erased") : tell("removal.forgotten"));
    }
    onClose();
    onDone();
  });

  const verb = request.erase ? "erase" : "forget";
  const offered = request.erase && plan ? plan.workspace : [];
  const takesSomething = plan !== null && (Object.keys(plan.kinds).length > 0 || withFiles);
  return html`<${Dialog} title=${tell(`remove.${verb}`)} onClose=${onClose}>
    <p>${tell(`remove.${verb}_how`)}</p>
    ${hasChanged && html`<p role="alert">${tell("removal.changed")}</p>`}
    ${plan && html`<${ErasurePlan} plan=${plan} offered=${offered} />`}
    ${offered.length > 0 && html`<${FileOffer} paths=${offered} isTaken=${withFiles} onChange=${setWithFiles} />`}
    <${ErrorMessage} error=${error} />
    <footer>
      <button type="button" autofocus onClick=${onClose}>${tell("page.cancel")}</button>
      <button type="button" class="danger primary" disabled=${busy || !takesSomething} onClick=${carryOut}>
        ${tell(`remove.${verb}_now`)}
      </button>
    </footer>
  <//>`;
}

function FileOffer({ paths, isTaken, onChange }) {
  return html`
    <label class="tick">
      <input type="checkbox" checked=${isTaken} onChange=${(event) => onChange(event.target.checked)} />
      <span>${tell("remove.with_files")}</span>
    </label>
    <ul class="excerpts">${paths.map((path) => html`<li>${path}</li>`)}</ul>
  `;
}

function listPaths(paths) {
  const listed = paths.slice(0, MAX_LISTED_PATHS).join(", ");
  const count = paths.length - MAX_LISTED_PATHS;
  return count > 0 ? tell("removal.more_paths", { paths: listed, count }) : listed;
}

function ErasurePlan({ plan, offered }) {
  const diffByTitle = { ...plan.files };
  if (plan.summary) {
    diffByTitle[tell("removal.summary")] = plan.summary;
  }
  const counts = Object.entries(plan.kinds).map(([kind, count]) => {
    return `${tellName("kind", kind)} × ${formatNumber(count)}`;
  });
  const leftPaths = plan.left.filter((path) => !offered.includes(path));

  const headingOf = (entry) => (entry.kind === "job" ? `#${entry.seq} ${tell("removal.job_ends")}` : `#${entry.seq}`);
  const drawExcerpt = (entry) =>
    html`<li><b>${headingOf(entry)}</b> ${entry.text.slice(0, MAX_EXCERPT_CHARACTERS)}</li>`;
  return html`
    <ul class="excerpts">${plan.preview.map(drawExcerpt)}</ul>
    ${Object.entries(diffByTitle).map(([title, diff]) => html`<h3>${title}</h3><${Diff} text=${diff} />`)}
    <p>${counts.length > 0 ? tell("removal.kinds", { kinds: counts.join(", ") }) : tell("removal.nothing")}</p>
    ${plan.backups && html`<p>${tell("removal.backups", { folder: plan.backups })}</p>`}
    ${leftPaths.length > 0 && html`<p>${tell("removal.left", { paths: listPaths(leftPaths) })}</p>`}
    <p class="quiet">${tell("remove.beyond")}</p>
  `;
}
