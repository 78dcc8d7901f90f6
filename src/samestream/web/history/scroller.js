// A window of at most MOST rows that moves through the history as it is scrolled, and never moves what is being read.
import { isWrong } from "../connection/http.js";
import { get, useLine } from "../connection/connection.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../components/html.js";
import { IconButton, notify, Problem } from "../components/elements.js";
import { tell } from "../i18n/phrases.js";

const [PAGE, MOST, NEAR] = [50, 150, 600]; // rows, rows, and pixels from an end at which more are fetched

/** `place` is where to begin, and `looking` whose bench the standings are of. `children` draws the rows.
 * `quiet` is whether it has the runs that had nothing to report. */
export function Scroller({ place, looking = {}, quiet, label, children, control }) {
  const { mark } = useLine();
  const [page, setPage] = useState(null);
  const [error, setError] = useState(null);
  const [away, setAway] = useState(false);
  const box = useRef();
  const own = useRef({ queue: Promise.resolve(), waiting: new Set(), page: null, anchor: null, atEnd: true }).current;
  own.ask = (query) => get("history", { ...looking, quiet, also: place.around, limit: PAGE, ...query });

  /** One change at a time, each made from the rows as they are by then. */
  function change(name, make) {
    if (own.waiting.has(name)) return;
    own.waiting.add(name);
    own.queue = own.queue.then(async () => {
      own.waiting.delete(name);
      try {
        const next = box.current && (await make(own.page));
        if (next) setPage((own.page = next));
        setError(null);
      } catch (error) {
        if (isWrong(error)) setError(error);
      }
    });
  }

  const open = async (query) => {
    const found = await own.ask(query);
    Object.assign(own, { target: found.found, focus: !query.day, atEnd: !found.found, anchor: null });
    if (query.around && !found.found) notify(tell("stream.absent", { seq: query.around }));
    return found;
  };
  const older = async ({ rows, ...old }) => {
    if (!old.older || box.current.scrollTop > NEAR) return null;
    const more = await own.ask({ before: rows[0].seq });
    const all = [...more.rows, ...rows];
    return { ...old, rows: all.slice(0, MOST), older: more.older, newer: old.newer || all.length > MOST };
  };
  const newer = async ({ rows, ...old }) => {
    if (!old.newer || below(box.current) > NEAR) return null;
    const more = await own.ask({ after: rows.at(-1).seq });
    const all = [...rows, ...more.rows];
    return { ...old, rows: all.slice(-MOST), head: more.head, newer: more.newer, older: old.older || all.length > MOST };
  };
  const refresh = async (old) => {
    if (!old?.rows.length) return open(place);
    const limit = old.newer ? old.rows.length : own.atEnd ? MOST + PAGE : MOST;
    const found = await own.ask({ after: old.rows[0].seq - 1, limit });
    if (own.atEnd && found.newer) return open({});
    return {
      ...found,
      found: old.found,
      rows: found.rows.slice(-MOST),
      older: found.older || found.rows.length > MOST,
    };
  };
  const toEnd = () => change("end", () => open({}));
  if (control) control.current = { toEnd };

  function scrolled() {
    const element = box.current;
    if (!element || !own.page) return;
    const stayed = own.atEnd && element.scrollTop >= own.top; // only the reader leaves the end, not rows that are added
    own.atEnd = !own.page.newer && (stayed || below(element) < 40);
    own.top = element.scrollTop;
    const top = element.getBoundingClientRect().top;
    const first = [...element.querySelectorAll("[data-seq]")].find((row) => row.getBoundingClientRect().bottom > top);
    own.anchor = first && [first.dataset.seq, first.getBoundingClientRect().top];
    setAway(own.page.newer || (!own.atEnd && below(element) > element.clientHeight / 2));
    if (element.scrollTop < NEAR) change("older", older);
    if (below(element) < NEAR) change("newer", newer);
  }

  /** What the reader unfolds stays where it is. */
  function unfolding() {
    own.atEnd = false;
    requestAnimationFrame(() => setTimeout(scrolled));
  }

  function hold() {
    const element = box.current;
    if (!element) return;
    const row = (seq) => element.querySelector(`[data-seq="${seq}"]`);
    if (own.target) {
      const target = row(own.target);
      target?.closest("details")?.setAttribute("open", "");
      target?.scrollIntoView({ block: "center" });
      if (own.focus) target?.focus({ preventScroll: true });
      own.target = null;
    } else if (own.atEnd) {
      element.scrollTop = element.scrollHeight;
      own.top = element.scrollTop;
    } else if (own.anchor && row(own.anchor[0])) {
      element.scrollTop += row(own.anchor[0]).getBoundingClientRect().top - own.anchor[1];
    }
  }

  useEffect(() => change(`open ${JSON.stringify(place)}`, () => open(place)), [JSON.stringify(place)]);
  useEffect(
    () => void (own.page || own.marked ? change("refresh", refresh) : (own.marked = true)),
    [mark, JSON.stringify(looking)],
  );
  useLayoutEffect(() => void (hold(), scrolled()), [page]);
  useEffect(() => {
    const observer = new ResizeObserver(() => own.atEnd && hold());
    [box.current, box.current.firstChild].forEach((each) => observer.observe(each));
    return () => observer.disconnect();
  }, []);

  return html`<div class="scroller">
    <div ref=${box} onScroll=${scrolled} onClick=${unfolding} tabindex="0" role="region" aria-label=${label}>
      <div><${Problem} error=${error} />${page && children(page)}</div>
    </div>
    ${away && html`<${IconButton} icon="down" label=${tell("stream.latest")} class="latest" onClick=${toEnd} />`}
  </div>`;
}

const below = (element) => element.scrollHeight - element.scrollTop - element.clientHeight;
