// The Memory page's list of persona files and notes, with a filter and a field that begins a new note.
import { CountBadge } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { goToPage, NavLink, pageUrl } from "../components/page_links.js";
import { useConnection } from "../connection/connection.js";
import { tell } from "../i18n/phrases.js";
import { isNote, isPersonaFile, NOTES_FOLDER } from "./paths.js";

/** A folder lists at most so many of its children. The filter finds the others. */
const MAX_CHILDREN = 200;
/** A folder with so many files begins folded. */
const LARGE_FOLDER_FILES = 8;

/** The tree. `currentPath` is the file that the page shows, if any. */
export function FileTree({ files, currentPath }) {
  const { candidates } = useConnection();
  const [filter, setFilter] = useState("");

  const allPaths = files.map((file) => file.path);
  const paths = allPaths.filter((path) => path.toLowerCase().includes(filter.toLowerCase()));
  // Every folder is unfolded to show what a filter has found, unless it has found too much to draw.
  const view = { currentPath, unfoldsAll: filter !== "" && paths.length < MAX_CHILDREN };

  return html`<nav class="tree" aria-label=${tell("memory.files")}>
    <input
      type="search"
      aria-label=${tell("memory.filter")}
      placeholder=${tell("memory.filter")}
      onInput=${(event) => setFilter(event.target.value)}
    />
    <${NavLink} href=${pageUrl("memory", { review: 1 })} isCurrent=${!currentPath}>
      ${tell("memory.review")} <${CountBadge} count=${candidates} />
    <//>
    <h2>${tell("memory.persona")}</h2>
    <${FolderContents} folder="" paths=${paths.filter(isPersonaFile)} view=${view} />
    <h2>${tell("memory.notes")}</h2>
    ${!allPaths.some(isNote) && html`<p class="quiet">${tell("memory.no_notes")}</p>`}
    <${FolderContents} folder=${NOTES_FOLDER} paths=${paths.filter(isNote)} view=${view} />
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
  const name = form.note.value.trim().replace(/^silt\//, "");
  if (name) {
    const fileName = /\.md$/i.test(name) ? name : `${name}.md`;
    goToPage("memory", { path: NOTES_FOLDER + fileName, edit: 1 });
  }
  form.reset();
}

/** Lists what is in a folder, with its subfolders first. `paths` are those of all the files below it. */
function FolderContents({ folder, paths, view }) {
  const pathsByChild = Map.groupBy(paths, (path) => childName(folder, path));
  const names = [...pathsByChild.keys()];
  const sortedNames = [...names.filter(isFolderName), ...names.filter((name) => !isFolderName(name))];
  const unlistedCount = names.length - MAX_CHILDREN;

  function drawChild(name) {
    const path = folder + name;
    if (isFolderName(name)) {
      const pathsBelow = pathsByChild.get(name);
      return html`<${Subfolder} key=${name} name=${name} folder=${path} paths=${pathsBelow} view=${view} />`;
    }
    return html`<li key=${name}>
      <${NavLink} href=${pageUrl("memory", { path })} isCurrent=${path === view.currentPath}>${name}<//>
    </li>`;
  }

  return html`<ul>
    ${sortedNames.slice(0, MAX_CHILDREN).map(drawChild)}
    ${unlistedCount > 0 && html`<li class="quiet">${tell("memory.more", { count: unlistedCount })}</li>`}
  </ul>`;
}

/** Returns the first step of a path below a folder: a file's name, or a subfolder's with its slash. */
function childName(folder, path) {
  const [name] = path.slice(folder.length).match(/^[^/]*\/?/);
  return name;
}

function isFolderName(name) {
  return name.endsWith("/");
}

function Subfolder({ name, folder, paths, view }) {
  const holdsCurrentFile = Boolean(view.currentPath?.startsWith(folder));
  const [isUnfolded, setUnfolded] = useState(paths.length < LARGE_FOLDER_FILES || holdsCurrentFile);

  function onToggle(event) {
    // The event also comes when a filter unfolds the folder, which must not outlast the filter.
    if (!view.unfoldsAll) {
      setUnfolded(event.target.open);
    }
  }

  const isOpen = isUnfolded || view.unfoldsAll;
  return html`<li>
    <details open=${isOpen} onToggle=${onToggle}>
      <summary>${name.slice(0, -1)}</summary>
      ${isOpen && html`<${FolderContents} folder=${folder} paths=${paths} view=${view} />`}
    </details>
  </li>`;
}
