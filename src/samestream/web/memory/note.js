// Reading and editing one file of the memory: a note, a persona file or a snapshot.
import { useDraft } from "../components/drafts.js";
import { DateTime, ErrorMessage, Section } from "../components/elements.js";
import { html, useEffect, useRef, useState } from "../components/html.js";
import { CodeBlock, Markdown } from "../components/markdown.js";
import { useOperation } from "../components/operation.js";
import { goToPage } from "../components/page_links.js";
import { call, get, useGet } from "../connection/api.js";
import { ErasureDialog } from "../history/erasure.js";
import { joinFacts } from "../i18n/formats.js";
import { hasPhrase, tell } from "../i18n/phrases.js";
import { isNote, isPersonaFile, isSnapshot } from "./paths.js";
import { Versions } from "./versions.js";

/** An edit names the version that it is based on. This stands for that of a file that does not exist. */
const NO_VERSION = 0;

/** One file with its versions. If it does not exist, it may be a new note, or one that has been deleted. */
export function Note({ path, exists, opensEditor }) {
  const { value: note } = useGet(exists ? "memory/note" : null, { name: path });
  const [draft, setDraft] = useDraft(`note ${path}`);
  const [isErasing, setErasing] = useState(false);
  const operation = useOperation();
  const hasOpenedEditor = useRef(false);
  const isLoaded = Boolean(note) || !exists;

  function startEditing() {
    // Until the owner types, there is nothing that a reload should bring back.
    setDraft({ text: note?.text ?? "", base: note?.seq ?? NO_VERSION }, { store: false });
  }

  function stopEditing() {
    setDraft(null);
    if (opensEditor) {
      goToPage("memory", { path });
    }
  }

  // An address that asks for the editor opens it only once, so that it stays closed after saving.
  useEffect(() => {
    if (!opensEditor) {
      hasOpenedEditor.current = false;
    } else if (isLoaded && !hasOpenedEditor.current) {
      hasOpenedEditor.current = true;
      if (!draft) {
        startEditing();
      }
    }
  }, [opensEditor, Boolean(note)]);

  const editor = html`<${Editor} path=${path} draft=${draft} onChange=${setDraft} onClose=${stopEditing} />`;
  const reader = html`
    <${NoteText} path=${path} note=${note} exists=${exists} />
    <${ErrorMessage} error=${operation.error} />
    <${NoteButtons}
      path=${path}
      note=${note}
      canEdit=${isLoaded && !isSnapshot(path)}
      operation=${operation}
      onEdit=${startEditing}
      onErase=${() => setErasing(true)}
    />
  `;
  const erasureDialog = html`<${ErasureDialog}
    request=${{ erase: true, note: path }}
    onClose=${() => setErasing(false)}
    onDone=${() => goToPage("memory")}
  />`;
  const isNew = !exists && opensEditor;
  return html`
    <${Section} title=${path} aside=${note && html`<${Byline} note=${note} />`}>${draft ? editor : reader}<//>
    ${!isNew && html`<${Versions} path=${path} />`}
    ${isErasing && erasureDialog}
  `;
}

/** Who may hear the file, and who wrote it last and when. */
function Byline({ note }) {
  const audienceCode = `mark.${note.audience}`;
  const facts = joinFacts([hasPhrase(audienceCode) && tell(audienceCode), tell(`who.${note.actor}`)]);
  return html`<span class="quiet">${facts} · <${DateTime} at=${note.at} /></span>`;
}

function NoteText({ path, note, exists }) {
  if (!note) {
    return exists ? null : html`<p class="quiet">${tell("memory.absent")}</p>`;
  }
  if (isSnapshot(path)) {
    return html`<${CodeBlock} text=${note.text} language="yaml" />`;
  }
  return html`<${Markdown} text=${note.text} />`;
}

function NoteButtons({ path, note, canEdit, operation, onEdit, onErase }) {
  const { handlerFor, busy } = operation;
  const deleteNote = handlerFor(() => call("POST", "memory/note", { path, text: null, base: note.seq }));
  const share = handlerFor(() => call("POST", "memory/share", { name: path }));

  const canErase = note && !isPersonaFile(path);
  const canDelete = note && isNote(path);
  const canShare = canDelete && note.audience === "owner";
  const shareButton = html`<button type="button" title=${tell("memory.share_how")} disabled=${busy} onClick=${share}>
    ${tell("memory.share")}
  </button>`;
  return html`<footer>
    ${canErase && html`<button type="button" class="danger" onClick=${onErase}>${tell("remove.erase")}…</button>`}
    ${canDelete && html`<button type="button" disabled=${busy} onClick=${deleteNote}>${tell("memory.delete")}</button>`}
    ${canShare && shareButton}
    ${canEdit && html`<button type="button" class="primary" onClick=${onEdit}>${tell("memory.edit")}</button>`}
  </footer>`;
}

/** The form for a draft, `{ text, base }`. If the file has changed since `base`, the owner chooses which to keep. */
function Editor({ path, draft, onChange, onClose }) {
  const { handlerFor, busy, error } = useOperation();
  const [conflictingVersion, setConflictingVersion] = useState(null);

  async function saveOver(base) {
    try {
      await call("POST", "memory/note", { path, text: draft.text, base });
    } catch (saveError) {
      if (saveError.code === "request.conflict") {
        setConflictingVersion(await fetchCurrentVersion(path));
      }
      throw saveError;
    }
    onClose();
  }
  const save = handlerFor(() => saveOver(draft.base));
  const overwrite = handlerFor(() => saveOver(conflictingVersion.seq));

  const saveButton = html`<button class="primary" disabled=${busy}>${tell("memory.save")}</button>`;
  const overwriteButton = html`<button type="button" class="primary" disabled=${busy} onClick=${overwrite}>
    ${tell("memory.keep_mine")}
  </button>`;
  return html`<form class="editor" onSubmit=${save}>
    <textarea
      rows="14"
      dir="auto"
      aria-label=${path}
      value=${draft.text}
      onInput=${(event) => onChange({ ...draft, text: event.target.value })}
    />
    <${ErrorMessage} error=${error} />
    ${conflictingVersion && html`<${ConflictingText} text=${conflictingVersion.text} />`}
    <footer>
      <button type="button" onClick=${onClose}>
        ${conflictingVersion ? tell("memory.keep_theirs") : tell("page.cancel")}
      </button>
      ${conflictingVersion ? overwriteButton : saveButton}
    </footer>
  </form>`;
}

function ConflictingText({ text }) {
  return html`<h3>${tell("memory.theirs")}</h3><${CodeBlock} text=${text} language="markdown" />`;
}

/** Returns a file as it is now. One that has been deleted counts as empty. */
async function fetchCurrentVersion(path) {
  const files = await get("memory");
  if (!files.some((file) => file.path === path)) {
    return { seq: NO_VERSION, text: "" };
  }
  return get("memory/note", { name: path });
}
