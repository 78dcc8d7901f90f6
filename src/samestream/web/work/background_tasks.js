// The card of a background task, with its progress, and the dialogs that start and steer one.
import { Dialog } from "../components/dialogs.js";
import { ErrorMessage, Fact } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { previewOf, VerbatimText } from "../components/invisible_characters.js";
import { notify } from "../components/notices.js";
import { useOperation } from "../components/operation.js";
import { pageUrl } from "../components/page_links.js";
import { call } from "../connection/api.js";
import { formatCompact, formatMoney, joinFacts } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";
import { StateBadge } from "./order_states.js";

const MAX_BRIEF_CHARACTERS = 10000;
const MAX_STEERING_CHARACTERS = 2000;

/** The card for a task that has begun. On its own page it has the whole brief, and the children after the facts. */
export function TaskCard({ task, isOnOwnPage, children }) {
  const { seq, progress } = task;
  const { handlerFor, busy, error } = useOperation();
  const [isSteering, setSteering] = useState(false);
  const name = tell("background.name", task);
  const isRunning = task.state === "running";
  const cancel = handlerFor(() => call("POST", `orders/${seq}`, { act: "cancel" }));
  const brief = isOnOwnPage ? task.arguments.brief : previewOf(task.arguments.brief);

  async function steer(text) {
    const steering = await call("POST", `tasks/${seq}/steer`, { text });
    notify(steering.output);
  }

  const benchUrl = pageUrl("bench", { at: progress.last_request, tab: "alone" });
  const buttons = html`
    <button type="button" onClick=${() => setSteering(true)}>${tell("background.steer")}…</button>
    <button type="button" class="danger" disabled=${busy} onClick=${cancel}>${tell("order.stop")}</button>
  `;
  const steeringDialog = html`<${TextDialog}
    title=${name}
    code="background.steer"
    longest=${MAX_STEERING_CHARACTERS}
    onSend=${steer}
    onClose=${() => setSteering(false)}
  />`;
  return html`<div class="card order" role="group" aria-label=${name}>
    <header>
      <h2>${isOnOwnPage ? name : html`<a href=${pageUrl("work", { tab: "tasks", order: seq })}>${name}</a>`}</h2>
      <${StateBadge} state=${progress.problem ? "paused" : task.state} />
    </header>
    <p class="deed plan"><${VerbatimText} text=${brief} /></p>
    ${progress.problem && html`<p class="warning">${progress.problem} ${tell("background.paused")}</p>`}
    ${progress.waits_for.map(drawWaitingOrder)}
    <${ProgressFacts} progress=${progress} showsLastStep=${!isOnOwnPage} />
    ${children}
    <${ErrorMessage} error=${error} />
    <footer>
      ${progress.last_request && html`<a href=${benchUrl}>${tell("background.bench")}</a>`} ${isRunning && buttons}
    </footer>
    ${isSteering && isRunning && steeringDialog}
  </div>`;
}

/** The button that starts a task, with its dialog. */
export function NewTaskButton() {
  const [isOpen, setOpen] = useState(false);
  const dialog = html`<${TextDialog}
    title=${tell("background.add")}
    code="background.start"
    longest=${MAX_BRIEF_CHARACTERS}
    onSend=${(text) => call("POST", "tasks", { text })}
    onClose=${() => setOpen(false)}
  />`;
  return html`
    <footer>
      <button type="button" class="primary" onClick=${() => setOpen(true)}>${tell("background.add")}…</button>
    </footer>
    ${isOpen && dialog}
  `;
}

function drawWaitingOrder(seq) {
  return html`<p><a href=${pageUrl("work", { order: seq })}>${tell("background.waits", { seq })}</a></p>`;
}

function ProgressFacts({ progress, showsLastStep }) {
  const tokens = { used: formatCompact(progress.tokens), limit: formatCompact(progress.max_tokens) };
  const cost = { used: formatMoney(progress.cost), limit: formatMoney(progress.max_cost) };
  const spend = joinFacts([tell("background.tokens", tokens), progress.cost > 0 && tell("background.cost", cost)]);
  const lastStep = html`<${Fact} name=${tell("background.last_step")}>
    <${VerbatimText} text=${progress.last_step} />
  <//>`;
  return html`<dl class="facts">
    <${Fact} name=${tell("background.steps")}>${tell("background.step_count", progress)}<//>
    <${Fact} name=${tell("background.spend")}>${spend}<//>
    ${showsLastStep && progress.last_step && lastStep}
  </dl>`;
}

/** Asks for a text. The phrase `code` is on its button, and `code` + "_how" labels its field. */
function TextDialog({ title, code, longest, onSend, onClose }) {
  const { handlerFor, busy, error } = useOperation();
  const send = handlerFor(async (event) => {
    await onSend(event.target.text.value);
    onClose();
  });
  return html`<${Dialog} title=${title} onClose=${onClose}>
    <form class="fields" onSubmit=${send}>
      <label>${tell(`${code}_how`)} <textarea name="text" rows="4" maxlength=${longest} required autofocus /></label>
      <${ErrorMessage} error=${error} />
      <footer><button class="primary" disabled=${busy}>${tell(code)}</button></footer>
    </form>
  <//>`;
}
