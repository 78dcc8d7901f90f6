// What stands above every page: why there is no line, why the node does not write, and what a recovery may have lost.
import { forgetGaps, useGet } from "../connection/connection.js";
import { html } from "../components/html.js";
import { coded, IconButton, refocus } from "../components/elements.js";
import { moment, tell } from "../i18n/phrases.js";

/** Nothing has signed a refusal, so the addresses that it names are not links. */
export const Trouble = ({ trouble, alone }) =>
  html`<div class=${alone ? "trouble alone" : "trouble"} role="alert">
    <p>${coded(trouble.message)}</p>
    ${trouble.elsewhere.length > 0 && html`<p>${coded(tell("line.elsewhere", { address: trouble.elsewhere.join(", ") }))}</p>`}
    ${/^(node|ledger)\./.test(trouble.code) && html`<p>${tell("line.trying")}</p>`}
  </div>`;

/** It asks for itself, since the line's status may be in the language of a moment ago. */
export function Told({ told }) {
  const { value } = useGet("status");
  return html`<div class="trouble told" role="status"><p>${value?.problem ?? told}</p></div>`;
}

export const Gaps = ({ gaps }) =>
  html`<div class="trouble gaps" role="alert">
    <div>${gaps.map(({ since, until }) => html`<p>${tell("line.gap", { since: moment(since), until: moment(until) })}</p>`)}</div>
    <${IconButton} icon="close" label=${tell("page.close")} onClick=${() => (forgetGaps(), refocus())} />
  </div>`;
