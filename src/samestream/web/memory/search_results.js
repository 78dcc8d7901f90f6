// What the Memory page's search finds in the names and the text of the notes.
import { ErrorMessage } from "../components/elements.js";
import { html, useEffect, useState } from "../components/html.js";
import { NavLink, pageUrl } from "../components/page_links.js";
import { tell } from "../i18n/phrases.js";
import { ListEnd, useFileList } from "./file_lists.js";
import { shortPath } from "./paths.js";

/** The search waits for a pause of this length in the typing. */
const TYPING_PAUSE_MS = 200;

/** The files that have `text` in their path or its words in their text, each with the line that matches best. */
export function SearchResults({ text, currentPath }) {
  const [searchedText, setSearchedText] = useState(null);
  useEffect(() => {
    const timer = setTimeout(() => setSearchedText(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);

  const list = useFileList(searchedText && "memory/search", { text: searchedText });
  if (!list.items) {
    return html`<${ErrorMessage} error=${list.error} />`;
  }

  const drawResult = ({ path, excerpt }) =>
    html`<li key=${path}>
      <${NavLink} href=${pageUrl("memory", { path })} isCurrent=${path === currentPath}>
        <span>${withMarks(shortPath(path), searchedText)}</span>
        <small>${withMarks(excerpt, searchedText)}</small>
      <//>
    </li>`;
  return html`
    <${ErrorMessage} error=${list.error} />
    <p class="quiet" role="status">${tell("memory.found", { count: list.items.length + list.more })}</p>
    <ul class="results">${list.items.map(drawResult)}</ul>
    <${ListEnd} list=${list} />
  `;
}

/** Marks the searched words in a text. */
function withMarks(text, searchedText) {
  const words = searchedText.split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  // The pattern has one group, so every second part is a match.
  const parts = text.split(new RegExp(`(${words.join("|")})`, "i"));
  return parts.map((part, index) => (index % 2 === 1 ? html`<mark>${part}</mark>` : part));
}
