// What an action has put out: a command's text, or a coding task's progress, check and diff.
import { Exact } from "../components/verbatim_text.js";
import { html, useEffect, useLayoutEffect, useRef } from "../components/html.js";
import { tell } from "../i18n/phrases.js";
import { isOpen } from "./order_card.js";

const LOOK = 1000; // milliseconds

/** A task's progress is not on the ledger, so no change tells of it. */
export function useWatching(order, refresh) {
  const running = order?.state === "running";
  useEffect(() => {
    const timer = running && setInterval(() => document.hidden || refresh(), LOOK);
    return () => clearInterval(timer);
  }, [running]);
}

export function Output({ order }) {
  const { output, action } = order;
  if (!output) return null;
  if (isOpen(order)) return html`<${Text} title=${tell("task.so_far")} text=${output} follow />`;
  if (action !== "code") return html`<${Text} title=${tell("order.output")} text=${output} />`;
  const [, verdict, report] = output.match(/^(.*)\n*([^]*)/);
  const at = report.search(/^diff --git /m);
  return html`
    <p class="verdict">${verdict}</p>
    ${report && html`<${Text} title=${tell("order.output")} text=${at < 0 ? report : report.slice(0, at).trimEnd()} />`}
    ${at >= 0 && html`<h3>${tell("task.diff")}</h3><${Patch} text=${report.slice(at)} />`}
  `;
}

/** With `follow`, it keeps to its end unless the reader has scrolled away. */
function Text({ title, text, follow }) {
  const [box, atEnd] = [useRef(), useRef(true)];
  useLayoutEffect(() => void (follow && atEnd.current && (box.current.scrollTop = box.current.scrollHeight)), [text]);
  const scrolled = ({ target }) => (atEnd.current = target.scrollHeight - target.scrollTop - target.clientHeight < 20);
  return html`<h3>${title}</h3><pre class="output" tabindex="0" ref=${box} onScroll=${scrolled}>${text}</pre>`;
}

function Patch({ text }) {
  let heading = false;
  const draw = (line) => {
    heading = line.startsWith("diff --git ") || (heading && !line.startsWith("@@"));
    const shown = html`<${Exact} text=${line.replaceAll("\t", "    ") || " "} />`;
    if (heading || line.startsWith("@@")) return html`<span class=${line[0] === "d" ? "file" : "place"}>${shown}</span>`;
    return html`<${{ "+": "ins", "-": "del" }[line[0]] ?? "span"}>${shown}<//>`;
  };
  return html`<div class="diff patch">${text.split("\n").map(draw)}</div>`;
}
