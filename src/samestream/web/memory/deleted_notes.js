// The notes that have been deleted, each of which can be restored.
import { DateTime, EmptyState, ErrorMessage, Section } from "../components/elements.js";
import { html } from "../components/html.js";
import { notify } from "../components/notices.js";
import { useOperation } from "../components/operation.js";
import { pageUrl } from "../components/page_links.js";
import { call } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";
import { ListEnd, useFileList } from "./file_lists.js";
import { shortPath } from "./paths.js";

/** The list, with the latest deletion first. */
export function DeletedNotes() {
  const list = useFileList("memory/deleted");
  const operation = useOperation();
  if (!list.items) {
    return html`<${ErrorMessage} error=${list.error} />`;
  }
  if (list.items.length === 0) {
    return html`<${EmptyState} code="memory.none_deleted" />`;
  }

  const drawNote = ({ path, seq, at, excerpt }) =>
    html`<li key=${path}>
      <div>
        <a href=${pageUrl("memory", { path })}>${shortPath(path)}</a>
        <small><${DateTime} at=${at} /> · ${excerpt}</small>
      </div>
      <${RestoreButton} path=${path} deletion=${seq} operation=${operation} />
    </li>`;
  return html`<${Section} title=${tell("memory.deleted")}>
    <${ErrorMessage} error=${operation.error} />
    <ul class="list deleted">${list.items.map(drawNote)}</ul>
    <${ListEnd} list=${list} label=${tell("memory.older")} />
  <//>`;
}

/** Brings a note back as it was before the change `deletion`. */
export function RestoreButton({ path, deletion, operation }) {
  const restore = operation.handlerFor(async () => {
    await call("POST", "memory/undo", { name: `#${deletion}` });
    notify(tell("memory.restored", { path }));
  });
  return html`<button type="button" disabled=${operation.busy} onClick=${restore}>
    ${tell("memory.restore")}<span class="unseen"> ${shortPath(path)}</span>
  </button>`;
}
