// The text of a note as it is read: its front matter, and its Markdown with links that lead to other notes.
import { html, useEffect, useMemo, useRef } from "../components/html.js";
import { CodeBlock, Markdown } from "../components/markdown.js";
import { pageUrl } from "../components/page_links.js";
import { tell } from "../i18n/phrases.js";
import { isPrivate, isSnapshot, NOTES_FOLDER, pathOfNewNote } from "./paths.js";

const FRONT_MATTER = /^\s*---[ \t]*\n(.*?)\n---\s*(?:\n|$)/s;

/** `links` has the notes that each link's target may mean. The page scrolls to `heading`, if the note has it. */
export function NoteText({ note, links, heading }) {
  const textRef = useRef();
  useEffect(() => {
    const headings = [...(textRef.current?.querySelectorAll(".heading") ?? [])];
    const wanted = heading?.split("#").at(-1).trim().toLowerCase();
    headings.find((element) => element.textContent.toLowerCase() === wanted)?.scrollIntoView();
  }, [heading]);

  // The note is fetched again after every change on the resident, and a long one is slow to draw anew.
  const drawNoteLink = useMemo(
    () => (link) => html`<${NoteLink} ...${link} fromPath=${note.path} links=${links} />`,
    [JSON.stringify(links)],
  );

  if (isSnapshot(note.path)) {
    return html`<${CodeBlock} text=${note.text} language="yaml" />`;
  }
  const [, properties] = note.text.match(FRONT_MATTER) ?? [];
  return html`<div class="note" ref=${textRef}>
    ${properties && html`<pre class="properties typed">${properties}</pre>`}
    <${Markdown} text=${note.text.replace(FRONT_MATTER, "")} drawNoteLink=${drawNoteLink} />
  </div>`;
}

/** A link to another note. As in Obsidian, one to a note that does not exist begins that note. */
function NoteLink({ target, heading, label, fromPath, links }) {
  const paths = Object.hasOwn(links, target) ? links[target] : null;
  const path = target ? paths?.[0] : fromPath;
  if (path) {
    return html`<a href=${pageUrl("memory", { path, heading })} title=${path}>${label}</a>`;
  }
  const isOtherFile = /^[./]|\.(?!md$)[a-z]\w{1,3}$/i.test(target);
  if (!paths || isOtherFile) {
    return label;
  }
  // A name that only a private note has used must not become that of a wider one.
  const folder = isPrivate(fromPath) && !isPrivate(pathOfNewNote(target)) ? `${NOTES_FOLDER}private/` : NOTES_FOLDER;
  const url = pageUrl("memory", { path: pathOfNewNote(target, folder), edit: 1 });
  return html`<a class="unwritten" href=${url} title=${tell("memory.unwritten")}>${label}</a>`;
}
