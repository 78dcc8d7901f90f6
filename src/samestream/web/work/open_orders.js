// The open orders, as cards. One that is answered on this page keeps its place, and shows what came of it.
import { html, useState } from "../components/html.js";
import { useGet } from "../connection/api.js";
import { OrderCard } from "./order_card.js";
import { OrderOutput } from "./order_output.js";
import { isCodingTask, isOpen } from "./order_states.js";

/**
 * Returns `{ orders, cards }` for the orders that `isWanted` accepts. `orders` are those that are still open, and is
 * undefined until they have been fetched. `cards` also has those that were answered here, oldest first.
 */
export function useOpenOrders(isWanted = () => true) {
  const { value: allOpenOrders } = useGet("orders");
  const orders = allOpenOrders?.filter(isWanted);
  const [answeredOrders, setAnsweredOrders] = useState([]);

  // An order that is in both lists is taken from the open ones, where it is newer.
  const orderBySeq = new Map();
  for (const order of [...answeredOrders, ...(orders ?? [])]) {
    orderBySeq.set(order.seq, order);
  }
  const shownOrders = [...orderBySeq.values()].sort((left, right) => left.seq - right.seq);

  const drawCard = (order) =>
    html`<${FollowedOrder}
      key=${order.seq}
      lastKnown=${order}
      isListed=${orders?.includes(order)}
      onAnswer=${() => setAnsweredOrders((answered) => [...answered, order])}
    />`;
  return { orders, cards: shownOrders.map(drawCard) };
}

/** A card that fetches its own order once the list of open orders no longer has it. */
function FollowedOrder({ lastKnown, isListed, onAnswer }) {
  const { value: order = lastKnown, error } = useGet(isListed ? null : `orders/${lastKnown.seq}`);
  if (error) {
    return null; // The order is no longer there, as after an erase.
  }
  // A coding task's output is long, and has a page of its own.
  const showsOutput = !isOpen(order) && !isCodingTask(order);
  return html`<${OrderCard} order=${order} onAnswer=${onAnswer}>
    ${showsOutput && html`<${OrderOutput} order=${order} />`}
  <//>`;
}
