// Text that the owner approves. Nothing in it can hide, or reorder what is around it.
import { html } from "./html.js";

const HIDDEN = /(?:(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc])+/u;
const LEFTWARD = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const PIECES = new RegExp(`(${HIDDEN.source})|((?:(?!${HIDDEN.source})${LEFTWARD.source})+)`, "u");
const GIST = 120; // characters

const codes = (text) => [...text].map((each) => `U+${each.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`);

export const hides = (text) => HIDDEN.test(text);

/** A word in a right-to-left script reads as usual, and stays in its place. */
export const Exact = ({ text }) =>
  html`<code class="exact" dir="ltr">
    ${text.split(PIECES).map((piece, n) => piece && [piece, html`<mark>${codes(piece).join(" ")}</mark>`, html`<bdi>${piece}</bdi>`][n % 3])}
  </code>`;

/** How it begins, for a list. */
export function gist(text) {
  const start = text.split("\n", 1)[0].slice(0, GIST).toWellFormed();
  return start + (start.length < text.length ? " …" : "");
}
