// The list of the snapshots that visits have left.
import { DateTime, Section } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { pageUrl } from "../components/page_links.js";
import { useGet } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";
import { isSnapshot, SNAPSHOTS_FOLDER } from "../memory/paths.js";

const SNAPSHOTS_PER_STEP = 50;

/** The snapshots, newest first. Each leads to its file on the Memory page. */
export function Snapshots() {
  const { value: files = [] } = useGet("memory");
  const [shownCount, setShownCount] = useState(SNAPSHOTS_PER_STEP);

  const snapshots = files.filter((file) => isSnapshot(file.path));
  snapshots.sort((left, right) => right.seq - left.seq);
  const hasOlder = snapshots.length > shownCount;
  const showOlder = () => setShownCount(shownCount + SNAPSHOTS_PER_STEP);

  const drawSnapshot = ({ path, at }) =>
    html`<li>
      <a href=${pageUrl("memory", { path })}>${path.slice(SNAPSHOTS_FOLDER.length)}</a>
      <span class="quiet"><${DateTime} at=${at} /></span>
    </li>`;
  return html`<${Section} title=${tell("device.snapshots")}>
    ${snapshots.length === 0 && html`<p class="quiet">${tell("device.no_snapshots")}</p>`}
    <ul class="list">${snapshots.slice(0, shownCount).map(drawSnapshot)}</ul>
    ${hasOlder && html`<button type="button" onClick=${showOlder}>${tell("memory.older")}</button>`}
  <//>`;
}
