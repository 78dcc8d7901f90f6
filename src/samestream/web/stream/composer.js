// The box in which the owner writes. A draft outlives a reload and a lost connection, and is stored once even if it
// is sent twice.
import { useDraft } from "../components/drafts.js";
import { ErrorMessage, IconButton } from "../components/elements.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../components/html.js";
import { notify } from "../components/notices.js";
import { useOperation } from "../components/operation.js";
import { call } from "../connection/api.js";
import { useConnection } from "../connection/connection.js";
import { isConnectionLost } from "../connection/http.js";
import { encodeForUpload } from "../history/attachments.js";
import { tell } from "../i18n/phrases.js";
import { randomHex } from "../identity/signatures.js";

/** The resident's limit is lower. Reading a file of this size would only stall the page before it is refused. */
const MAX_FILE_BYTES = 100e6;
const MESSAGE_KEY_BYTES = 16;
/** Safari marks a key that an input method has handled by this code alone. */
const INPUT_METHOD_KEY_CODE = 229;

/** The files that are attached to the draft. They are kept here so that they outlive a visit to another page. */
let stagedFiles = [];

/** The composer. `onSent` is given the seq of each message that the resident has stored. */
export function Composer({ isTurnRunning, onSent }) {
  const { connectionError, status } = useConnection();
  const { draft, text, files, setText, setFiles, removeSent } = useMessageDraft();
  const { handlerFor, busy, error } = useOperation();
  const fieldRef = useRef();

  const send = handlerFor(async () => {
    if (!text.trim() && files.length === 0) {
      return;
    }
    const seq = await sendMessage(draft, files);
    // The owner may have typed on meanwhile, or left the page.
    removeSent(fieldRef.current?.value ?? text);
    onSent(seq);
  });

  /** Attaches the files that were picked, dropped or pasted. An event without files, such as pasted text, goes on. */
  function attach(event, newFiles) {
    if (newFiles.length > 0) {
      event.preventDefault();
      setFiles([...files, ...newFiles]);
    }
  }

  function onKeyDown(event) {
    if (event.isComposing || event.keyCode === INPUT_METHOD_KEY_CODE) {
      return; // In an input method, Enter picks a word and Escape gives it up.
    }
    if (event.key === "Enter" && !event.shiftKey && !isTouchScreen()) {
      send(event);
    } else if (event.key === "Escape" && isTurnRunning) {
      interruptTurn();
    }
  }

  useLayoutEffect(() => {
    fitHeightToText(fieldRef.current);
  }, [text]);

  return html`<form
    class="composer"
    onSubmit=${send}
    onDragOver=${(event) => event.preventDefault()}
    onDrop=${(event) => attach(event, event.dataTransfer.files)}
  >
    ${error && isWorthShowing(error, status) && html`<${ErrorMessage} error=${error} />`}
    ${files.length > 0 && html`<${StagedFiles} files=${files} onChange=${setFiles} />`}
    <div>
      <${AttachButton} onPick=${attach} />
      <textarea
        ref=${fieldRef}
        rows="1"
        dir="auto"
        value=${text}
        aria-label=${tell("stream.message")}
        placeholder=${isTurnRunning && status.steerable ? tell("stream.steer") : tell("stream.message")}
        onInput=${(event) => setText(event.target.value)}
        onKeyDown=${onKeyDown}
        onPaste=${(event) => attach(event, event.clipboardData.files)}
      />
      ${isTurnRunning && html`<${IconButton} icon="stop" label=${tell("stream.stop")} onClick=${interruptTurn} />`}
      <${IconButton}
        icon="send"
        type="submit"
        class="primary round"
        label=${tell("stream.send")}
        disabled=${busy || Boolean(connectionError)}
      />
    </div>
  </form>`;
}

/**
 * Holds the message that is being written. The stored draft is `{ text, key, names }`. The resident stores one message
 * for each key, so every edit makes a new one. Files cannot outlive a reload, so only their names are stored.
 */
function useMessageDraft() {
  const [draft, setDraft] = useDraft("draft");
  const [files, setShownFiles] = useState(stagedFiles);
  const text = draft?.text ?? "";

  function setText(newText) {
    if (!newText && stagedFiles.length === 0) {
      setDraft(null);
      return;
    }
    setDraft({ text: newText, key: randomHex(MESSAGE_KEY_BYTES), names: stagedFiles.map((file) => file.name) });
  }

  function stage(newFiles) {
    stagedFiles = newFiles;
    setShownFiles(newFiles);
  }

  function setFiles(newFiles) {
    stage(newFiles);
    setText(text);
  }

  /** Takes this render's text and files out of the draft, and keeps whatever has been added since. */
  function removeSent(currentText) {
    stage(stagedFiles.filter((file) => !files.includes(file)));
    setText(currentText.startsWith(text) ? currentText.slice(text.length) : currentText);
  }

  useEffect(() => {
    const hasLostFiles = stagedFiles.length === 0 && draft?.names?.length > 0;
    if (hasLostFiles) {
      notify(tell("stream.lost_files", { names: draft.names.join(", ") }));
      setDraft({ ...draft, names: [] });
    }
  }, []);

  return { draft, text, files, setText, setFiles, removeSent };
}

/** Sends a draft, and returns the message's seq. */
async function sendMessage(draft, files) {
  if (files.some((file) => file.size > MAX_FILE_BYTES)) {
    throw new Error(tell("message.files"));
  }
  const uploads = await Promise.all(files.map(encodeForUpload));
  const message = await call("POST", "messages", { text: draft.text, key: draft.key, files: uploads, attended: true });
  return message.seq;
}

function interruptTurn() {
  call("POST", "interrupt", {}).catch(() => {
    // If the turn goes on, so does its stop button. A lost connection has a banner of its own.
  });
}

/** A lost connection has a banner of its own, and a node's refusal is out of date once that node writes again. */
function isWorthShowing(error, status) {
  const isOutdated = error.code?.startsWith("node.") && !status.problem;
  return !isConnectionLost(error) && !isOutdated;
}

/** A keyboard on a screen has no Shift-Enter, so there Enter begins a new line. */
function isTouchScreen() {
  return !matchMedia("(hover: hover)").matches;
}

function fitHeightToText(field) {
  field.style.height = "auto"; // Without this, the field could only grow.
  field.style.height = `${field.scrollHeight}px`;
}

function StagedFiles({ files, onChange }) {
  const detach = (unwanted) => onChange(files.filter((file) => file !== unwanted));
  const drawFile = (file) =>
    html`<li class="file">
      ${file.name}
      <${IconButton} icon="close" label=${tell("stream.detach", { name: file.name })} onClick=${() => detach(file)} />
    </li>`;
  return html`<ul class="files">${files.map(drawFile)}</ul>`;
}

function AttachButton({ onPick }) {
  const pickerRef = useRef();

  function onChange(event) {
    onPick(event, event.target.files);
    event.target.value = ""; // Otherwise, picking the same file again would be no change.
  }

  return html`
    <input ref=${pickerRef} type="file" multiple hidden onChange=${onChange} />
    <${IconButton} icon="attach" label=${tell("stream.attach")} onClick=${() => pickerRef.current.click()} />
  `;
}
