// The page's line to the resident. It watches for changes, and dials again whenever it is lost.
import { useEffect, useState } from "../components/html.js";
import { tell } from "../i18n/phrases.js";
import { accept, shakeHands } from "../identity/handshake.js";
import { away, Refusal, request } from "./http.js";
import { keep as store } from "../identity/device_storage.js";

const listeners = new Set();
let bond = null;
let watching = new AbortController();
/** `receipt` has been verified. `mark` changes whenever anything has, and `trouble` says why there is no line. */
let state = { receipt: null, status: null, candidates: 0, mark: "", trouble: null, gaps: [] };

function set(changes) {
  state = { ...state, ...changes };
  listeners.forEach((listener) => listener(state));
}

export function useLine() {
  const [, show] = useState(state);
  useEffect(() => {
    listeners.add(show);
    show(state);
    return () => listeners.delete(show);
  }, []);
  return state;
}

/** The owner has read what the recoveries may have lost. */
export const forgetGaps = () => store("gaps", []).finally(() => set({ gaps: [] }));

async function send(method, path, body, options) {
  if (!bond) throw state.trouble ?? away();
  try {
    return await request(method, path, body, { token: bond.token, ...options });
  } catch (error) {
    if (error.code === "line.away") watching.abort();
    throw error;
  }
}

/** A number of many digits would be rounded, and an order must show its own. */
const exact = (_, value, given) =>
  typeof value === "number" && /^-?\d{16,}$/.test(given?.source) && !Number.isSafeInteger(value)
    ? JSON.rawJSON(given.source)
    : value;
const parsed = (text) => JSON.parse(text, /\d{16}/.test(text) ? exact : undefined);

export async function call(method, path, body, options) {
  const response = await send(method, path, body, options);
  return response.text().then(parsed).catch((error) => Promise.reject(error.name === "AbortError" ? error : away()));
}

export const get = (path, query = {}, options = {}) => {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== "");
  return call("GET", `${path}?${new URLSearchParams(given)}`, undefined, options);
};

/** The live events of the turn that takes a message. */
export async function* events(seq, signal) {
  const response = await send("GET", `messages/${seq}/events`, undefined, { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", read; !(read = await reader.read()).done;) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    yield* lines.filter((line) => line.startsWith("data: ")).map((line) => JSON.parse(line.slice(6)));
  }
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** A browser allows six connections to one address, so a hidden tab keeps none. */
async function shown() {
  while (document.hidden && state.receipt) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

export async function dial(code) {
  if (!crypto.subtle) return set({ trouble: new Refusal("handshake.browser", tell("line.browser")) });
  addEventListener(
    "pagehide",
    () => bond && send("DELETE", "line", {}, { keepalive: true }).catch(() => {}),
  );
  for (let failures = 0; ; failures++) {
    try {
      bond = await shakeHands(code);
      code = null;
      set({ gaps: bond.gaps });
      for (let mark = ""; ; failures = 0) {
        await shown();
        const changed = await get("changes", { mark }, { signal: (watching = new AbortController()).signal });
        await accept(bond, changed.receipt);
        set({ ...changed, mark: `${bond.session} ${(mark = changed.mark)}`, trouble: null });
      }
    } catch (error) {
      bond = null;
      const unable = error.name === "NotSupportedError" && new Refusal("handshake.browser", tell("line.browser"));
      set({ trouble: unable || (error instanceof Refusal ? error : away()) });
      if (
        ["handshake.browser", "handshake.revoked", "handshake.spent", "handshake.unpaired"].includes(state.trouble.code)
      )
        return;
      await pause(Math.min(250 * 2 ** failures, 4000));
    }
  }
}

/** What a GET gives, asked again whenever anything has changed. The last answer stays while the line is down. */
export function useGet(path, query = {}) {
  const { mark } = useLine();
  const asked = path && path + JSON.stringify(query);
  const [found, keep] = useState({});
  const [again, askAgain] = useState(0);
  useEffect(() => {
    const asking = new AbortController();
    if (asked) {
      get(path, query, { signal: asking.signal }).then(
        (value) => keep({ asked, value }),
        (error) => error instanceof Refusal && error.code !== "line.away" && bond && keep({ asked, error }),
      );
    }
    return () => asking.abort();
  }, [asked, mark, again]);
  return { ...(found.asked === asked && found), refresh: () => askAgain((n) => n + 1) };
}
