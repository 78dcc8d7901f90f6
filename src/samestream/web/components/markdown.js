// Draws Markdown as elements. A model wrote it, so it is not trusted: HTML in it stays text, a picture is only a link,
// and a link can only be a web or mail address, or in a note another note.
import { tell } from "../i18n/phrases.js";
import { Lexer } from "../vendor/libraries.js";
import { html, useMemo, useState } from "./html.js";

// Text that is longer or more deeply nested could stall the page, so it is shown as it was typed.
const MAX_CHARACTERS = 100_000;
const MAX_DEPTH = 40;

const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
/** This is `[[target#heading|label]]`, as Obsidian writes it. The heading and the label may be left out. */
const WIKI_LINK = /^!?\[\[(([^[\]|#\n]*?)(?:#([^[\]|\n]*?))?)(?:\\?\|([^[\]\n]*))?\]\]/;
const WIKI_LINK_EXTENSIONS = { inline: [readWikiLink] };
const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&nbsp;": "\u00a0" };
/** A token of one of these types needs nothing but a tag around its children. */
const TAG_BY_TYPE = {
  paragraph: "p",
  strong: "strong",
  em: "em",
  del: "del",
  blockquote: "blockquote",
  list_item: "li",
};

/** A text in Markdown. For a note, `drawNoteLink({ target, heading, label })` draws each link to another file. */
export function Markdown({ text, drawNoteLink }) {
  const elements = useMemo(() => drawMarkdown(text, drawNoteLink), [text, drawNoteLink]);
  return html`<div class="markdown" dir="auto">${elements ?? html`<p class="typed">${text}</p>`}</div>`;
}

/** A block of code, with the name of its language and a button that copies it. */
export function CodeBlock({ text, language }) {
  const [isCopied, setCopied] = useState(false);

  function copy() {
    navigator.clipboard.writeText(text).then(
      () => setCopied(true),
      () => {
        // The browser has refused. The button does not say "Copied", and the text can still be selected.
      },
    );
  }

  return html`<div class="code">
    <div>
      <span>${language}</span>
      <button type="button" class="plain" onClick=${copy} onBlur=${() => setCopied(false)}>
        ${isCopied ? tell("page.copied") : tell("page.copy")}
      </button>
    </div>
    <pre tabindex="0"><code>${text}</code></pre>
  </div>`;
}

/** Returns the elements for a text, or null if it is to be shown as it was typed. */
function drawMarkdown(text, drawNoteLink) {
  if (text.length > MAX_CHARACTERS) {
    return null;
  }
  try {
    const extensions = drawNoteLink ? WIKI_LINK_EXTENSIONS : null;
    return drawTokens(Lexer.lex(text, { gfm: true, breaks: true, extensions }), 0, drawNoteLink);
  } catch {
    // It is nested too deeply, for the lexer or for `drawTokens`. Nothing is lost by showing it as it was typed.
    return null;
  }
}

/** Returns the token for a wiki link at the start of the text, if there is one. */
function readWikiLink(text) {
  const [raw, written, target, heading, label] = text.match(WIKI_LINK) ?? [];
  return written && { type: "wiki_link", raw, link: { target: target.trim(), heading, label: label || written } };
}

function drawTokens(tokens, depth, drawNoteLink) {
  if (depth > MAX_DEPTH) {
    throw new RangeError("The Markdown is nested too deeply.");
  }
  const drawChildren = (children) => drawTokens(children, depth + 1, drawNoteLink);
  return tokens.map((token) => drawToken(token, drawChildren, drawNoteLink));
}

function drawToken(token, drawChildren, drawNoteLink) {
  switch (token.type) {
    case "text":
      return token.tokens ? drawChildren(token.tokens) : decodeEntities(token.text);
    case "escape":
      return token.text;
    case "space":
    case "def":
      return null;
    case "br":
      return html`<br />`;
    case "hr":
      return html`<hr />`;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "heading":
      // A real heading would put a reply's structure into the outline of the page.
      return html`<p class="heading level${token.depth}">${drawChildren(token.tokens)}</p>`;
    case "codespan":
      return html`<code>${token.text}</code>`;
    case "code":
      return html`<${CodeBlock} text=${token.text} language=${token.lang} />`;
    case "list":
      return drawList(token, drawChildren);
    case "table":
      return drawTable(token, drawChildren);
    case "wiki_link":
      return drawNoteLink(token.link);
    case "link":
      return drawLink(token.href, token.text ? drawChildren(token.tokens) : token.href, drawNoteLink);
    case "image":
      return drawLink(token.href, token.text || token.href, drawNoteLink);
    default:
      if (token.type in TAG_BY_TYPE) {
        return html`<${TAG_BY_TYPE[token.type]}>${drawChildren(token.tokens)}<//>`;
      }
      return drawAsTyped(token);
  }
}

function decodeEntities(text) {
  return text.replace(/&\w+;/g, (entity) => ENTITIES[entity] ?? entity);
}

function drawList(list, drawChildren) {
  const items = drawChildren(list.items);
  return list.ordered ? html`<ol start=${list.start}>${items}</ol>` : html`<ul>${items}</ul>`;
}

function drawTable(table, drawChildren) {
  const drawHeading = (cell) => html`<th>${drawChildren(cell.tokens)}</th>`;
  const drawCell = (cell) => html`<td>${drawChildren(cell.tokens)}</td>`;
  return html`<div class="wide" tabindex="0">
    <table>
      <thead><tr>${table.header.map(drawHeading)}</tr></thead>
      <tbody>${table.rows.map((cells) => html`<tr>${cells.map(drawCell)}</tr>`)}</tbody>
    </table>
  </div>`;
}

function drawLink(href, label, drawNoteLink) {
  if (SAFE_LINK.test(href)) {
    return html`<a href=${href} title=${href} target="_blank" rel="noopener noreferrer">${label}</a>`;
  }
  const [target, heading] = href.split("#").map(decodePercents);
  return drawNoteLink ? drawNoteLink({ target, heading, label }) : label;
}

function decodePercents(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    // A percent sign that encodes nothing stands for itself.
    return text;
  }
}

/** HTML ends up here, as does any type of token that this file does not know. */
function drawAsTyped(token) {
  return token.block ? html`<p class="typed">${token.raw.trim()}</p>` : token.raw;
}
