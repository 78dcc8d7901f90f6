// Text that the owner approves, such as a command. No character in it can hide, or reorder what is around it.
import { html } from "./html.js";

/** This matches a run of characters that draw nothing or look like a space, other than a space or a line break. */
const INVISIBLE_RUN = /(?:(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc])+/u;
/** This matches a character of a right-to-left script. */
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
/** Its first group is a run of invisible characters, and its second a run of visible right-to-left ones. */
const SPECIAL_RUN = new RegExp(
  `(${INVISIBLE_RUN.source})|((?:(?!${INVISIBLE_RUN.source})${RIGHT_TO_LEFT.source})+)`,
  "u",
);
const MAX_PREVIEW_CHARACTERS = 120;

/** Returns whether `VerbatimText` would show any character of a text as its code. */
export function hasInvisibleCharacters(text) {
  return INVISIBLE_RUN.test(text);
}

/** A text with each invisible character shown as its code. A right-to-left word reads as usual, but keeps its place. */
export function VerbatimText({ text }) {
  // Splitting also gives the pattern's two groups, so the pieces come in threes. A group may be undefined.
  const pieces = text.split(SPECIAL_RUN);
  const drawn = [];
  for (let start = 0; start < pieces.length; start += 3) {
    const [ordinary, invisible, rightToLeft] = pieces.slice(start, start + 3);
    drawn.push(ordinary);
    if (invisible) {
      drawn.push(html`<mark>${[...invisible].map(unicodeName).join(" ")}</mark>`);
    }
    if (rightToLeft) {
      drawn.push(html`<bdi>${rightToLeft}</bdi>`);
    }
  }
  return html`<code class="exact" dir="ltr">${drawn}</code>`;
}

/** Returns the start of a text's first line, for a list. It ends in an ellipsis if there is more. */
export function previewOf(text) {
  const [firstLine] = text.split("\n", 1);
  const start = firstLine.slice(0, MAX_PREVIEW_CHARACTERS).toWellFormed(); // The cut may split a surrogate pair.
  return start.length < text.length ? `${start} …` : start;
}

/** Names a character like "U+202E". */
function unicodeName(character) {
  const digits = character.codePointAt(0).toString(16).toUpperCase();
  return `U+${digits.padStart(4, "0")}`;
}
