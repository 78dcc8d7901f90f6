// The dialog that renames a note or moves it to another folder.
import { Dialog } from "../components/dialogs.js";
import { ErrorMessage } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { notify } from "../components/notices.js";
import { useOperation } from "../components/operation.js";
import { goToPage } from "../components/page_links.js";
import { call, useGet } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";
import { isLocalOnly, isPrivate, NOTES_FOLDER, shortPath, splitPath } from "./paths.js";

/** Asks for the folder and the name of the note at `path`, and says beforehand if others could then hear it. */
export function MoveDialog({ path, onClose }) {
  const old = splitPath(path);
  const [folder, setFolder] = useState(old.folder);
  const [name, setName] = useState(old.name);
  const { handlerFor, busy, error } = useOperation();

  const parts = `${folder}/${name}`.split("/").map((part) => part.trim());
  const typedPath = NOTES_FOLDER + shortPath(parts.filter(Boolean).join("/"));
  const newPath = typedPath.endsWith(old.suffix) ? typedPath : typedPath + old.suffix;

  const move = handlerFor(async () => {
    const moved = await call("POST", "memory/move", { name: path, to: newPath });
    notify(tell("memory.moved", { path: moved.path, count: moved.relinked.length }));
    goToPage("memory", { path: moved.path });
  });

  const drawWarning = (warning) => html`<p class="caution">${warning}</p>`;
  return html`<${Dialog} title=${tell("memory.move")} onClose=${onClose}>
    <form class="fields" onSubmit=${move}>
      <label>
        ${tell("memory.name")}
        <input autofocus required value=${name} onInput=${(event) => setName(event.target.value)} />
      </label>
      <label>
        ${tell("memory.folder")}
        <input
          list="folders"
          placeholder=${tell("memory.top_folder")}
          value=${folder}
          onInput=${(event) => setFolder(event.target.value)}
        />
      </label>
      <${FolderSuggestions} id="folders" typed=${folder} />
      <p class="quiet">${tell("memory.move_how")}</p>
      <div role="status">${audienceWarnings(path, newPath).map(drawWarning)}</div>
      <${ErrorMessage} error=${error} />
      <footer>
        <button type="button" onClick=${onClose}>${tell("page.cancel")}</button>
        <button class="primary" disabled=${busy || !name.trim() || newPath === path}>${tell("memory.move_now")}</button>
      </footer>
    </form>
  <//>`;
}

/** Offers the folders within the last whole folder that has been typed. */
function FolderSuggestions({ id, typed }) {
  const parent = NOTES_FOLDER + typed.slice(0, typed.lastIndexOf("/") + 1);
  const { value: list } = useGet("memory/folder", { path: parent });
  const paths = (list?.items ?? []).map((item) => item.path).filter((path) => path.endsWith("/"));
  const folders = new Set([...paths.map((path) => shortPath(path).slice(0, -1)), "private"]);
  return html`<datalist id=${id}>${[...folders].map((folder) => html`<option value=${folder} />`)}</datalist>`;
}

function audienceWarnings(oldPath, newPath) {
  const warnings = [];
  if (isPrivate(oldPath) !== isPrivate(newPath)) {
    warnings.push(isPrivate(newPath) ? tell("memory.to_private") : tell("memory.from_private"));
  }
  if (isLocalOnly(oldPath) !== isLocalOnly(newPath)) {
    warnings.push(isLocalOnly(newPath) ? tell("memory.to_local") : tell("memory.from_local"));
  }
  return warnings;
}
