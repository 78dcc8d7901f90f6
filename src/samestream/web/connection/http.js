// One HTTP request to the resident: sending it, reading its answer, and the errors that it can end in.
import { language } from "../i18n/language.js";
import { tell } from "../i18n/phrases.js";

// An integer of fewer than 16 digits always fits a JavaScript number.
const HAS_LONG_INTEGER = /\d{16}/;
const IS_LONG_INTEGER = /^-?\d{16,}$/;

/** An error with one of the API's codes, such as "request.conflict", and a message for the reader. */
export class ApiError extends Error {
  /** `elsewhere` lists the addresses at which, the resident says, the persona is now. */
  constructor(code, message, elsewhere = []) {
    super(message);
    this.code = code;
    this.elsewhere = elsewhere;
  }
}

/** Makes the error for a resident that cannot be reached, or that no longer knows this connection. */
export function connectionLostError() {
  return new ApiError("line.away", tell("line.away"));
}

/** Returns whether an error is one that `connectionLostError` made. */
export function isConnectionLost(error) {
  return error.code === "line.away";
}

/** Returns whether the resident refused what was asked for, so that asking again would not help. */
export function isBadRequest(error) {
  return error instanceof ApiError && error.code.startsWith("request.");
}

/** Returns whether the page itself gave the request up. */
export function isAborted(error) {
  return error.name === "AbortError";
}

/** Adds a query to a path. Empty values are left out, so that the route's defaults apply. */
export function withQuery(path, query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return `${path}?${new URLSearchParams(given)}`;
}

/**
 * Sends `body` as JSON to `v1/PATH`, and returns the response if it is a success. Otherwise it throws an `ApiError`,
 * unless the request was aborted. The options other than `token` go to `fetch`.
 */
export async function request(method, path, body, { token, ...fetchOptions } = {}) {
  const headers = { "Accept-Language": language };
  if (token) {
    headers.Authorization = `Bearer ${token}`;
  }
  let response;
  try {
    const json = body && JSON.stringify(body, replaceLoneSurrogates);
    response = await fetch(`v1/${path}`, { method, headers, body: json, ...fetchOptions });
  } catch (error) {
    throw isAborted(error) ? error : connectionLostError();
  }
  if (response.ok) {
    return response;
  }
  const error = await readError(response);
  fetchOptions.signal?.throwIfAborted();
  throw error;
}

/** Half of a surrogate pair is not valid in UTF-8, and the resident would refuse the whole request for it. */
function replaceLoneSurrogates(_key, value) {
  return typeof value === "string" ? value.toWellFormed() : value;
}

async function readError(response) {
  // A body that is not JSON, such as a proxy's error page, has no code and so counts as a lost connection.
  const { code, message, elsewhere } = await response.json().catch(() => ({}));
  if (!code || code === "handshake.needed") {
    return connectionLostError();
  }
  return new ApiError(code, message, elsewhere);
}

/**
 * Returns the JSON body of a response. An order must show exactly what it will do, so an integer that a number would
 * round becomes a raw JSON value, which `JSON.stringify` writes digit for digit.
 */
export async function readJson(response) {
  try {
    const text = await response.text();
    // A reviver makes parsing slow, so it is used only where it may be needed.
    return HAS_LONG_INTEGER.test(text) ? JSON.parse(text, keepLongInteger) : JSON.parse(text);
  } catch (error) {
    throw isAborted(error) ? error : connectionLostError();
  }
}

function keepLongInteger(_key, value, context) {
  const source = context?.source; // Older browsers pass no context.
  const isRounded = typeof value === "number" && IS_LONG_INTEGER.test(source) && !Number.isSafeInteger(value);
  return isRounded ? JSON.rawJSON(source) : value;
}
