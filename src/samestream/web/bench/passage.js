// One part of a request, as the model has it.
import { html, useState } from "../components/html.js";
import { EntryLink } from "../components/page_links.js";
import { tell } from "../i18n/phrases.js";

/** Beside a line of the history, so many characters are shown. The line itself is cut at the same length. */
export const EXCERPT_CHARACTERS = 280;
const LONG_EXCERPT_CHARACTERS = 10 * EXCERPT_CHARACTERS;

/**
 * The start of a passage, with a button for the rest. `change` is "added" or "gone" where requests are compared.
 * `withLink` adds a link to its entry. Such a passage has no line of the history beside it to say the same, so more of
 * it is shown, as it is with `isLong`.
 */
export function Passage({ passage, change = "", withLink, isLong }) {
  const [isExpanded, setExpanded] = useState(false);
  const excerptLength = withLink || isLong ? LONG_EXCERPT_CHARACTERS : EXCERPT_CHARACTERS;
  const shownText = isExpanded ? passage.text : passage.text.slice(0, excerptLength);
  const hiddenCharacters = passage.text.length - shownText.length;

  const link = withLink && passage.seq && html`<${EntryLink} seq=${passage.seq} />`;
  const expandButton = html`<button type="button" class="plain rest" onClick=${() => setExpanded(true)}>
    ${tell("stream.more", { count: hiddenCharacters })}
  </button>`;
  return html`<div class="passage ${change}">
    <small>${tell(`role.${passage.role}`)} ${link}</small>
    <p class="typed" dir="auto">${shownText}${hiddenCharacters > 0 && "…"}</p>
    ${hiddenCharacters > 0 && expandButton}
  </div>`;
}
