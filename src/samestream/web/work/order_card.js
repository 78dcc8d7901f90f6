// One order, from the question to the receipt.
import { call, useGet } from "../connection/connection.js";
import { Exact, gist, hides } from "../components/verbatim_text.js";
import { html, useRef, useState } from "../components/html.js";
import { Confirm, Dialog, link, notify, Problem, useAction, When } from "../components/elements.js";
import { span, tell } from "../i18n/phrases.js";

const TONES = {
  waiting: "queued",
  lapsed: "queued",
  unknown: "queued",
  approved: "asleep",
  running: "asleep",
  active: "seen",
  done: "seen",
  failed: "erased",
};
const HOURS = [0.25, 1, 8, 24, 7 * 24, 30 * 24, 90 * 24];

export const isOpen = (order) => ["waiting", "approved", "running"].includes(order.state);
export const State = ({ state }) => html`<span class="standing ${TONES[state] ?? ""}">${tell(`state.${state}`)}</span>`;

export const Duration = () =>
  html`<label>${tell("grant.duration")}<select name="duration">
    ${HOURS.map((n) => html`<option value="${n}h" defaultSelected=${n === 1}>${span(n * 3600)}</option>`)}
  </select></label>`;

/** For a row of the history. */
export const OrderLine = ({ row }) =>
  html`<span class="ordered">
    <a href=${link("work", { order: row.seq })}>${tell("order.name", row)}</a> <${State} state=${row.state} /> <${Exact} text=${gist(row.text)} />
  </span>`;

/** The coding task that raised it. Such an order cites nothing else. */
export function useTask({ seq, action }) {
  const { value } = useGet(["permit", "merge"].includes(action) && "history", { after: seq - 1, also: seq, limit: 1 });
  const cites = value?.rows[0]?.cites;
  return cites?.length === 1 ? cites[0] : null;
}

/** All of the action is shown, and comes before the buttons. `alone` is for its own page. */
export function Order({ order, alone, task, onAnswer, children }) {
  const { seq, state } = order;
  const { act, busy, error } = useAction();
  const [[dialog, open], card, raiser] = [useState(null), useRef(), useTask(order)];
  const [waits, name] = [state === "waiting", tell("order.name", order)];
  const answer = (answer, duration) => {
    onAnswer?.();
    return call("POST", `orders/${seq}`, { act: answer, duration });
  };
  const press = (how) =>
    act(({ detail }) => {
      if (detail > 1) return; // the second half of a double click, by when another order may be under the pointer
      (card.current.closest("[data-seq]") ?? card.current).focus({ preventScroll: true });
      return answer(how);
    });
  const undo = async () => {
    const undoing = await call("POST", `orders/${seq}`, { act: "undo" });
    if (undoing.state !== "done") throw new Error(undoing.output || tell(`state.${undoing.state}`));
    notify(undoing.output);
  };
  return html`<div class="card order ${state}" role="group" aria-label=${name} data-order=${seq} tabindex="-1" ref=${card}>
    <header><h2>${alone ? name : html`<a href=${link("work", { order: seq })}>${name}</a>`}</h2><${State} state=${state} /></header>
    <p class="deed"><${Exact} text=${order.shown} /></p>
    <${Facts} order=${order} />
    ${children}
    <${Problem} error=${error} />
    <footer>
      ${raiser && task !== null ? html`<a href=${link("work", { tab: "tasks", order: raiser })}>${tell("order.task")}</a>` : alone && html`<a href=${link("stream", { seq })}>${tell("order.in_stream")}</a>`}
      ${waits && html`<button type="button" class="danger" disabled=${busy} onClick=${press("deny")}>${tell("order.deny")}</button>`}
      ${waits && order.lendable && html`<button type="button" disabled=${busy} onClick=${() => open("lend")}>${tell("order.lend")}…</button>`}
      ${waits && html`<button type="button" class="primary" disabled=${busy} onClick=${press("approve")}>${tell("order.once")}</button>`}
      ${!waits && isOpen(order) && html`<button type="button" class="danger" disabled=${busy} onClick=${press("cancel")}>${tell("order.stop")}</button>`}
      ${order.undoable && html`<button type="button" onClick=${() => open("undo")}>${tell("order.undo")}…</button>`}
    </footer>
    ${dialog === "lend" && waits && html`<${Lending} order=${order} answer=${answer} onClose=${() => open(null)} />`}
    ${
      dialog === "undo" &&
      html`<${Confirm} title=${name} yes=${tell("order.undo")} work=${undo} onClose=${() => open(null)}>
        <p class="deed"><${Exact} text=${gist(order.shown)} /></p><p>${tell("order.undo_how")}</p>
      <//>`
    }
  </div>`;
}

function Facts({ order }) {
  const given = Object.entries(order.arguments).map(([name, value]) => [
    name,
    typeof value === "string" && value && value === value.trim() ? value : JSON.stringify(value),
  ]);
  const hidden = [order.shown, ...given.flat()].some(hides);
  return html`
    ${hidden && html`<p class="warning">${tell("order.hidden")}</p>`}
    <dl class="facts">
      <dt>${tell("order.asker")}</dt><dd>${order.asker}</dd>
      <dt>${tell("order.raised")}</dt><dd><${When} at=${order.at} /></dd>
      ${order.state === "waiting" && html`<dt>${tell("order.expires")}</dt><dd><${When} at=${order.expires_at} /></dd>`}
      ${order.allowed_by && html`<dt>${tell("order.allowed")}</dt><dd><a href=${link("stream", { seq: order.allowed_by })}>${tell("order.grant", { seq: order.allowed_by })}</a></dd>`}
      ${
        given.length > 0 &&
        html`<dt>${tell("order.arguments")}</dt>
        <dd><dl class="arguments">${given.map(([name, text]) => html`<dt><${Exact} text=${name} /></dt><dd><${Exact} text=${text} /></dd>`)}</dl></dd>`
      }
    </dl>
  `;
}

function Lending({ order, answer, onClose }) {
  const { act, busy, error } = useAction();
  return html`<${Dialog} title=${tell("order.name", order)} onClose=${onClose}>
    <form class="fields" onSubmit=${act(({ target: form }) => answer("approve", form.duration.value).then(onClose))}>
      <p>${tell("order.lend_how", order)}</p>
      <p class="deed"><${Exact} text=${order.lendable} /></p>
      <p class="quiet">${tell("grant.open")}</p>
      <${Duration} />
      <${Problem} error=${error} />
      <footer><button class="primary" disabled=${busy}>${tell("order.lend_now")}</button></footer>
    </form>
  <//>`;
}
