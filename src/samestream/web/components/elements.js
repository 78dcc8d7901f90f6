// Small pieces that every page uses.
import { html, useEffect, useId, useRef, useState } from "./html.js";
import { Icon } from "./icons.js";
import { moment, tell } from "../i18n/phrases.js";

export const link = (page, query = {}) => {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value || value === 0));
  return `#/${page}${given.size ? `?${given}` : ""}`;
};
export const go = (page, query) => (location.hash = link(page, query));

export const IconButton = ({ icon, label, ...more }) =>
  html`<button type="button" class="plain" aria-label=${label} title=${label} ...${more}><${Icon} name=${icon} /></button>`;

export const When = ({ at }) => html`<time datetime=${at}>${moment(at)}</time>`;
export const Count = ({ count }) => count > 0 && html`<b class="count">${count}</b>`;
/** Our phrases put commands between backticks. */
export const coded = (text) => text.split(/`([^`]+)`/).map((part, n) => (n % 2 ? html`<code>${part}</code>` : part));

export const Problem = ({ error }) =>
  error && html`<p class="problem" role="alert">${coded(String(error.message ?? error))}</p>`;
export const Empty = ({ code }) =>
  html`<div class="empty"><strong>${tell(code)}</strong><p>${tell(`${code}_how`)}</p></div>`;

export function Section({ title, aside, children }) {
  const id = useId();
  return html`<section class="card" aria-labelledby=${id}>
    <header><h2 id=${id}>${title}</h2>${aside}</header>
    ${children}
  </section>`;
}

export const Diff = ({ text }) =>
  html`<div class="diff">
    ${text.split("\n").map((line) => (line[0] === "+" ? html`<ins>${line}</ins>` : html`<del>${line}</del>`))}
  </div>`;

/** If that has gone, the nearest thing from which the keyboard can go on. */
export const refocus = (element) =>
  (element?.isConnected ? element : (document.querySelector(".scroller > div") ?? document.querySelector("main")))?.focus();

export function Dialog({ title, onClose, children }) {
  const [element, id] = [useRef(), useId()];
  useEffect(() => {
    const opener = document.activeElement;
    element.current.showModal();
    return () => setTimeout(() => document.activeElement === document.body && refocus(opener));
  }, []);
  return html`<dialog ref=${element} aria-labelledby=${id} onClose=${onClose}>
    <header><h2 id=${id}>${title}</h2><${IconButton} icon="close" label=${tell("page.close")} onClick=${onClose} /></header>
    ${children}
  </dialog>`;
}

/** Asks before `work` is done. */
export function Confirm({ title, yes, work, onClose, children }) {
  const { act, busy, error } = useAction();
  return html`<${Dialog} title=${title} onClose=${onClose}>
    ${children}
    <${Problem} error=${error} />
    <footer>
      <button type="button" autofocus onClick=${onClose}>${tell("page.back")}</button>
      <button type="button" class="danger primary" disabled=${busy} onClick=${act(() => work().then(onClose))}>${yes}</button>
    </footer>
  <//>`;
}

/** Runs one piece of work at a time, and keeps what went wrong with the last. */
export function useAction() {
  const [{ busy, error }, set] = useState({});
  const running = useRef(false);
  const act = (work) => async (event) => {
    event?.preventDefault();
    if (running.current) return;
    running.current = true;
    set({ busy: true });
    try {
      await work(event);
      set({});
    } catch (error) {
      set({ error });
    } finally {
      running.current = false;
    }
  };
  return { act, busy, error };
}

/** State that outlives a reload of this tab, and no more. */
export function useDraft(name, first) {
  const [value, set] = useState(() => JSON.parse(sessionStorage[name] ?? "null") ?? first);
  const keep = (next, lasting = true) => {
    set(next);
    try {
      next && lasting ? (sessionStorage[name] = JSON.stringify(next)) : sessionStorage.removeItem(name);
    } catch {
      sessionStorage.removeItem(name); // it is too large, and an older one must not come back
    }
  };
  return [value, keep];
}

export function useNow(every = 1000) {
  const [now, set] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => set(Date.now()), every);
    return () => clearInterval(timer);
  }, []);
  return now;
}

const hearers = new Set();
export const notify = (message) => hearers.forEach((hear) => hear(message));

export function Notices() {
  const [shown, show] = useState([]);
  useEffect(
    () => void hearers.add((message) => show((old) => [...old.filter((each) => each !== message), message].slice(-3))),
    [],
  );
  useEffect(() => {
    const timer = shown.length && setTimeout(() => show(shown.slice(1)), 6000 + 40 * shown[0].length);
    return () => clearTimeout(timer);
  }, [shown]);
  return html`<div class="notices" role="status">
    ${shown.map(
      (message) => html`<div key=${message}>
        <p>${message}</p>
        <${IconButton} icon="close" label=${tell("page.close")} onClick=${() => show(shown.filter((each) => each !== message))} />
      </div>`,
    )}
  </div>`;
}
