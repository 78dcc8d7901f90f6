// Reminders, scheduled tasks and goals.
import { call, useGet, useLine } from "../connection/connection.js";
import { Exact, gist } from "../components/verbatim_text.js";
import { html, useState } from "../components/html.js";
import { Confirm, Dialog, Empty, notify, Problem, Section, useAction, When } from "../components/elements.js";
import { knows, moment, tell } from "../i18n/phrases.js";
import { linesOf } from "./grants.js";
import { State } from "./order_card.js";

const WAYS = { reminder: ["at", "every", "cron"], task: ["at", "every", "cron"], goal: ["at"] };

const nameOf = (job) => `${tell(`job.${job.kind}`)} #${job.seq}`;

export function Jobs() {
  const { value: jobs } = useGet("jobs");
  const [adding, add] = useState(false);
  if (!jobs) return null;
  return html`
    <footer><button type="button" class="primary" onClick=${() => add(true)}>${tell("job.add")}…</button></footer>
    ${jobs.length ? jobs.map((job) => html`<${Job} key=${job.seq} job=${job} />`) : html`<${Empty} code="job.empty" />`}
    ${adding && html`<${JobForm} onClose=${() => add(false)} />`}
  `;
}

function Job({ job }) {
  const { act, error } = useAction();
  const [ending, end] = useState(false);
  const steer = (act) => call("POST", `jobs/${job.seq}`, { act });
  const stopped = ["paused", "lapsed"].includes(job.state);
  const granted = Date.parse(job.grants_end_at) > Date.now();
  return html`<${Section} title=${nameOf(job)} aside=${html`<${State} state=${job.state} />`}>
    <p class="typed" dir="auto">${job.text}</p>
    <dl class="facts">
      <dt>${tell("job.when")}</dt><dd>${job.schedule}</dd>
      ${job.next_at && html`<dt>${tell("job.next")}</dt><dd><${When} at=${job.next_at} /></dd>`}
      ${job.to && html`<dt>${tell("job.to")}</dt><dd>${knows(`origin.${job.to}`) ? tell(`origin.${job.to}`) : job.to}</dd>`}
      ${job.kind !== "reminder" && html`<dt>${tell("job.contract")}</dt><dd>${job.scope}</dd>`}
      ${
        job.grants.length > 0 &&
        html`<dt>${tell("job.may")}</dt>
        <dd>
          ${job.grants.map((text) => html`<p><${Exact} text=${text} /></p>`)}
          <small>${granted ? tell("work.until", { at: moment(job.grants_end_at) }) : tell("job.grants_ended")}</small>
        </dd>`
      }
    </dl>
    ${job.failures > 0 && html`<p class="wrong">${tell("job.failures", { count: job.failures })}</p>`}
    <${Problem} error=${error} />
    <footer>
      <button type="button" class="danger" onClick=${() => end(true)}>${tell("job.end")}…</button>
      <button type="button" onClick=${act(() => steer(stopped ? "resume" : "pause"))}>${tell(stopped ? (job.grants.length ? "job.renew" : "job.resume") : "job.pause")}</button>
      <button type="button" disabled=${job.state !== "active"} onClick=${act(() => steer("run").then(() => notify(tell("job.due", job))))}>${tell("job.run")}</button>
    </footer>
    ${
      ending &&
      html`<${Confirm} title=${nameOf(job)} yes=${tell("job.end")} work=${() => steer("cancel")} onClose=${() => end(false)}>
        <blockquote dir="auto">${gist(job.text)}</blockquote><p>${tell("job.end_how")}</p>
      <//>`
    }
  <//>`;
}

function JobForm({ onClose }) {
  const channels = useLine().status.channels.filter((each) => each.paired);
  const [[kind, setKind], [chosen, choose]] = [useState("reminder"), useState("at")];
  const { act, busy, error } = useAction();
  const way = WAYS[kind].includes(chosen) ? chosen : "at";
  const save = act(async ({ target }) => {
    const { text, when, to = "", wants = "" } = Object.fromEntries(new FormData(target));
    await call("POST", "jobs", { kind, text, [way]: when.trim(), to, grants: linesOf(wants) });
    onClose();
  });
  return html`<${Dialog} title=${tell("job.add")} onClose=${onClose}>
    <form class="fields" onSubmit=${save}>
      <fieldset>
        <legend class="unseen">${tell("job.kind")}</legend>
        ${Object.keys(WAYS).map(
          (name) => html`<label class="tick"><input type="radio" name="kind" checked=${name === kind} onChange=${() => setKind(name)} />
            <span><b>${tell(`job.${name}`)}</b> ${tell(`job.${name}_how`)}</span>
          </label>`,
        )}
      </fieldset>
      <label>${tell("job.text")}<textarea name="text" rows="2" required maxlength="4000" autofocus dir="auto" /></label>
      <label>${tell("job.when")}<select value=${way} onChange=${({ target }) => choose(target.value)}>
        ${WAYS[kind].map((name) => html`<option value=${name}>${tell(`job.${name}`)}</option>`)}
      </select></label>
      <label key=${way}>${tell(`job.${way}_how`)}<input name="when" required=${kind !== "goal"} autocomplete="off" autocapitalize="off" /></label>
      ${
        channels.length > 0 &&
        html`<label>${tell("job.to")}<select name="to">
          <option value="">${tell("job.to_any")}</option>${channels.map(({ name }) => html`<option value=${name}>${tell(`origin.${name}`)}</option>`)}
        </select></label>`
      }
      ${kind !== "reminder" && html`<label>${tell("job.wants")}<textarea name="wants" rows="2" autocapitalize="off" spellcheck=${false} /></label>`}
      <${Problem} error=${error} />
      <footer><button class="primary" disabled=${busy}>${tell("memory.add")}</button></footer>
    </form>
  <//>`;
}
