// Lists of files that may be very long. The resident sends only their start, and a button asks for more.
import { html, useRef, useState } from "../components/html.js";
import { useGet } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";

const FIRST_LIMIT = 100;
/** The resident lists no more than this. Search finds the rest. */
const MAX_LIMIT = 5000;

/**
 * Fetches a `FileList`, and returns `{ items, more, error, showMore }`. `items` is undefined until the first answer.
 * The last answer stays while a longer or another list is fetched, so that the reader keeps their place.
 */
export function useFileList(route, query = {}) {
  const [limit, setLimit] = useState(FIRST_LIMIT);
  const { value, error } = useGet(route, { ...query, limit });
  const lastList = useRef({ more: 0 });
  lastList.current = value ?? lastList.current;

  const showMore = limit < MAX_LIMIT ? () => setLimit(Math.min(limit * 2, MAX_LIMIT)) : null;
  return { ...lastList.current, error, showMore };
}

/** Says how much of a list is not shown, and offers more of it. */
export function ListEnd({ list, label = tell("memory.more", { count: list.more }) }) {
  if (list.more === 0) {
    return null;
  }
  if (!list.showMore) {
    return html`<p class="quiet">${tell("memory.too_many", { count: list.more })}</p>`;
  }
  return html`<button type="button" class="plain rest" onClick=${list.showMore}>${label}</button>`;
}
