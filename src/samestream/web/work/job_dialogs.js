// The dialogs that add a job and change one.
import { Dialog } from "../components/dialogs.js";
import { ErrorMessage } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { notify } from "../components/notices.js";
import { useOperation } from "../components/operation.js";
import { call, useGet } from "../connection/api.js";
import { useConnection } from "../connection/connection.js";
import { joinFacts } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";
import { nonEmptyLines } from "./forms.js";

/** The kinds of job, each with the types of schedule that it can have. A type is also its field in the request. */
const SCHEDULE_TYPES_BY_KIND = {
  reminder: ["at", "every", "cron"],
  task: ["at", "every", "cron"],
  goal: ["at"],
};
const DEFAULT_SCHEDULE_TYPE = "at";

/** The dialog. Its fields follow the kind of job that is chosen. */
export function NewJobDialog({ onClose }) {
  const { status } = useConnection();
  const [kind, setKind] = useState("reminder");
  const [chosenType, setChosenType] = useState(DEFAULT_SCHEDULE_TYPE);
  const { handlerFor, busy, error } = useOperation();

  const pairedChannels = status.channels.filter((channel) => channel.paired);
  const scheduleType = SCHEDULE_TYPES_BY_KIND[kind].includes(chosenType) ? chosenType : DEFAULT_SCHEDULE_TYPE;

  const save = handlerFor(async (event) => {
    const { text, when, to = "", wants = "" } = Object.fromEntries(new FormData(event.target));
    const request = { kind, text, [scheduleType]: when.trim(), to, grants: nonEmptyLines(wants) };
    confirmJob(await call("POST", "jobs", request));
    onClose();
  });

  return html`<${Dialog} title=${tell("job.add")} onClose=${onClose}>
    <form class="fields" onSubmit=${save}>
      <${KindField} kind=${kind} onChange=${setKind} />
      <label>
        ${tell("job.text")}
        <textarea name="text" rows="2" required maxlength="4000" autofocus dir="auto" />
      </label>
      <${ScheduleFields} kind=${kind} scheduleType=${scheduleType} onChangeType=${setChosenType} />
      ${pairedChannels.length > 0 && html`<${ChannelField} channels=${pairedChannels} />`}
      ${kind !== "reminder" && html`<${GrantsField} />`}
      <${ErrorMessage} error=${error} />
      <footer><button class="primary" disabled=${busy}>${tell("memory.add")}</button></footer>
    </form>
  <//>`;
}

/** The dialog that changes a job. With its time left empty, the job keeps the one that it has. */
export function ChangeJobDialog({ job, onClose }) {
  const { status } = useConnection();
  const { value: grants = [] } = useGet("grants");
  const [text, setText] = useState(job.text);
  const [scheduleType, setScheduleType] = useState(DEFAULT_SCHEDULE_TYPE);
  const { handlerFor, busy, error } = useOperation();

  const pairedChannels = status.channels.filter((channel) => channel.paired);
  const hasGrants = job.grants.length > 0 || grants.some((grant) => grant.principal === `job:${job.seq}`);
  // A text field gives its line breaks as "\n", whatever the job has.
  const hasNewText = text.trim() !== job.text.replaceAll("\r\n", "\n");

  const save = handlerFor(async (event) => {
    const { when, to, keep } = Object.fromEntries(new FormData(event.target));
    const request = { text: hasNewText ? text : job.text, [scheduleType]: when.trim(), keep_grants: Boolean(keep) };
    confirmJob(await call("POST", `jobs/${job.seq}/change`, to === (job.to ?? "") ? request : { ...request, to }));
    onClose();
  });

  return html`<${Dialog} title=${tell("job.change_title", job)} onClose=${onClose}>
    <form class="fields" onSubmit=${save}>
      <label>
        ${tell("job.text")}
        <textarea
          rows="2"
          required
          maxlength="4000"
          dir="auto"
          value=${text}
          onInput=${(event) => setText(event.target.value)}
        />
      </label>
      <${ScheduleFields} kind=${job.kind} scheduleType=${scheduleType} onChangeType=${setScheduleType} isOptional />
      <small>${tell("job.keep_time", job)}</small>
      ${pairedChannels.length > 0 && html`<${ChannelField} channels=${pairedChannels} chosen=${job.to} />`}
      ${hasGrants && hasNewText && html`<${KeepGrantsField} />`}
      <${ErrorMessage} error=${error} />
      <footer><button class="primary" disabled=${busy}>${tell("job.save")}</button></footer>
    </form>
  <//>`;
}

function KeepGrantsField() {
  return html`<label class="tick">
    <input type="checkbox" name="keep" />
    <span>${tell("job.keep_grants")}</span>
  </label>`;
}

/** Says when a job that was just saved will run, so that a misread time is seen at once. */
function confirmJob(job) {
  notify(joinFacts([`#${job.seq}`, job.schedule, job.next_run && tell("job.next_run", job)]));
}

function KindField({ kind, onChange }) {
  const drawChoice = (name) =>
    html`<label class="tick">
      <input type="radio" name="kind" checked=${name === kind} onChange=${() => onChange(name)} />
      <span><b>${tell(`job.${name}`)}</b> ${tell(`job.${name}_how`)}</span>
    </label>`;
  return html`<fieldset>
    <legend class="unseen">${tell("job.kind")}</legend>
    ${Object.keys(SCHEDULE_TYPES_BY_KIND).map(drawChoice)}
  </fieldset>`;
}

function ScheduleFields({ kind, scheduleType, onChangeType, isOptional = false }) {
  // The key empties the field when the type changes, since what was typed for one type does not fit another.
  return html`
    <label>
      ${tell("job.when")}
      <select value=${scheduleType} onChange=${(event) => onChangeType(event.target.value)}>
        ${SCHEDULE_TYPES_BY_KIND[kind].map((type) => html`<option value=${type}>${tell(`job.${type}`)}</option>`)}
      </select>
    </label>
    <label key=${scheduleType}>
      ${tell(`job.${scheduleType}_how`)}
      <input name="when" required=${kind !== "goal" && !isOptional} autocomplete="off" autocapitalize="off" />
    </label>
  `;
}

function ChannelField({ channels, chosen = null }) {
  const [name, setName] = useState(chosen ?? "");
  // A job's app may have been unpaired since. It stays a choice, or saving would move the job unasked.
  const names = new Set([...channels.map((channel) => channel.name), chosen].filter(Boolean));
  return html`<label>
    ${tell("job.to")}
    <select name="to" value=${name} onChange=${(event) => setName(event.target.value)}>
      <option value="">${tell("job.to_any")}</option>
      ${[...names].map((each) => html`<option value=${each}>${tell(`origin.${each}`)}</option>`)}
    </select>
  </label>`;
}

function GrantsField() {
  return html`<label>
    ${tell("job.wants")}
    <textarea name="wants" rows="2" autocapitalize="off" spellcheck=${false} />
  </label>`;
}
