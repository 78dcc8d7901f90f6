// The list of the snapshots that visits have left.
import { DateTime, Section } from "../components/elements.js";
import { html } from "../components/html.js";
import { pageUrl } from "../components/page_links.js";
import { tell } from "../i18n/phrases.js";
import { ListEnd, useFileList } from "../memory/file_lists.js";
import { SNAPSHOTS_FOLDER } from "../memory/paths.js";

/** The snapshots, newest first. Each leads to its file on the Memory page. */
export function Snapshots() {
  const list = useFileList("memory/snapshots");
  const drawSnapshot = ({ path, at }) =>
    html`<li>
      <a href=${pageUrl("memory", { path })}>${path.slice(SNAPSHOTS_FOLDER.length)}</a>
      <span class="quiet"><${DateTime} at=${at} /></span>
    </li>`;
  return html`<${Section} title=${tell("device.snapshots")}>
    ${list.items?.length === 0 && html`<p class="quiet">${tell("device.no_snapshots")}</p>`}
    <ul class="list">${list.items?.map(drawSnapshot)}</ul>
    <${ListEnd} list=${list} label=${tell("memory.older")} />
  <//>`;
}
