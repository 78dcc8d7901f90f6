// The Work page, with its tabs for orders, jobs, coding tasks, grants and receipts.
import { CountBadge, DateTime, EmptyState, ErrorMessage } from "../components/elements.js";
import { html, useEffect } from "../components/html.js";
import { previewOf, VerbatimText } from "../components/invisible_characters.js";
import { NavLink, pageUrl } from "../components/page_links.js";
import { useGet } from "../connection/api.js";
import { useConnection } from "../connection/connection.js";
import { tell } from "../i18n/phrases.js";
import { Grants } from "../work/grants.js";
import { Jobs } from "../work/jobs.js";
import { useOpenOrders } from "../work/open_orders.js";
import { OrderCard } from "../work/order_card.js";
import { OrderOutput } from "../work/order_output.js";
import { isCodingTask, StateBadge, useRaisingTaskSeq } from "../work/order_states.js";

const TABS = { orders: OpenOrders, jobs: Jobs, tasks: CodingTasks, grants: Grants, receipts: Receipts };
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

function CodingTasks() {
  return html`<${OrderList} which="tasks" tab="tasks"><${EmptyState} code="task.empty" /><//>`;
}

function Receipts() {
  return html`<${OrderList} which="ended" tab="receipts"><${EmptyState} code="receipt.empty" /><//>`;
}

/** Lists the orders that the API gives for `which`. If there are none, its children are shown instead. */
function OrderList({ which, tab, children }) {
  const { value: orders } = useGet("orders", { which });
  if (!orders) {
    return null;
  }
  if (orders.length === 0) {
    return children;
  }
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
