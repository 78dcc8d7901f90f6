// Links between the pages. A page's address is all in the fragment, such as `#/stream?seq=12`.
import { html } from "./html.js";

/** Returns the address of a page. Empty values are left out of the query. */
export function pageUrl(page, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  const parameters = new URLSearchParams(given);
  return parameters.size ? `#/${page}?${parameters}` : `#/${page}`;
}

/** Shows a page, as following a link to it would. */
export function goToPage(page, query) {
  location.hash = pageUrl(page, query);
}

/** One of several links, such as tabs. It is marked while it leads to what is shown. */
export function NavLink({ href, isCurrent, children }) {
  return html`<a href=${href} aria-current=${isCurrent ? "true" : undefined}>${children}</a>`;
}

/** An entry's number, which leads to its place in the stream. */
export function EntryLink({ seq }) {
  return html`<a href=${pageUrl("stream", { seq })}>#${seq}</a>`;
}

/** The links to several entries, each followed by a space. */
export function EntryLinks({ seqs }) {
  return seqs.map((seq) => html`<${EntryLink} seq=${seq} /> `);
}
