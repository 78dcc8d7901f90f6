// Hooks that many pages use.
import { useEffect, useRef, useState } from "./html.js";

const SECOND_MS = 1000;

/** The drafts that `sessionStorage` has no room for, by their keys. Here they outlive a visit to another page. */
const oversizeDrafts = new Map();

/**
 * Runs what the owner asks for, one thing at a time. It returns `{ handlerFor, busy, error }`.
 *
 * `handlerFor(work)` makes an event handler that runs `work(event)` in place of the browser's default. `busy` is true
 * while work runs, and the handlers then do nothing. `error` is what the latest work threw.
 */
export function useOperation() {
  const [outcome, setOutcome] = useState({ busy: false, error: null });
  // `busy` changes only with the next render, which a second click may come before.
  const isRunning = useRef(false);

  function handlerFor(work) {
    return async (event) => {
      event?.preventDefault();
      if (isRunning.current) {
        return;
      }
      isRunning.current = true;
      setOutcome({ busy: true, error: null });
      try {
        await work(event);
        setOutcome({ busy: false, error: null });
      } catch (error) {
        setOutcome({ busy: false, error });
      } finally {
        isRunning.current = false;
      }
    };
  }

  return { handlerFor, busy: outcome.busy, error: outcome.error };
}

/**
 * Works like `useState(null)`, but the value outlives a reload of this tab.
 * `setDraft(value, { store: false })` sets a value that does not.
 */
export function useDraft(storageKey) {
  const [draft, setShownDraft] = useState(
    () => oversizeDrafts.get(storageKey) ?? JSON.parse(sessionStorage.getItem(storageKey) ?? "null"),
  );

  function setDraft(value, { store = true } = {}) {
    setShownDraft(value);
    oversizeDrafts.delete(storageKey);
    if (!value || !store) {
      sessionStorage.removeItem(storageKey);
      return;
    }
    try {
      sessionStorage.setItem(storageKey, JSON.stringify(value));
    } catch {
      oversizeDrafts.set(storageKey, value);
      // An older draft must not come back after a reload.
      sessionStorage.removeItem(storageKey);
    }
  }

  return [draft, setDraft];
}

/** Returns the seconds that are left until an ISO time, and renders again each second. For no time it returns NaN. */
export function useSecondsUntil(time) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), SECOND_MS);
    return () => clearInterval(timer);
  }, []);
  return (Date.parse(time) - now) / SECOND_MS;
}
