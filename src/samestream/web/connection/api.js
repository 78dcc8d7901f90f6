// The ways in which pages call the API. docs/api.md lists its routes.
import { useEffect, useState } from "../components/html.js";
import { isConnected, send, useConnection } from "./connection.js";
import { ApiError, isConnectionLost, readJson, withQuery } from "./http.js";

const EVENT_PREFIX = "data: ";

let askForPassphrase = async () => false;

/** Sets what is done when a call needs the backup passphrase. `ask(refusal)` resolves to whether it has been given. */
export function onPassphraseNeeded(ask) {
  askForPassphrase = ask;
}

/** Calls `v1/PATH` and returns the JSON of its answer. It throws an `ApiError` if the call fails. */
export async function call(method, path, body, options) {
  try {
    return await readJson(await send(method, path, body, options));
  } catch (error) {
    if (error.code === "request.needs_passphrase" && (await askForPassphrase(error))) {
      return call(method, path, body, options);
    }
    throw error;
  }
}

/** Makes a GET call with a query. */
export function get(path, query = {}, options = {}) {
  return call("GET", withQuery(path, query), undefined, options);
}

/**
 * Returns `{ value, error, refresh }` for a GET call, which is made again whenever anything on the resident changes.
 * `value` is undefined until the first answer, and the last answer stays while the connection is lost.
 * With a `path` of null, nothing is fetched.
 */
export function useGet(path, query = {}) {
  const { changeMark } = useConnection();
  const [answer, setAnswer] = useState({});
  const [refreshCount, setRefreshCount] = useState(0);
  const requestKey = path && path + JSON.stringify(query);

  useEffect(() => {
    if (!path) {
      return;
    }
    const controller = new AbortController();
    get(path, query, { signal: controller.signal }).then(
      (value) => setAnswer({ requestKey, value }),
      (error) => {
        // An aborted request is no longer wanted, and a lost connection has a banner of its own.
        if (error instanceof ApiError && !isConnectionLost(error) && isConnected()) {
          setAnswer({ requestKey, error });
        }
      },
    );
    return () => controller.abort();
  }, [requestKey, changeMark, refreshCount]);

  // The answer to an earlier path or query must not pass for the answer to this one.
  const { value, error } = answer.requestKey === requestKey ? answer : {};
  const refresh = () => setRefreshCount((count) => count + 1);
  return { value, error, refresh };
}

/** Yields the server-sent events of the turn that answers a message, as they come. */
export async function* turnEvents(messageSeq, signal) {
  const response = await send("GET", `messages/${messageSeq}/events`, undefined, { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinishedLine = "";
  while (true) {
    const chunk = await reader.read();
    if (chunk.done) {
      return;
    }
    const lines = (unfinishedLine + chunk.value).split("\n");
    unfinishedLine = lines.pop();
    const eventLines = lines.filter((line) => line.startsWith(EVENT_PREFIX));
    yield* eventLines.map((line) => JSON.parse(line.slice(EVENT_PREFIX.length)));
  }
}
