// Small elements that many pages use.
import { formatDateTime } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";
import { html, useId } from "./html.js";
import { Icon } from "./icons.js";

/** A button that shows only an icon. Further properties go to the button, and may replace its type and class. */
export function IconButton({ icon, label, ...properties }) {
  return html`<button type="button" class="plain" aria-label=${label} title=${label} ...${properties}>
    <${Icon} name=${icon} />
  </button>`;
}

/** A date with its time of day. */
export function DateTime({ at }) {
  return html`<time datetime=${at}>${formatDateTime(at)}</time>`;
}

/** A badge that counts the things that wait for the owner. It is not drawn if there are none. */
export function CountBadge({ count }) {
  return count > 0 ? html`<b class="count">${count}</b>` : null;
}

/** Turns what stands between backticks into code elements, because that is how phrases mark commands. */
export function withInlineCode(text) {
  // The pattern has one group, so every second part is what stood between backticks.
  const parts = text.split(/`([^`]+)`/);
  return parts.map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));
}

/** What went wrong, given as an Error or as text. It is not drawn if there is no error. */
export function ErrorMessage({ error }) {
  if (!error) {
    return null;
  }
  return html`<p class="problem" role="alert">${withInlineCode(String(error.message ?? error))}</p>`;
}

/** What an empty page shows: the phrase `code`, and the phrase `code` + "_how", which says how to fill the page. */
export function EmptyState({ code }) {
  return html`<div class="empty">
    <strong>${tell(code)}</strong>
    <p>${tell(`${code}_how`)}</p>
  </div>`;
}

/** A card with a heading. `aside` is drawn beside the heading. */
export function Section({ title, aside, children }) {
  const headingId = useId();
  return html`<section class="card" aria-labelledby=${headingId}>
    <header><h2 id=${headingId}>${title}</h2>${aside}</header>
    ${children}
  </section>`;
}

/** A term and its value, for a `<dl>`. */
export function Fact({ name, children }) {
  return html`<dt>${name}</dt><dd>${children}</dd>`;
}

/** The change to a note, in which each line is either added or removed. */
export function Diff({ text }) {
  if (!text) {
    return null;
  }
  const drawLine = (line) => (line.startsWith("+") ? html`<ins>${line}</ins>` : html`<del>${line}</del>`);
  return html`<div class="diff">${text.split("\n").map(drawLine)}</div>`;
}
