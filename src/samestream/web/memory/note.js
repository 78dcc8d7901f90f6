// One file: reading it, editing it, and its versions with what each rests on.
import { Plan } from "../history/erasure.js";
import { call, get, useGet } from "../connection/connection.js";
import { html, useEffect, useRef, useState } from "../components/html.js";
import { Code, Markdown } from "../components/markdown.js";
import { Diff, go, link, Problem, Section, useAction, useDraft, When } from "../components/elements.js";
import { knows, tell } from "../i18n/phrases.js";

const VERSIONS = 30; // that are shown at first

export function Note({ path, file, begin }) {
  const { value: note } = useGet(file && "memory/note", { name: path });
  const [draft, setDraft] = useDraft(`note ${path}`, null);
  const [erasing, erase] = useState(false);
  const { act, busy, error } = useAction();
  const edit = () => setDraft({ text: note?.text ?? "", base: note?.seq ?? 0 }, false);
  const begun = useRef(false);
  useEffect(() => {
    if (begin && !begun.current && !draft && (note || !file)) edit();
    begun.current = Boolean(begin) && Boolean(begun.current || note || !file);
  }, [begin, Boolean(note)]);
  const isSnapshot = path.startsWith("snapshots/");
  const marks = note && [knows(`mark.${note.audience}`) && tell(`mark.${note.audience}`), tell(`who.${note.actor}`)];
  const aside =
    note && html`<span class="quiet">${marks.filter(Boolean).join(" · ")} · <${When} at=${note.at} /></span>`;
  const close = () => (setDraft(null), begin && go("memory", { path }));
  return html`
    <${Section} title=${path} aside=${aside}>
      ${
        draft
          ? html`<${Editor} path=${path} draft=${draft} setDraft=${setDraft} onClose=${close} />`
          : html`${note ? (isSnapshot ? html`<${Code} text=${note.text} language="yaml" />` : html`<${Markdown} text=${note.text} />`) : !file && html`<p class="quiet">${tell("memory.absent")}</p>`}
            <${Problem} error=${error} />
            <footer>
              ${note && path.includes("/") && html`<button type="button" class="danger" onClick=${() => erase(true)}>${tell("remove.erase")}…</button>`}
              ${
                note &&
                path.startsWith("silt/") &&
                html`<button type="button" disabled=${busy} onClick=${act(() => call("POST", "memory/note", { path, text: null, base: note.seq }))}>${tell("memory.delete")}</button>
                ${note.audience === "owner" && html`<button type="button" title=${tell("memory.share_how")} disabled=${busy} onClick=${act(() => call("POST", "memory/share", { name: path }))}>${tell("memory.share")}</button>`}`
              }
              ${!isSnapshot && (note || !file) && html`<button type="button" class="primary" onClick=${edit}>${tell("memory.edit")}</button>`}
            </footer>`
      }
    <//>
    ${(file || !begin) && html`<${Versions} path=${path} />`}
    ${erasing && html`<${Plan} asked=${{ erase: true, note: path }} onClose=${() => erase(false)} onDone=${() => go("memory")} />`}
  `;
}

function Editor({ path, draft, setDraft, onClose }) {
  const { act, busy, error } = useAction();
  const [theirs, setTheirs] = useState(null);
  const save = (base) =>
    act(async () => {
      try {
        await call("POST", "memory/note", { path, text: draft.text, base });
      } catch (error) {
        if (error.code === "request.conflict") {
          const now = (await get("memory")).some((file) => file.path === path);
          setTheirs(now ? await get("memory/note", { name: path }) : { seq: 0, text: "" });
        }
        throw error;
      }
      onClose();
    });
  return html`<form class="editor" onSubmit=${save(draft.base)}>
    <textarea rows="14" dir="auto" aria-label=${path} value=${draft.text} onInput=${({ target }) => setDraft({ ...draft, text: target.value })} />
    <${Problem} error=${error} />
    ${theirs && html`<h3>${tell("memory.theirs")}</h3><${Code} text=${theirs.text} language="markdown" />`}
    <footer>
      <button type="button" onClick=${onClose}>${tell(theirs ? "memory.keep_theirs" : "page.cancel")}</button>
      ${
        theirs
          ? html`<button type="button" class="primary" disabled=${busy} onClick=${save(theirs.seq)}>${tell("memory.keep_mine")}</button>`
          : html`<button class="primary" disabled=${busy}>${tell("memory.save")}</button>`
      }
    </footer>
  </form>`;
}

function Versions({ path }) {
  const { value } = useGet("memory/why", { name: path });
  const [most, setMost] = useState(VERSIONS);
  const { act, busy, error } = useAction();
  if (!value) return null;
  return html`<${Section} title=${tell("memory.versions")}>
    <${Problem} error=${error} />
    <ol class="versions">
      ${value
        .toReversed()
        .slice(0, most)
        .map(
          (version) => html`<li key=${version.seq}>
          <header>
            <b>${tell(`who.${version.actor}`)}</b>
            <span><${When} at=${version.at} /> · ${version.node} · <a href=${link("stream", { seq: version.seq })}>#${version.seq}</a></span>
            ${version.path !== path && html`<span>${version.path || tell("fate.erased")}</span>`}
            ${version.undoes && html`<span>${tell("memory.undoes", { seq: version.undoes })}</span>`}
            ${
              version.diff &&
              (version !== value[0] || version.actor === "agent") &&
              !path.startsWith("snapshots/") &&
              html`<button type="button" disabled=${busy} onClick=${act(() => call("POST", "memory/undo", { name: `#${version.seq}` }))}>${tell("memory.undo")}<span class="unseen"> #${version.seq}</span></button>`
            }
          </header>
          ${version.diff && html`<${Diff} text=${version.diff} />`}
          ${version.sources.slice(0, 10).map(
            (source) => html`<blockquote>
              <a href=${link("stream", { seq: source.seq })}>${tell("memory.evidence", { seq: source.seq })}</a> ${source.text ? (version.quote ?? source.text).slice(0, 300) : tell("fate.erased")}
            </blockquote>`,
          )}
        </li>`,
        )}
    </ol>
    ${value.length > most && html`<button type="button" onClick=${() => setMost(most + VERSIONS)}>${tell("memory.older")}</button>`}
  <//>`;
}
