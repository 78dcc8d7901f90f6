// The Memory page: the tree of files, and beside it one file, the deleted notes, or the changes that wait for review.
import { ErrorMessage } from "../components/elements.js";
import { html } from "../components/html.js";
import { pageUrl } from "../components/page_links.js";
import { useGet } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";
import { Candidates } from "../memory/candidates.js";
import { DeletedNotes } from "../memory/deleted_notes.js";
import { FileTree } from "../memory/file_tree.js";
import { Note } from "../memory/note.js";

/**
 * The page shows the file `query.path`: at `query.heading`, with its `sources`, or to `edit` it. Without a path it
 * shows the deleted notes if `query.deleted` is set, and otherwise the changes that wait.
 * A narrow screen has room for only one side, so it shows the tree until the query asks for something.
 */
export function MemoryPage({ query }) {
  const { value: problems = [] } = useGet("memory/problems");
  const { path, deleted, review } = query;

  // The key makes each file begin at the top of its own sheet.
  return html`<div class="split ${path || deleted || review ? "chosen" : ""}">
    <${FileTree} currentPath=${path} showsDeleted=${Boolean(deleted) && !path} />
    <div class="sheet" key=${path}>
      <div>
        <a class="back" href=${pageUrl("memory")}>‹ ${tell("memory.files")}</a>
        ${problems.map((problem) => html`<${ErrorMessage} error=${problem} />`)}
        <${Chosen} query=${query} />
      </div>
    </div>
  </div>`;
}

function Chosen({ query }) {
  if (query.path) {
    return html`<${Note}
      path=${query.path}
      heading=${query.heading}
      showsSources=${Boolean(query.sources)}
      opensEditor=${Boolean(query.edit)}
    />`;
  }
  return query.deleted ? html`<${DeletedNotes} />` : html`<${Candidates} />`;
}
