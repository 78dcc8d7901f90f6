// What one turn, sleep or move has changed in memory: the diff of each note, and one undo for them all.
import { Diff, ErrorMessage } from "../components/elements.js";
import { html } from "../components/html.js";
import { useOperation } from "../components/operation.js";
import { pageUrl } from "../components/page_links.js";
import { call, useGet } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";
import { isSnapshot } from "./paths.js";

/** A move may mend the links in very many notes. Each has its change on its own page too. */
const MAX_CHANGES = 100;

/** The changes of the batch with this number. They are fetched only while this is drawn. */
export function ChangeBatch({ number }) {
  const { value: batch, error } = useGet("memory/diff", { number });
  const operation = useOperation();
  if (!batch) {
    return html`<${ErrorMessage} error=${error} />`;
  }

  const { changes } = batch;
  const undo = operation.handlerFor(() => call("POST", "memory/undo", { name: `#${number}` }));
  const undoButton = html`<button type="button" disabled=${operation.busy} onClick=${undo}>
    ${tell("changes.undo", { count: changes.length })}
  </button>`;
  const canUndo = !batch.undone && changes.some((change) => !isSnapshot(change.path));
  const unlistedCount = changes.length - MAX_CHANGES;
  return html`<div class="batch">
    ${changes.slice(0, MAX_CHANGES).map((change) => html`<${Change} key=${change.seq} change=${change} />`)}
    ${unlistedCount > 0 && html`<p class="quiet">${tell("changes.more", { count: unlistedCount })}</p>`}
    <${ErrorMessage} error=${operation.error} />
    <footer>
      <span class="quiet" role="status">${batch.undone && tell("changes.undone")}</span>
      ${canUndo && undoButton}
    </footer>
  </div>`;
}

function Change({ change }) {
  // The lines of a merged note are shown where they arrive.
  return html`<div>
    <p>
      <a href=${pageUrl("memory", { path: change.path })}>${change.path}</a>${" "}
      <span class="quiet">${tell(`changes.${change.kind}`, change)}</span>
    </p>
    ${change.kind !== "merged" && html`<${Diff} text=${change.diff} />`}
  </div>`;
}
