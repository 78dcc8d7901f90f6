// One file of the memory, with what can be done to it: a note, a persona file or a snapshot.
import { useDraft } from "../components/drafts.js";
import { DateTime, ErrorMessage, Section } from "../components/elements.js";
import { html, useEffect, useRef, useState } from "../components/html.js";
import { notify } from "../components/notices.js";
import { useOperation } from "../components/operation.js";
import { goToPage, NavLink, pageUrl } from "../components/page_links.js";
import { call, useGet } from "../connection/api.js";
import { ErasureDialog } from "../history/erasure.js";
import { joinFacts } from "../i18n/formats.js";
import { hasPhrase, tell } from "../i18n/phrases.js";
import { RestoreButton } from "./deleted_notes.js";
import { Editor, NO_VERSION } from "./editor.js";
import { LineSources } from "./line_sources.js";
import { MoveDialog } from "./move_dialog.js";
import { NoteText } from "./note_text.js";
import { isNote, isPersonaFile, isSnapshot } from "./paths.js";
import { ShareDialog } from "./share_dialog.js";
import { Versions } from "./versions.js";

/** The file at `path`, with its versions. If it does not exist, it may be a new note, or one that has gone. */
export function Note({ path, heading, showsSources, opensEditor }) {
  // This is undefined until it has been fetched, and null if there has never been such a file.
  const { value: file, error } = useGet("memory/file", { path });
  const [draft, setDraft] = useDraft(`note ${path}`);
  const [dialog, setDialog] = useState(null);
  const operation = useOperation();
  const hasOpenedEditor = useRef(false);
  const isLoaded = file !== undefined;
  const note = file?.note;

  function startEditing() {
    // Until the owner types, there is nothing that a reload should bring back.
    setDraft({ path, text: note?.text ?? "", base: note?.seq ?? NO_VERSION }, { store: false });
  }

  function stopEditing(presentPath) {
    setDraft(null);
    goToPage("memory", { path: presentPath });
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
  }, [opensEditor, isLoaded]);

  const editor = html`<${Editor} draft=${{ path, ...draft }} onChange=${setDraft} onClose=${stopEditing} />`;
  const reader = html`
    ${note && !isSnapshot(path) && html`<${ViewTabs} path=${path} showsSources=${showsSources} />`}
    ${note && showsSources && html`<${LineSources} path=${path} />`}
    ${note && !showsSources && html`<${NoteText} note=${note} links=${file.links} heading=${heading} />`}
    ${isLoaded && !note && html`<${Absence} file=${file} />`}
    <${ErrorMessage} error=${error ?? operation.error} />
    <footer>
      ${note && html`<${NoteButtons} note=${note} operation=${operation} onOpenDialog=${setDialog} />`}
      ${file?.deletion && html`<${RestoreButton} path=${path} deletion=${file.deletion} operation=${operation} />`}
      ${isLoaded && !isSnapshot(path) && html`<${EditButton} isNew=${!note} onClick=${startEditing} />`}
    </footer>
  `;
  const erasureDialog = html`<${ErasureDialog}
    request=${{ erase: true, note: path }}
    onClose=${() => setDialog(null)}
    onDone=${() => goToPage("memory")}
  />`;
  return html`
    <${Section} title=${path} aside=${note && html`<${Byline} note=${note} />`}>${draft ? editor : reader}<//>
    ${file && html`<${Versions} path=${path} />`}
    ${dialog === "erase" && erasureDialog}
    ${dialog === "move" && html`<${MoveDialog} path=${path} onClose=${() => setDialog(null)} />`}
    ${dialog === "share" && html`<${ShareDialog} path=${path} onClose=${() => setDialog(null)} />`}
  `;
}

/** Who may hear the file, and who wrote it last and when. */
function Byline({ note }) {
  const audienceCode = `mark.${note.audience}`;
  const facts = joinFacts([hasPhrase(audienceCode) && tell(audienceCode), tell(`who.${note.actor}`)]);
  return html`<span class="quiet">${facts} · <${DateTime} at=${note.at} /></span>`;
}

function ViewTabs({ path, showsSources }) {
  return html`<div class="tabs">
    <${NavLink} href=${pageUrl("memory", { path })} isCurrent=${!showsSources}>${tell("memory.text")}<//>
    <${NavLink} href=${pageUrl("memory", { path, sources: 1 })} isCurrent=${showsSources}>${tell("memory.sources")}<//>
  </div>`;
}

/** Says what has become of a file that is not there. */
function Absence({ file }) {
  if (file?.moved_to) {
    const link = html`<a href=${pageUrl("memory", { path: file.moved_to })}>${file.moved_to}</a>`;
    return html`<p class="quiet">${tell("memory.moved_to")} ${link}</p>`;
  }
  return html`<p class="quiet">${file?.deletion ? tell("memory.was_deleted") : tell("memory.absent")}</p>`;
}

function EditButton({ isNew, onClick }) {
  return html`<button type="button" class=${isNew ? "" : "primary"} onClick=${onClick}>
    ${isNew ? tell("memory.write_anew") : tell("memory.edit")}
  </button>`;
}

function NoteButtons({ note, operation, onOpenDialog }) {
  const { path } = note;
  const { handlerFor, busy } = operation;
  const deleteNote = handlerFor(() => call("POST", "memory/note", { path, text: null, base: note.seq }));
  const unshare = handlerFor(async () => {
    await call("POST", "memory/unshare", { name: path });
    notify(tell("memory.unshared"));
  });

  const eraseButton = html`<button type="button" class="danger" onClick=${() => onOpenDialog("erase")}>
    ${tell("remove.erase")}…
  </button>`;
  const share = () => onOpenDialog("share");
  const shareButton = html`<button type="button" title=${tell("memory.share_how")} onClick=${share}>
    ${tell("memory.share")}…
  </button>`;
  const unshareButton = html`<button type="button" title=${tell("memory.unshare_how")} onClick=${unshare}>
    ${tell("memory.unshare")}
  </button>`;
  const buttonsOfNote = html`
    <button type="button" disabled=${busy} onClick=${deleteNote}>${tell("memory.delete")}</button>
    ${note.audience === "owner" && shareButton} ${note.audience === "shared" && unshareButton}
    <button type="button" onClick=${() => onOpenDialog("move")}>${tell("memory.move")}…</button>
  `;
  return html`${!isPersonaFile(path) && eraseButton}${isNote(path) && buttonsOfNote}`;
}
