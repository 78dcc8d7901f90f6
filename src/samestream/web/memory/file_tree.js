// The Memory page's list of persona files and notes, with a search and a field that begins a new note.
import { CountBadge, ErrorMessage } from "../components/elements.js";
import { html, useEffect, useState } from "../components/html.js";
import { goToPage, NavLink, pageUrl } from "../components/page_links.js";
import { useConnection } from "../connection/connection.js";
import { formatNumber } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";
import { ListEnd, useFileList } from "./file_lists.js";
import { NOTES_FOLDER, PERSONA_FILES, pathOfNewNote } from "./paths.js";
import { SearchResults } from "./search_results.js";

/** Each open folder is a request of its own, so subfolders begin unfolded only in a folder of fewer files than this. */
const LARGE_FOLDER_FILES = 25;
const MAX_SEARCH_CHARACTERS = 200;

/** The tree. `currentPath` is the file that the page shows, if any, and `showsDeleted` tells of the other list. */
export function FileTree({ currentPath, showsDeleted }) {
  const { candidates, status } = useConnection();
  const [searchedText, setSearchedText] = useState("");

  const drawPersonaFile = (path) => html`<${FileLink} path=${path} name=${path} currentPath=${currentPath} />`;
  const folders = html`
    <${NavLink} href=${pageUrl("memory", { review: 1 })} isCurrent=${!currentPath && !showsDeleted}>
      ${tell("memory.review")} <${CountBadge} count=${candidates} />
    <//>
    <${NavLink} href=${pageUrl("memory", { deleted: 1 })} isCurrent=${showsDeleted}>${tell("memory.deleted")}<//>
    <h2>${tell("memory.persona")}</h2>
    <ul>${PERSONA_FILES.map(drawPersonaFile)}</ul>
    <h2>${tell("memory.notes")}</h2>
    <${FolderContents} folder=${NOTES_FOLDER} currentPath=${currentPath} />
  `;

  // The folders are only hidden during a search, so that they are still unfolded after it.
  return html`<nav class="tree" aria-label=${tell("memory.files")}>
    <input
      type="search"
      maxlength=${MAX_SEARCH_CHARACTERS}
      aria-label=${tell("memory.search")}
      placeholder=${tell("memory.search")}
      onInput=${(event) => setSearchedText(event.target.value.trim())}
    />
    <div class="listing">
      ${status?.indexing > 0 && html`<p class="caution">${tell("memory.indexing", { count: status.indexing })}</p>`}
      ${searchedText && html`<${SearchResults} text=${searchedText} currentPath=${currentPath} />`}
      <div hidden=${Boolean(searchedText)}>${folders}</div>
    </div>
    <form onSubmit=${beginNote}>
      <input name="note" aria-label=${tell("memory.new")} placeholder=${tell("memory.new")} />
      <button>${tell("memory.add")}</button>
    </form>
  </nav>`;
}

/** Opens the editor on the note that the form names. Nothing is written until the owner saves it. */
function beginNote(event) {
  event.preventDefault();
  const form = event.target;
  const name = form.note.value.trim();
  if (name) {
    goToPage("memory", { path: pathOfNewNote(name), edit: 1 });
  }
  form.reset();
}

function FolderContents({ folder, currentPath }) {
  const list = useFileList("memory/folder", { path: folder });
  const { items = [] } = list;
  const isSmall = items.reduce((count, item) => count + item.files, list.more) < LARGE_FOLDER_FILES;

  function drawItem({ path, files }) {
    const shared = { path, name: path.slice(folder.length), currentPath };
    if (path.endsWith("/")) {
      return html`<${Subfolder} key=${path} fileCount=${files} beginsUnfolded=${isSmall} ...${shared} />`;
    }
    return html`<${FileLink} key=${path} ...${shared} />`;
  }

  return html`
    <${ErrorMessage} error=${list.error} />
    ${list.items?.length === 0 && folder === NOTES_FOLDER && html`<p class="quiet">${tell("memory.no_notes")}</p>`}
    <ul>${items.map(drawItem)}</ul>
    <${ListEnd} list=${list} />
  `;
}

function FileLink({ path, name, currentPath }) {
  return html`<li><${NavLink} href=${pageUrl("memory", { path })} isCurrent=${path === currentPath}>${name}<//></li>`;
}

function Subfolder({ path, name, fileCount, beginsUnfolded, currentPath }) {
  const holdsCurrentFile = Boolean(currentPath?.startsWith(path));
  const [isUnfolded, setUnfolded] = useState(beginsUnfolded || holdsCurrentFile);

  useEffect(() => {
    if (holdsCurrentFile) {
      setUnfolded(true);
    }
  }, [currentPath]);

  return html`<li>
    <details open=${isUnfolded} onToggle=${(event) => setUnfolded(event.target.open)}>
      <summary>${name.slice(0, -1)} <small>${formatNumber(fileCount)}</small></summary>
      ${isUnfolded && html`<${FolderContents} folder=${path} currentPath=${currentPath} />`}
    </details>
  </li>`;
}
