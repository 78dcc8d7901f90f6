// The Nodes page's section on moves, recoveries and new keys, with the orders that ask for such things.
import { DateTime, ErrorMessage, Section, withInlineCode } from "../components/elements.js";
import { html, useEffect, useRef, useState } from "../components/html.js";
import { useOperation } from "../components/operation.js";
import { pageUrl } from "../components/page_links.js";
import { call } from "../connection/api.js";
import { joinFacts } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";
import { useOpenOrders } from "../work/open_orders.js";

/** The actions that decide over the persona itself have names that begin with this. */
const ACTION_PREFIX = "persona:";
/** The text of these events names the other node, and then the generation. */
const MOVE_KINDS = ["freeze", "handover"];

/** The past events, the buttons that raise an order to archive or to replace the key, and the open orders. */
export function Moves({ custody }) {
  const { events } = custody;
  const { handlerFor, error } = useOperation();
  const { orders, cards } = useOpenOrders((order) => order.action.startsWith(ACTION_PREFIX));
  const [seqToFocus, setSeqToFocus] = useState(null);
  const cardsRef = useRef();

  /** Raises an order, unless one like it is already open, and leads the owner to its card. */
  async function askFor(action) {
    const openOrder = orders?.find((open) => open.action === ACTION_PREFIX + action);
    const order = openOrder ?? (await call("POST", "nodes/orders", { action }));
    setSeqToFocus(order.seq);
  }

  // A new order's card comes only with the next change, so it is looked for after every render.
  useEffect(() => {
    const card = seqToFocus && cardsRef.current.querySelector(`[data-order="${seqToFocus}"]`);
    if (card) {
      card.focus();
      card.scrollIntoView({ block: "nearest" });
      setSeqToFocus(null);
    }
  });

  const askToArchive = handlerFor(() => askFor("archive"));
  const askForNewKey = handlerFor(() => askFor("rotate_key"));
  const controls = html`
    <p class=${events.length > 0 ? "quiet" : ""}>${withInlineCode(tell("passage.how"))}</p>
    <p class="quiet">${withInlineCode(tell("passage.orders"))}</p>
    <${ErrorMessage} error=${error} />
    <footer>
      <button type="button" class="danger" onClick=${askToArchive}>${tell("passage.ask_archive")}…</button>
      <button type="button" onClick=${askForNewKey}>${tell("passage.ask_key")}…</button>
    </footer>
  `;

  const isPrimary = custody.role === "primary";
  return html`
    <${Section} title=${tell("passage.title")}>
      <ul class="list">${events.map(drawEvent)}</ul>
      ${isPrimary && controls}
      ${!isPrimary && events.length === 0 && html`<p class="quiet">${tell("passage.none")}</p>`}
    <//>
    <div class="orders" ref=${cardsRef}>${cards}</div>
  `;
}

function drawEvent(event) {
  const otherNode = MOVE_KINDS.includes(event.kind) ? event.text.replace(/, generation \d+$/, "") : null;
  return html`<li key=${event.seq}>
    <a href=${pageUrl("stream", { seq: event.seq })}>${tell(`passage.${event.kind}`)}</a>
    <span class="quiet">${joinFacts([otherNode, tell("passage.generation", event)])}</span>
    <small><${DateTime} at=${event.at} /></small>
  </li>`;
}
