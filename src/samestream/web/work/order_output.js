// What an order has put out: a command's text, or a coding task's progress, check and diff.
import { html, useLayoutEffect, useRef } from "../components/html.js";
import { VerbatimText } from "../components/invisible_characters.js";
import { tell } from "../i18n/phrases.js";
import { isCodingTask, isOpen } from "./order_states.js";

/** Within this distance of the bottom, the reader counts as being at the end. */
const END_MARGIN_PX = 20;
const TAB_AS_SPACES = "    ";

/** The output of an order, if it has any. */
export function OrderOutput({ order }) {
  const { output } = order;
  if (!output) {
    return null;
  }
  if (isOpen(order)) {
    return html`<${OutputText} title=${tell("task.so_far")} text=${output} followsEnd />`;
  }
  if (!isCodingTask(order)) {
    return html`<${OutputText} title=${tell("order.output")} text=${output} />`;
  }
  const { verdict, report, patch } = splitTaskOutput(output);
  return html`
    <p class="verdict">${verdict}</p>
    ${(report || patch) && html`<${OutputText} title=${tell("order.output")} text=${report} />`}
    ${patch && html`<h3>${tell("task.diff")}</h3><${Patch} text=${patch} />`}
  `;
}

/** The output of a coding task is a line with its verdict, then a report, and then a diff if it changed anything. */
function splitTaskOutput(output) {
  const [, verdict, rest] = output.match(/^(.*)\n*([^]*)/);
  const patchStart = rest.search(/^diff --git /m);
  if (patchStart < 0) {
    return { verdict, report: rest, patch: "" };
  }
  return { verdict, report: rest.slice(0, patchStart).trimEnd(), patch: rest.slice(patchStart) };
}

/** A box of text. With `followsEnd` it keeps its end in view as it grows, unless the reader has scrolled away. */
function OutputText({ title, text, followsEnd }) {
  const boxRef = useRef();
  const isAtEnd = useRef(true);

  useLayoutEffect(() => {
    if (followsEnd && isAtEnd.current) {
      boxRef.current.scrollTop = boxRef.current.scrollHeight;
    }
  }, [text]);

  function onScroll(event) {
    const box = event.target;
    isAtEnd.current = box.scrollHeight - box.scrollTop - box.clientHeight < END_MARGIN_PX;
  }

  return html`
    <h3>${title}</h3>
    <pre class="output" tabindex="0" ref=${boxRef} onScroll=${onScroll}>${text}</pre>
  `;
}

/** A diff in git's format. */
function Patch({ text }) {
  const drawnLines = [];
  // A file's header runs up to its first hunk. Its "---" and "+++" lines must not be drawn as changes.
  let isInFileHeader = false;
  for (const line of text.split("\n")) {
    if (line.startsWith("diff --git ")) {
      isInFileHeader = true;
    } else if (line.startsWith("@@")) {
      isInFileHeader = false;
    }
    drawnLines.push(drawPatchLine(line, isInFileHeader));
  }
  return html`<div class="diff patch">${drawnLines}</div>`;
}

function drawPatchLine(line, isInFileHeader) {
  // A tab would be marked as an invisible character, and an empty line would have no height.
  const content = html`<${VerbatimText} text=${line.replaceAll("\t", TAB_AS_SPACES) || " "} />`;
  if (isInFileHeader && line.startsWith("d")) {
    return html`<span class="file">${content}</span>`; // It is "diff --git", or else "deleted file".
  }
  if (isInFileHeader || line.startsWith("@@")) {
    return html`<span class="place">${content}</span>`;
  }
  if (line.startsWith("+")) {
    return html`<ins>${content}</ins>`;
  }
  if (line.startsWith("-")) {
    return html`<del>${content}</del>`;
  }
  return html`<span>${content}</span>`;
}
