// The hook that runs what a button or a form does, and keeps its error.
import { useRef, useState } from "./html.js";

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
