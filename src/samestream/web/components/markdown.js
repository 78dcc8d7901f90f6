// Markdown as elements. HTML in it stays text, a picture is only a link, and a link can only be a web or mail address.
import { Lexer } from "../vendor/libraries.js";
import { html, useMemo, useState } from "./html.js";
import { tell } from "../i18n/phrases.js";

const LONGEST = 100_000; // characters that are parsed
const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&nbsp;": "\u00a0" };
const TAGS = { paragraph: "p", strong: "strong", em: "em", del: "del", blockquote: "blockquote", list_item: "li" };

export function Markdown({ text }) {
  const drawn = useMemo(() => {
    try {
      return text.length <= LONGEST && all(Lexer.lex(text, { gfm: true, breaks: true }));
    } catch {
      return false; // nested too deeply
    }
  }, [text]);
  return html`<div class="markdown" dir="auto">${drawn || html`<p class="typed">${text}</p>`}</div>`;
}

const all = (tokens, depth = 0) => {
  if (depth > 40) throw new RangeError();
  return tokens.map((token) => one(token, (inner = token.tokens) => all(inner, depth + 1)));
};

function one(token, within) {
  switch (token.type) {
    case "text":
      return token.tokens ? within() : token.text.replace(/&\w+;/g, (name) => ENTITIES[name] ?? name);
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
      return html`<p class="heading level${token.depth}">${within()}</p>`;
    case "codespan":
      return html`<code>${token.text}</code>`;
    case "code":
      return html`<${Code} text=${token.text} language=${token.lang} />`;
    case "list":
      return token.ordered
        ? html`<ol start=${token.start}>${within(token.items)}</ol>`
        : html`<ul>${within(token.items)}</ul>`;
    case "table":
      return html`<div class="wide" tabindex="0"><table>
        <thead><tr>${token.header.map((cell) => html`<th>${within(cell.tokens)}</th>`)}</tr></thead>
        <tbody>${token.rows.map((row) => html`<tr>${row.map((cell) => html`<td>${within(cell.tokens)}</td>`)}</tr>`)}</tbody>
      </table></div>`;
    case "link":
    case "image": {
      const label = (token.type === "link" ? token.text && within() : token.text) || token.href;
      if (!/^(https?:\/\/|mailto:)/i.test(token.href)) return label;
      return html`<a href=${token.href} title=${token.href} target="_blank" rel="noopener noreferrer">${label}</a>`;
    }
  }
  if (token.type in TAGS) return html`<${TAGS[token.type]}>${within()}<//>`;
  return token.block ? html`<p class="typed">${token.raw.trim()}</p>` : token.raw;
}

export function Code({ text, language }) {
  const [copied, setCopied] = useState(false);
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => setCopied(true),
      () => {},
    );
  return html`<div class="code">
    <div><span>${language}</span>
      <button type="button" class="plain" onClick=${copy} onBlur=${() => setCopied(false)}>${tell(copied ? "page.copied" : "page.copy")}</button>
    </div>
    <pre tabindex="0"><code>${text}</code></pre>
  </div>`;
}
