// The Jobs tab: reminders, scheduled tasks and goals.
import { ConfirmDialog } from "../components/dialogs.js";
import { EmptyState, ErrorMessage, Fact, Section } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { previewOf, VerbatimText } from "../components/invisible_characters.js";
import { notify } from "../components/notices.js";
import { useOperation } from "../components/operation.js";
import { call, useGet } from "../connection/api.js";
import { formatDateTime } from "../i18n/formats.js";
import { tell, tellName } from "../i18n/phrases.js";
import { ChangeJobDialog, NewJobDialog } from "./job_dialogs.js";
import { StateBadge } from "./order_states.js";

/** A job in one of these states does not run until it is resumed. */
const STOPPED_STATES = ["paused", "lapsed"];

/** A card for each job, with a button that adds one. */
export function Jobs() {
  const { value: jobs } = useGet("jobs");
  const [isAdding, setAdding] = useState(false);
  if (!jobs) {
    return null;
  }
  const cards = jobs.map((job) => html`<${JobCard} key=${job.seq} job=${job} />`);
  return html`
    <footer>
      <button type="button" class="primary" onClick=${() => setAdding(true)}>${tell("job.add")}…</button>
    </footer>
    ${cards.length > 0 ? cards : html`<${EmptyState} code="job.empty" />`}
    ${isAdding && html`<${NewJobDialog} onClose=${() => setAdding(false)} />`}
  `;
}

function jobName(job) {
  return `${tell(`job.${job.kind}`)} #${job.seq}`;
}

function isStopped(job) {
  return STOPPED_STATES.includes(job.state);
}

function controlJob(job, act) {
  return call("POST", `jobs/${job.seq}`, { act });
}

function JobCard({ job }) {
  const { handlerFor, error } = useOperation();
  const [isEnding, setEnding] = useState(false);
  const [isChanging, setChanging] = useState(false);

  const pauseOrResume = handlerFor(() => controlJob(job, isStopped(job) ? "resume" : "pause"));
  const runNow = handlerFor(async () => {
    await controlJob(job, "run");
    notify(tell("job.due", job));
  });

  return html`<${Section} title=${jobName(job)} aside=${html`<${StateBadge} state=${job.state} />`}>
    <p class="typed" dir="auto">${job.text}</p>
    <${JobFacts} job=${job} />
    ${job.failures > 0 && html`<p class="wrong">${tell("job.failures", { count: job.failures })}</p>`}
    <${ErrorMessage} error=${error} />
    <footer>
      <button type="button" class="danger" onClick=${() => setEnding(true)}>${tell("job.end")}…</button>
      <button type="button" onClick=${() => setChanging(true)}>${tell("job.change")}…</button>
      <button type="button" onClick=${pauseOrResume}>${pauseOrResumeLabel(job)}</button>
      <button type="button" disabled=${job.state !== "active"} onClick=${runNow}>${tell("job.run")}</button>
    </footer>
    ${isChanging && html`<${ChangeJobDialog} job=${job} onClose=${() => setChanging(false)} />`}
    ${isEnding && html`<${EndJobDialog} job=${job} onClose=${() => setEnding(false)} />`}
  <//>`;
}

/** Resuming a job also renews its grants, so the button must say that. */
function pauseOrResumeLabel(job) {
  if (!isStopped(job)) {
    return tell("job.pause");
  }
  return job.grants.length > 0 ? tell("job.renew") : tell("job.resume");
}

function JobFacts({ job }) {
  return html`<dl class="facts">
    <${Fact} name=${tell("job.when")}>${job.schedule}<//>
    ${job.next_run && html`<${Fact} name=${tell("job.next")}>${job.next_run}<//>`}
    ${job.to && html`<${Fact} name=${tell("job.to")}>${tellName("origin", job.to)}<//>`}
    ${job.kind !== "reminder" && html`<${Fact} name=${tell("job.contract")}>${job.scope}<//>`}
    ${job.grants.length > 0 && html`<${GrantsFact} grants=${job.grants} endsAt=${job.grants_end_at} />`}
  </dl>`;
}

function GrantsFact({ grants, endsAt }) {
  const isInForce = Date.parse(endsAt) > Date.now();
  return html`<${Fact} name=${tell("job.may")}>
    ${grants.map((grant) => html`<p><${VerbatimText} text=${grant} /></p>`)}
    <small>${isInForce ? tell("work.until", { at: formatDateTime(endsAt) }) : tell("job.grants_ended")}</small>
  <//>`;
}

function EndJobDialog({ job, onClose }) {
  return html`<${ConfirmDialog}
    title=${jobName(job)}
    confirmLabel=${tell("job.end")}
    onConfirm=${() => controlJob(job, "cancel")}
    onClose=${onClose}
  >
    <blockquote dir="auto">${previewOf(job.text)}</blockquote>
    <p>${tell("job.end_how")}</p>
  <//>`;
}
