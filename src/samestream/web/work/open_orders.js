// The open orders, as cards. One that is answered here keeps its place, and shows what came of it.
import { useGet } from "../connection/connection.js";
import { html, useState } from "../components/html.js";
import { isOpen, Order } from "./order_card.js";
import { Output } from "./order_output.js";

/** `orders` are those still open, once they are known. */
export function useAnswerable(wanted = () => true) {
  const orders = useGet("orders").value?.filter(wanted);
  const [answered, keep] = useState([]);
  const all = new Map([...answered, ...(orders ?? [])].map((each) => [each.seq, each]));
  const cards = [...all.values()]
    .sort((a, b) => a.seq - b.seq)
    .map(
      (order) =>
        html`<${Followed} key=${order.seq} known=${order} listed=${orders?.includes(order)} onAnswer=${() => keep((old) => [...old, order])} />`,
    );
  return { orders, cards };
}

function Followed({ known, listed, onAnswer }) {
  const { value: order = known, error } = useGet(!listed && `orders/${known.seq}`);
  const result = !isOpen(order) && order.action !== "code" && html`<${Output} order=${order} />`;
  return !error && html`<${Order} order=${order} onAnswer=${onAnswer}>${result}<//>`;
}
