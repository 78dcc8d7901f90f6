// The Work page, with its tabs for orders, jobs, long work, grants and receipts.
import { CountBadge, DateTime, EmptyState, ErrorMessage } from "../components/elements.js";
import { html, useEffect } from "../components/html.js";
import { previewOf, VerbatimText } from "../components/invisible_characters.js";
import { NavLink, pageUrl } from "../components/page_links.js";
import { useGet } from "../connection/api.js";
import { useConnection } from "../connection/connection.js";
import { tell } from "../i18n/phrases.js";
import { NewTaskButton, TaskCard } from "../work/background_tasks.js";
import { Grants } from "../work/grants.js";
import { Jobs } from "../work/jobs.js";
import { useOpenOrders } from "../work/open_orders.js";
import { OrderCard } from "../work/order_card.js";
import { OrderOutput } from "../work/order_output.js";
import { isBackgroundTask, isCodingTask, StateBadge, useRaisingTaskSeq } from "../work/order_states.js";

const TABS = { orders: OpenOrders, jobs: Jobs, tasks: LongWork, grants: Grants, receipts: Receipts };
const POLL_MS = 1000;

/** The page shows the tab `query.tab`, or below the tabs the one order `query.order`. */
export function WorkPage({ query }) {
  const { status } = useConnection();
  const tab = currentTab(query);

  const drawTabLink = (name) =>
    html`<${NavLink} href=${pageUrl("work", { tab: name })} isCurrent=${name === tab}>
      ${tell(`work.${name}`)} ${name === "orders" && html`<${CountBadge} count=${status.orders} />`}
    <//>`;

  // The key makes each tab and each order begin at its top, with nothing left over from the one before.
  return html`<div class="sheet work" key="${tab} ${query.order}">
    <div>
      <nav class="tabs" aria-label=${tell("work.tabs")}>${Object.keys(TABS).map(drawTabLink)}</nav>
      ${query.order ? html`<${SingleOrder} seq=${query.order} />` : html`<${TABS[tab]} />`}
    </div>
  </div>`;
}

/** Returns the tab to mark. An order that was reached from another page is under none. */
function currentTab(query) {
  if (Object.hasOwn(TABS, query.tab)) {
    return query.tab;
  }
  return query.order ? null : "orders";
}

function OpenOrders() {
  const { orders, cards } = useOpenOrders();
  if (!orders) {
    return null;
  }
  return cards.length > 0 ? cards : html`<${EmptyState} code="order.empty" />`;
}

/** A card for each background task that is running, and below those a list of all other tasks. */
function LongWork() {
  const { value: tasks, refresh } = useGet("orders", { which: "tasks" });
  const running = tasks?.filter((task) => task.progress) ?? [];
  usePolling(
    tasks?.some((task) => isBackgroundTask(task) && task.state === "running"),
    refresh,
  );
  if (!tasks) {
    return null;
  }
  const others = tasks.filter((task) => !task.progress);
  return html`
    <${NewTaskButton} />
    ${running.map((task) => html`<${TaskCard} key=${task.seq} task=${task} />`)}
    ${others.length > 0 && html`<${OrderList} orders=${others} tab="tasks" />`}
    ${tasks.length === 0 && html`<${EmptyState} code="task.empty" />`}
  `;
}

function Receipts() {
  const { value: orders } = useGet("orders", { which: "ended" });
  if (!orders) {
    return null;
  }
  if (orders.length === 0) {
    return html`<${EmptyState} code="receipt.empty" />`;
  }
  return html`<${OrderList} orders=${orders} tab="receipts" />`;
}

function OrderList({ orders, tab }) {
  return html`<ul class="card deeds">
    ${orders.map((order) => html`<${OrderListItem} key=${order.seq} order=${order} tab=${tab} />`)}
  </ul>`;
}

function OrderListItem({ order, tab }) {
  const title = isCodingTask(order) ? `${order.arguments.repo}: ${order.arguments.task}` : order.shown;
  const undoHint = order.undoable ? ` · ${tell("undo.possible")}` : "";
  return html`<li>
    <a href=${pageUrl("work", { tab, order: order.seq })}>
      <${VerbatimText} text=${previewOf(title)} />
      <${StateBadge} state=${order.state} />
      <small>#${order.seq} · <${DateTime} at=${order.at} /> · ${order.asker}${undoHint}</small>
    </a>
  </li>`;
}

/** One order with its output. Below a coding task come the open orders that it has raised. */
function SingleOrder({ seq }) {
  const { value: order, error, refresh } = useGet(`orders/${encodeURIComponent(seq)}`);
  const { value: openOrders = [] } = useGet(order && isCodingTask(order) ? "orders" : null);
  usePolling(order?.state === "running", refresh);
  if (!order) {
    return html`<${ErrorMessage} error=${error} />`;
  }
  if (order.progress) {
    return html`<${TaskCard} task=${order} isOnOwnPage><${OrderOutput} order=${order} /><//>`;
  }
  return html`
    <${OrderCard} order=${order} isOnOwnPage><${OrderOutput} order=${order} /><//>
    ${openOrders.map((open) => html`<${CardIfRaisedBy} key=${open.seq} order=${open} taskSeq=${order.seq} />`)}
  `;
}

/** The progress of an order that runs is not on the ledger, so no change tells of it and the page must poll. */
function usePolling(isRunning, refresh) {
  useEffect(() => {
    if (!isRunning) {
      return;
    }
    const timer = setInterval(() => {
      if (!document.hidden) {
        refresh();
      }
    }, POLL_MS);
    return () => clearInterval(timer);
  }, [isRunning]);
}

function CardIfRaisedBy({ order, taskSeq }) {
  const raisingTaskSeq = useRaisingTaskSeq(order);
  return raisingTaskSeq === taskSeq ? html`<${OrderCard} order=${order} isBelowItsTask />` : null;
}
