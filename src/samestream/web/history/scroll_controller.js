// Decides which rows a scroller holds, and keeps what is being read in its place while rows come and go.
import { notify } from "../components/notices.js";
import { get } from "../connection/api.js";
import { isBadRequest } from "../connection/http.js";
import { tell } from "../i18n/phrases.js";

const ROWS_PER_FETCH = 50;
/** Rows beyond this many are let go at the far end, so that a long history does not slow the page. */
const MAX_ROWS = 150;
/** Within this distance of either end, more rows are fetched. */
const FETCH_MARGIN_PX = 600;
/** Within this distance of the bottom, the reader counts as being at the end. */
const END_MARGIN_PX = 40;

/** The state of one `Scroller` that changes between its renders. It reports to the scroller through the setters. */
export class ScrollController {
  /** Every request for rows has these parameters. The scroller keeps them current. */
  baseQuery = {};

  #viewportRef;
  #setPage;
  #setError;
  #setFarFromEnd;

  /** The rows that are held, as a `HistoryPage`, or null before the first have come. */
  #page = null;
  #queue = Promise.resolve();
  #queuedNames = new Set();

  /** While this is true, the view follows new rows. */
  #isAtEnd = true;
  #lastScrollTop = 0;
  /** The topmost visible row, as `{ seq, top }`. It is put back at that height after the rows have changed. */
  #anchor = null;
  /** The row to bring into view after the next render, as `{ seq, takesFocus }`. */
  #target = null;

  constructor({ viewportRef, setPage, setError, setFarFromEnd }) {
    this.#viewportRef = viewportRef;
    this.#setPage = setPage;
    this.#setError = setError;
    this.#setFarFromEnd = setFarFromEnd;
  }

  /** Replaces the rows with those at a place in the history. */
  openAt(start) {
    this.#enqueue(`open ${JSON.stringify(start)}`, () => this.#loadAt(start));
  }

  /** Replaces the rows with the latest ones. */
  jumpToEnd() {
    this.#enqueue("end", () => this.#loadLatest());
  }

  /** Fetches the same rows again, with any that are new. If there were none, it opens at `start`. */
  refresh(start) {
    this.#enqueue("refresh", () => this.#loadAgain(start));
  }

  /** Notes where the reader is, and fetches more rows if an end is near. */
  onScroll() {
    const viewport = this.#viewport;
    if (!viewport || !this.#page) {
      return;
    }
    const hasNewerRows = this.#page.newer;
    const distance = distanceToBottom(viewport);

    // Only scrolling up leaves the end. New rows also make the distance grow, but the view should follow them.
    const hasStayedAtEnd = this.#isAtEnd && viewport.scrollTop >= this.#lastScrollTop;
    this.#isAtEnd = !hasNewerRows && (hasStayedAtEnd || distance < END_MARGIN_PX);
    this.#lastScrollTop = viewport.scrollTop;
    this.#anchor = findAnchor(viewport);
    this.#setFarFromEnd(hasNewerRows || (!this.#isAtEnd && distance > viewport.clientHeight / 2));

    if (viewport.scrollTop < FETCH_MARGIN_PX) {
      this.#enqueue("older", () => this.#loadOlder());
    }
    if (distance < FETCH_MARGIN_PX) {
      this.#enqueue("newer", () => this.#loadNewer());
    }
  }

  /** A click may unfold a row, which must then stay where it is. So the view stops following until that is drawn. */
  onClick() {
    this.#isAtEnd = false;
    requestAnimationFrame(() => setTimeout(() => this.onScroll()));
  }

  /** Keeps the end in view when the window or the content changes its size. */
  onResize() {
    if (this.#isAtEnd) {
      this.restorePosition();
    }
  }

  /** Scrolls to the target, to the end, or back to the row that was being read. Call it before the browser paints. */
  restorePosition() {
    const viewport = this.#viewport;
    if (!viewport) {
      return;
    }
    if (this.#target) {
      revealRow(viewport, this.#target);
      this.#target = null;
    } else if (this.#isAtEnd) {
      viewport.scrollTop = viewport.scrollHeight;
      this.#lastScrollTop = viewport.scrollTop;
    } else if (this.#anchor) {
      returnToAnchor(viewport, this.#anchor);
    }
  }

  /** The element that scrolls, or null once the scroller has left the page. */
  get #viewport() {
    return this.#viewportRef.current;
  }

  /**
   * Runs one load at a time, so that each starts from the rows that the one before has left. A load is not queued
   * again while one of the same name still waits. `load` returns the new page, or null to keep the present one.
   */
  #enqueue(name, load) {
    if (this.#queuedNames.has(name)) {
      return;
    }
    this.#queuedNames.add(name);
    this.#queue = this.#queue.then(async () => {
      this.#queuedNames.delete(name);
      try {
        const page = this.#viewport ? await load() : null;
        if (page) {
          this.#page = page;
          this.#setPage(page);
        }
        this.#setError(null);
      } catch (error) {
        // A lost connection has a banner of its own, and the rows are refreshed once it is back.
        if (isBadRequest(error)) {
          this.#setError(error);
        }
      }
    });
  }

  #fetchPage(query) {
    return get("history", { ...this.baseQuery, limit: ROWS_PER_FETCH, ...query });
  }

  #loadLatest() {
    return this.#loadAt({});
  }

  async #loadAt(start) {
    const page = await this.#fetchPage(start);
    // A jump to a day leaves the focus in the date field, where the reader may still be typing.
    this.#target = page.found ? { seq: page.found, takesFocus: !start.day } : null;
    this.#isAtEnd = !page.found;
    this.#anchor = null;
    if (start.around && !page.found) {
      notify(tell("stream.absent", { seq: start.around }));
    }
    return page;
  }

  async #loadOlder() {
    const page = this.#page;
    if (!page.older || this.#viewport.scrollTop > FETCH_MARGIN_PX) {
      return null;
    }
    const fetched = await this.#fetchPage({ before: page.rows[0].seq });
    const rows = [...fetched.rows, ...page.rows];
    return {
      ...page,
      rows: rows.slice(0, MAX_ROWS),
      older: fetched.older,
      newer: page.newer || rows.length > MAX_ROWS,
    };
  }

  async #loadNewer() {
    const page = this.#page;
    if (!page.newer || distanceToBottom(this.#viewport) > FETCH_MARGIN_PX) {
      return null;
    }
    const fetched = await this.#fetchPage({ after: page.rows.at(-1).seq });
    const rows = [...page.rows, ...fetched.rows];
    return {
      ...page,
      rows: rows.slice(-MAX_ROWS),
      head: fetched.head,
      newer: fetched.newer,
      older: page.older || rows.length > MAX_ROWS,
    };
  }

  async #loadAgain(start) {
    const page = this.#page;
    if (!page || page.rows.length === 0) {
      return this.#loadAt(start);
    }
    const fetched = await this.#fetchPage({ after: page.rows[0].seq - 1, limit: this.#refreshLimit() });
    if (this.#isAtEnd && fetched.newer) {
      return this.#loadLatest(); // More rows have come than one request gives.
    }
    return {
      ...fetched,
      found: page.found,
      rows: fetched.rows.slice(-MAX_ROWS),
      older: fetched.older || fetched.rows.length > MAX_ROWS,
    };
  }

  /** New rows may push old ones out only while the reader is at the end, because otherwise those may be in view. */
  #refreshLimit() {
    if (this.#page.newer) {
      return this.#page.rows.length;
    }
    return this.#isAtEnd ? MAX_ROWS + ROWS_PER_FETCH : MAX_ROWS;
  }
}

function distanceToBottom(viewport) {
  return viewport.scrollHeight - viewport.scrollTop - viewport.clientHeight;
}

function findRow(viewport, seq) {
  return viewport.querySelector(`[data-seq="${seq}"]`);
}

function findAnchor(viewport) {
  const viewportTop = viewport.getBoundingClientRect().top;
  for (const row of viewport.querySelectorAll("[data-seq]")) {
    const box = row.getBoundingClientRect();
    if (box.bottom > viewportTop) {
      return { seq: row.dataset.seq, top: box.top };
    }
  }
  return null;
}

function returnToAnchor(viewport, anchor) {
  const row = findRow(viewport, anchor.seq);
  if (row) {
    viewport.scrollTop += row.getBoundingClientRect().top - anchor.top;
  }
}

function revealRow(viewport, { seq, takesFocus }) {
  const row = findRow(viewport, seq);
  if (!row) {
    return;
  }
  for (let fold = row.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  row.scrollIntoView({ block: "center" });
  if (takesFocus) {
    row.focus({ preventScroll: true });
  }
}
