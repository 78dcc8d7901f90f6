// Where the owner writes. A draft outlives a reload and a lost line, and sending it twice stores it once.
import { upload } from "../history/attachments.js";
import { call, useLine } from "../connection/connection.js";
import { random } from "../identity/signatures.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../components/html.js";
import { IconButton, notify, Problem, useAction, useDraft } from "../components/elements.js";
import { tell } from "../i18n/phrases.js";

const FAR_TOO_LARGE = 100e6; // bytes, which would only stall the page on the way to being refused
let staged = []; // files wait here while another page is shown

export function Composer({ busy, onSent }) {
  const { trouble, status } = useLine();
  const [draft, setDraft] = useDraft("draft", null);
  const [files, show] = useState(staged);
  const [field, picker, sending] = [useRef(), useRef(), useAction()];
  const text = draft?.text ?? "";
  const write = (text) => setDraft(text || staged.length ? { text, key: random(16), names: staged.map((file) => file.name) } : null);
  const stage = (next) => {
    show((staged = next));
    write(text);
  };
  const add = (event, list) => {
    if (!list.length) return;
    event.preventDefault();
    stage([...files, ...list]);
  };
  const send = sending.act(async () => {
    if (!text.trim() && !files.length) return;
    if (files.some((file) => file.size > FAR_TOO_LARGE)) throw new Error(tell("message.files"));
    const { seq } = await call("POST", "messages", { text, key: draft.key, files: await Promise.all(files.map(upload)) });
    show((staged = staged.filter((file) => !files.includes(file))));
    const now = field.current?.value ?? text;
    write(now.startsWith(text) ? now.slice(text.length) : now);
    onSent(seq);
  });
  const onKeyDown = (event) => {
    const composing = event.isComposing || event.keyCode === 229; // an input method's Enter only picks a word
    if (event.key === "Enter" && !event.shiftKey && !composing && matchMedia("(hover: hover)").matches) send(event);
    if (event.key === "Escape" && busy && !composing) stop();
  };
  const stop = () => call("POST", "interrupt", {}).catch(() => {});
  useEffect(() => {
    if (staged.length || !draft?.names?.length) return;
    notify(tell("stream.lost_files", { names: draft.names.join(", ") }));
    setDraft({ ...draft, names: [] });
  }, []);
  useLayoutEffect(() => {
    field.current.style.height = "auto";
    field.current.style.height = `${field.current.scrollHeight}px`;
  }, [text]);
  const moot = sending.error?.code === "line.away" || (sending.error?.code?.startsWith("node.") && !status.problem);
  return html`<form class="composer" onSubmit=${send} onDragOver=${(event) => event.preventDefault()} onDrop=${(event) => add(event, event.dataTransfer.files)}>
    <${Problem} error=${!moot && sending.error} />
    ${
      files.length > 0 &&
      html`<ul class="files">
      ${files.map(
        (file) => html`<li class="file">${file.name}
          <${IconButton} icon="close" label=${tell("stream.detach", { name: file.name })} onClick=${() => stage(files.filter((each) => each !== file))} />
        </li>`,
      )}
    </ul>`
    }
    <div>
      <input ref=${picker} type="file" multiple hidden onChange=${(event) => (add(event, event.target.files), (event.target.value = ""))} />
      <${IconButton} icon="attach" label=${tell("stream.attach")} onClick=${() => picker.current.click()} />
      <textarea
        ref=${field} rows="1" dir="auto" value=${text} aria-label=${tell("stream.message")}
        placeholder=${tell(busy && status.steerable ? "stream.steer" : "stream.message")}
        onInput=${(event) => write(event.target.value)} onKeyDown=${onKeyDown} onPaste=${(event) => add(event, event.clipboardData.files)}
      />
      ${busy && html`<${IconButton} icon="stop" label=${tell("stream.stop")} onClick=${stop} />`}
      <${IconButton} icon="send" type="submit" class="primary round" label=${tell("stream.send")} disabled=${sending.busy || Boolean(trouble)} />
    </div>
  </form>`;
}
