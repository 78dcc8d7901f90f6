// The page's connection to the resident. It shakes hands, waits for changes, and connects again whenever it is lost.
import { useEffect, useState } from "../components/html.js";
import { tell } from "../i18n/phrases.js";
import { saveOnDevice } from "../identity/device_storage.js";
import { acceptReceipt, shakeHands } from "../identity/handshake.js";
import { ApiError, connectionLostError, isConnectionLost, readJson, request, withQuery } from "./http.js";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;
/** Trying again cannot mend these errors: the owner needs a new link or another browser. */
const FINAL_ERRORS = ["handshake.browser", "handshake.revoked", "handshake.spent", "handshake.unpaired"];

/** What the handshake gave, or null while there is no connection. */
let session = null;
/** This aborts the request that is waiting for the next change. */
let changesRequest = new AbortController();

/** What the pages know of the connection. All but `connectionError` keep their values while it is lost. */
let state = {
  receipt: null, // The resident's latest receipt. Its signature has been verified.
  status: null,
  candidates: 0, // This many changes to notes wait for the owner's review.
  changeMark: "", // It differs whenever anything on the resident has changed, and after each new handshake.
  connectionError: null, // It says why there is no connection.
  gaps: [], // Recoveries may have lost these spans of time, and the owner has not yet dismissed them.
};
const listeners = new Set();

function updateState(changes) {
  state = { ...state, ...changes };
  for (const listener of listeners) {
    listener(state);
  }
}

/** Returns the connection's state, and renders the component again whenever that changes. */
export function useConnection() {
  const [, rerender] = useState(state);
  useEffect(() => {
    listeners.add(rerender);
    rerender(state); // The state may have changed between the first render and this effect.
    return () => listeners.delete(rerender);
  }, []);
  return state;
}

/** Returns whether a handshake has succeeded, and the connection has not been lost since. */
export function isConnected() {
  return session !== null;
}

/** Records that the owner has read what the recoveries may have lost. */
export async function dismissGaps() {
  try {
    await saveOnDevice("gaps", []);
  } finally {
    updateState({ gaps: [] });
  }
}

/** Sends a request with the connection's token, and returns the response with its body unread. */
export async function send(method, path, body, options) {
  if (!session) {
    throw state.connectionError ?? connectionLostError();
  }
  try {
    return await request(method, path, body, { token: session.token, ...options });
  } catch (error) {
    if (isConnectionLost(error)) {
      changesRequest.abort(); // This makes `stayConnected` shake hands again at once.
    }
    throw error;
  }
}

/**
 * Connects, and does so again after each loss, until an error comes that trying again cannot mend.
 * `linkCode` is the code of the sign-in link that opened the page, or null.
 */
export async function stayConnected(linkCode) {
  if (!crypto.subtle) {
    updateState({ connectionError: unsupportedBrowserError() });
    return;
  }
  addEventListener("pagehide", disconnect);

  let unusedCode = linkCode;
  let failures = 0;
  while (true) {
    try {
      session = await shakeHands(unusedCode);
      unusedCode = null; // A link works only once.
      updateState({ gaps: session.gaps });
      let mark = "";
      while (true) {
        mark = await waitForChange(mark);
        failures = 0;
      }
    } catch (error) {
      session = null;
      const connectionError = asApiError(error);
      updateState({ connectionError });
      if (FINAL_ERRORS.includes(connectionError.code)) {
        return;
      }
      await pause(Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS));
      failures += 1;
    }
  }
}

/** Waits for the resident to answer with what has changed since `mark`, publishes that, and returns the new mark. */
async function waitForChange(mark) {
  await waitUntilVisible();
  changesRequest = new AbortController();
  const response = await send("GET", withQuery("changes", { mark }), undefined, { signal: changesRequest.signal });
  const update = await readJson(response);
  await acceptReceipt(session, update.receipt);
  updateState({
    receipt: update.receipt,
    status: update.status,
    candidates: update.candidates,
    changeMark: `${session.id} ${update.mark}`,
    connectionError: null,
  });
  return update.mark;
}

/** A browser allows only six connections to one address, so a hidden tab holds none once it has something to show. */
async function waitUntilVisible() {
  while (document.hidden && state.receipt) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

function disconnect() {
  if (!session) {
    return;
  }
  send("DELETE", "line", {}, { keepalive: true }).catch(() => {
    // The page is closing, so nobody could be told. The resident drops an idle line by itself.
  });
}

function asApiError(error) {
  if (error.name === "NotSupportedError") {
    return unsupportedBrowserError(); // Its WebCrypto has no Ed25519.
  }
  return error instanceof ApiError ? error : connectionLostError();
}

function unsupportedBrowserError() {
  return new ApiError("handshake.browser", tell("line.browser"));
}

function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
