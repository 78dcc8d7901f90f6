// The banners above every page: why there is no connection, why the node does not write, and what may have been lost.
import { restoreFocus } from "../components/dialogs.js";
import { IconButton, withInlineCode } from "../components/elements.js";
import { html } from "../components/html.js";
import { useGet } from "../connection/api.js";
import { dismissGaps } from "../connection/connection.js";
import { formatDateTime } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";

/** Errors with these codes come from a node that answers, but cannot serve for now. */
const NODE_UNAVAILABLE = /^(node|ledger)\./;

/** Says why there is no connection. `fillsPage` is set when no page is shown below it. */
export function ConnectionErrorBanner({ error, fillsPage }) {
  // Nobody has signed an error, so the addresses that it names are not made into links.
  const address = error.elsewhere.join(", ");
  return html`<div class=${fillsPage ? "trouble alone" : "trouble"} role="alert">
    <p>${withInlineCode(error.message)}</p>
    ${error.elsewhere.length > 0 && html`<p>${withInlineCode(tell("line.elsewhere", { address }))}</p>`}
    ${NODE_UNAVAILABLE.test(error.code) && html`<p>${tell("line.trying")}</p>`}
  </div>`;
}

/** Stands in for a page whose modules could not be fetched. */
export function MissingPageBanner() {
  return html`<div class="trouble alone" role="alert">
    <p>${tell("page.missing")}</p>
    <p><button onClick=${() => location.reload()}>${tell("page.reload")}</button></p>
  </div>`;
}

/** Says why this node does not write. */
export function ReadOnlyBanner({ problem }) {
  // `problem` may be in the language from before the reader switched, so it is shown only until it is fetched anew.
  const { value: status } = useGet("status");
  return html`<div class="trouble told" role="status"><p>${status?.problem ?? problem}</p></div>`;
}

/** Names the spans of time that recoveries may have lost, until the owner closes it. */
export function GapsBanner({ gaps }) {
  function dismiss() {
    dismissGaps();
    restoreFocus();
  }

  return html`<div class="trouble gaps" role="alert">
    <div>${gaps.map((gap) => html`<p>${describeGap(gap)}</p>`)}</div>
    <${IconButton} icon="close" label=${tell("page.close")} onClick=${dismiss} />
  </div>`;
}

function describeGap(gap) {
  return tell("line.gap", { since: formatDateTime(gap.since), until: formatDateTime(gap.until) });
}
