// The Memory page: the tree of persona files and notes, and beside it one file or the changes that wait for review.
import { ErrorMessage } from "../components/elements.js";
import { html } from "../components/html.js";
import { pageUrl } from "../components/page_links.js";
import { useGet } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";
import { Candidates } from "../memory/candidates.js";
import { FileTree } from "../memory/file_tree.js";
import { Note } from "../memory/note.js";

/**
 * The page shows the file `query.path`, in the editor if `query.edit` is set, or else the changes that wait.
 * A narrow screen has room for only one side, so it shows the tree until `query.path` or `query.review` is set.
 */
export function MemoryPage({ query }) {
  const { value: files = [] } = useGet("memory");
  const { value: problems = [] } = useGet("memory/problems");
  const { path } = query;

  const exists = files.some((file) => file.path === path);
  const note = html`<${Note} key=${path} path=${path} exists=${exists} opensEditor=${Boolean(query.edit)} />`;
  return html`<div class="split ${path || query.review ? "chosen" : ""}">
    <${FileTree} files=${files} currentPath=${path} />
    <div class="sheet">
      <div>
        <a class="back" href=${pageUrl("memory")}>‹ ${tell("memory.files")}</a>
        ${problems.map((problem) => html`<${ErrorMessage} error=${problem} />`)}
        ${path ? note : html`<${Candidates} />`}
      </div>
    </div>
  </div>`;
}
