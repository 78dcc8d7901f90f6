// The editor of one file, and what it offers when the file has changed under it.
import { Diff, ErrorMessage } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { useOperation } from "../components/operation.js";
import { call } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";

/** An edit names the version that it is based on. This stands for that of a file that does not exist. */
export const NO_VERSION = 0;

/**
 * The form for a draft, `{ path, text, base }`. If the file has changed since `base`, the owner sees both changes and
 * chooses. `onClose` gets the path of the file, which differs from the page's if it was moved meanwhile.
 */
export function Editor({ draft, onChange, onClose }) {
  const { handlerFor, busy, error } = useOperation();
  const [conflict, setConflict] = useState(null);
  const [isCombined, setCombined] = useState(false);

  async function saveOver(path, base) {
    try {
      await call("POST", "memory/note", { path, text: draft.text, base });
    } catch (saveError) {
      if (saveError.code === "request.conflict") {
        setConflict(await call("POST", "memory/conflict", draft));
        setCombined(false);
      }
      throw saveError;
    }
    onClose(path);
  }
  const save = handlerFor(() => saveOver(draft.path, draft.base));
  const overwrite = handlerFor(() => saveOver(conflict.path, conflict.seq));

  // The owner may have typed since the conflict was shown, so the two edits are compared anew.
  const combine = handlerFor(async () => {
    const { path, seq, combined } = await call("POST", "memory/conflict", draft);
    onChange({ path, text: combined, base: seq });
    setConflict(null);
    setCombined(true);
  });

  const usualButtons = html`
    <button type="button" onClick=${() => onClose(draft.path)}>${tell("page.cancel")}</button>
    <button class="primary" disabled=${busy}>${tell("memory.save")}</button>
  `;
  const isDeleted = conflict?.seq === NO_VERSION;
  const combineButton = html`<button type="button" class="primary" disabled=${busy} onClick=${combine}>
    ${tell("memory.combine")}
  </button>`;
  const conflictButtons = html`
    <button type="button" class="danger" onClick=${() => onClose(conflict.path)}>${tell("memory.keep_theirs")}</button>
    <button type="button" disabled=${busy} onClick=${overwrite}>${tell("memory.keep_mine")}</button>
    ${!isDeleted && combineButton}
  `;
  return html`<form class="editor" onSubmit=${save}>
    <textarea
      rows=${conflict ? 8 : 14}
      dir="auto"
      aria-label=${draft.path}
      readonly=${busy}
      value=${draft.text}
      onInput=${(event) => onChange({ ...draft, text: event.target.value })}
    />
    <${ErrorMessage} error=${error} />
    ${isCombined && html`<p class="caution" role="status">${tell("memory.combined")}</p>`}
    ${conflict && html`<${BothChanges} conflict=${conflict} editedPath=${draft.path} />`}
    <footer>${conflict ? conflictButtons : usualButtons}</footer>
  </form>`;
}

function BothChanges({ conflict, editedPath }) {
  return html`<div class="changes">
    <div>
      <h3>${tell("memory.theirs")}</h3>
      ${conflict.path !== editedPath && html`<p>${tell("memory.moved_to")} ${conflict.path}</p>`}
      ${conflict.seq === NO_VERSION && html`<p>${tell("memory.was_deleted")}</p>`}
      <${Diff} text=${conflict.theirs} />
    </div>
    <div>
      <h3>${tell("memory.mine")}</h3>
      <${Diff} text=${conflict.mine} />
    </div>
  </div>`;
}
