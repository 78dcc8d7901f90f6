// Orders, jobs, coding tasks, grants and receipts.
import { useGet, useLine } from "../connection/connection.js";
import { Exact, gist } from "../components/verbatim_text.js";
import { html } from "../components/html.js";
import { Count, Empty, link, Problem, When } from "../components/elements.js";
import { tell } from "../i18n/phrases.js";
import { useAnswerable } from "../work/open_orders.js";
import { Grants } from "../work/grants.js";
import { Jobs } from "../work/jobs.js";
import { Order, State, useTask } from "../work/order_card.js";
import { Output, useWatching } from "../work/order_output.js";

const TABS = {
  orders: Orders,
  jobs: Jobs,
  tasks: () => html`<${Listed} which="tasks" tab="tasks" empty="task.empty" />`,
  grants: Grants,
  receipts: () => html`<${Listed} which="ended" tab="receipts" empty="receipt.empty" />`,
};

export function Work({ query }) {
  const { status } = useLine();
  const tab = Object.hasOwn(TABS, query.tab) ? query.tab : query.order ? null : "orders";
  return html`<div class="sheet work" key="${tab} ${query.order}"><div>
    <nav class="tabs" aria-label=${tell("work.tabs")}>
      ${Object.keys(TABS).map(
        (name) => html`<a href=${link("work", { tab: name })} aria-current=${name === tab ? "true" : undefined}>
          ${tell(`work.${name}`)} ${name === "orders" && html`<${Count} count=${status.orders} />`}
        </a>`,
      )}
    </nav>
    ${query.order ? html`<${One} seq=${query.order} />` : html`<${TABS[tab]} />`}
  </div></div>`;
}

function Orders() {
  const { orders, cards } = useAnswerable();
  return orders && (cards.length ? cards : html`<${Empty} code="order.empty" />`);
}

function Listed({ which, tab, empty }) {
  const { value: orders } = useGet("orders", { which });
  if (!orders) return null;
  if (!orders.length) return html`<${Empty} code=${empty} />`;
  return html`<ul class="card deeds">
    ${orders.map(
      (order) => html`<li key=${order.seq}><a href=${link("work", { tab, order: order.seq })}>
        <${Exact} text=${gist(order.action === "code" ? `${order.arguments.repo}: ${order.arguments.task}` : order.shown)} />
        <${State} state=${order.state} />
        <small>#${order.seq} · <${When} at=${order.at} /> · ${order.asker}${order.undoable && ` · ${tell("undo.possible")}`}</small>
      </a></li>`,
    )}
  </ul>`;
}

function One({ seq }) {
  const { value: order, error, refresh } = useGet(`orders/${encodeURIComponent(seq)}`);
  const { value: open = [] } = useGet(order?.action === "code" && "orders");
  useWatching(order, refresh);
  if (!order) return html`<${Problem} error=${error} />`;
  return html`
    <${Order} order=${order} alone><${Output} order=${order} /><//>
    ${open.map((each) => html`<${OfTask} key=${each.seq} order=${each} task=${order.seq} />`)}
  `;
}

const OfTask = ({ order, task }) => useTask(order) === task && html`<${Order} order=${order} task=${null} />`;
