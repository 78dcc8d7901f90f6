// The scrolling view of the history, which the stream and the bench share.
import { ErrorMessage, IconButton } from "../components/elements.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../components/html.js";
import { useConnection } from "../connection/connection.js";
import { tell } from "../i18n/phrases.js";
import { ScrollController } from "./scroll_controller.js";

/**
 * Shows a part of the history, fetches more as the reader scrolls, and keeps it up to date.
 *
 * - `start` is where to open: `{ around: seq }`, `{ day }`, or with neither at the latest rows.
 * - `benchQuery` names the bench whose standings the rows have.
 * - `withQuietRuns` is whether to include the runs that had nothing to report. By default they are.
 * - `drawPage` draws a `HistoryPage`. Each row's element needs `data-seq`, by which the scroller finds it.
 * - `controllerRef` is given the `ScrollController`, so that the caller can jump to the end.
 */
export function Scroller({ start, benchQuery = {}, withQuietRuns, label, drawPage, controllerRef }) {
  const { changeMark } = useConnection();
  const [page, setPage] = useState(null);
  const [error, setError] = useState(null);
  const [isFarFromEnd, setFarFromEnd] = useState(false);
  const viewportRef = useRef();
  const hasMounted = useRef(false);

  const [controller] = useState(() => new ScrollController({ viewportRef, setPage, setError, setFarFromEnd }));
  controller.baseQuery = { ...benchQuery, quiet: withQuietRuns, also: start.around };
  if (controllerRef) {
    controllerRef.current = controller;
  }

  // These objects are new in each render, so the effects compare what they hold.
  const startKey = JSON.stringify(start);
  const benchKey = JSON.stringify(benchQuery);

  useEffect(() => {
    controller.openAt(start);
  }, [startKey]);

  useEffect(() => {
    // The first time, the effect above is fetching the rows anyway.
    if (hasMounted.current) {
      controller.refresh(start);
    }
    hasMounted.current = true;
  }, [changeMark, benchKey]);

  useLayoutEffect(() => {
    controller.restorePosition();
    controller.onScroll();
  }, [page]);

  useEffect(() => {
    const observer = new ResizeObserver(() => controller.onResize());
    observer.observe(viewportRef.current);
    observer.observe(viewportRef.current.firstChild); // The content grows while a reply is streamed.
    return () => observer.disconnect();
  }, []);

  const jumpButton = html`<${IconButton}
    icon="down"
    label=${tell("stream.latest")}
    class="latest"
    onClick=${() => controller.jumpToEnd()}
  />`;
  return html`<div class="scroller">
    <div
      ref=${viewportRef}
      onScroll=${() => controller.onScroll()}
      onClick=${() => controller.onClick()}
      tabindex="0"
      role="region"
      aria-label=${label}
    >
      <div>
        <${ErrorMessage} error=${error} />
        ${page && drawPage(page)}
      </div>
    </div>
    ${isFarFromEnd && jumpButton}
  </div>`;
}
