// The rules for orders, and the small elements that stand for one. An order is an `OrderInfo` of the API.
import { html } from "../components/html.js";
import { previewOf, VerbatimText } from "../components/invisible_characters.js";
import { pageUrl } from "../components/page_links.js";
import { useGet } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";

const OPEN_STATES = ["waiting", "approved", "running"];
/** A coding task raises orders for these actions. */
const TASK_ACTIONS = ["permit", "merge"];

/** The state of an order or a job borrows the colour of one of the bench's standings. Any other state is grey. */
const COLOUR_BY_STATE = {
  waiting: "queued",
  lapsed: "queued",
  unknown: "queued",
  approved: "asleep",
  running: "asleep",
  active: "seen",
  done: "seen",
  failed: "erased",
};

/** Returns whether an order has not yet ended. */
export function isOpen(order) {
  return OPEN_STATES.includes(order.state);
}

/** Returns whether an order gives a task to a coding agent. */
export function isCodingTask(order) {
  return order.action === "code";
}

/** Returns whether an order has the agent itself do long work. */
export function isBackgroundTask(order) {
  return order.action === "task:start";
}

/** Returns whether an order takes back what was said, as the owner has asked in plain words. It shows its plan. */
export function isRetraction(order) {
  return order.action === "memory:take_back";
}

/** Returns the seq of the coding task that raised an order. It is null if none did, and until that is known. */
export function useRaisingTaskSeq(order) {
  const path = TASK_ACTIONS.includes(order.action) ? "history" : null;
  const { value: page } = useGet(path, { after: order.seq - 1, also: order.seq, limit: 1 });
  // An order that a task has raised cites that task and nothing else.
  const cites = page?.rows[0]?.cites;
  return cites?.length === 1 ? cites[0] : null;
}

/** A badge with the state of an order or a job. */
export function StateBadge({ state }) {
  return html`<span class="standing ${COLOUR_BY_STATE[state] ?? ""}">${tell(`state.${state}`)}</span>`;
}

/** An order on one line, drawn from its row of the history. */
export function OrderLine({ row }) {
  const link = html`<a href=${pageUrl("work", { order: row.seq })}>${tell("order.name", row)}</a>`;
  return html`<span class="ordered">
    ${link} <${StateBadge} state=${row.state} /> <${VerbatimText} text=${previewOf(row.text)} />
  </span>`;
}
