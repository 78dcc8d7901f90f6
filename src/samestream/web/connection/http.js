// One request to the API.
import { language, tell } from "../i18n/phrases.js";

export class Refusal extends Error {
  constructor(code, message, elsewhere = []) {
    super(message);
    this.code = code;
    this.elsewhere = elsewhere; // where the persona is said to be
  }
}

/** Whether the resident refused what was asked for, as against a line that is lost or a request given up. */
export const isWrong = (error) => error instanceof Refusal && error.code.startsWith("request.");

export const away = () => new Refusal("line.away", tell("line.away"));

export async function request(method, path, body, { token, ...options } = {}) {
  const headers = { "Accept-Language": language, ...(token && { Authorization: `Bearer ${token}` }) };
  const whole = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  let response;
  try {
    response = await fetch(`v1/${path}`, { method, headers, body: body && JSON.stringify(body, whole), ...options });
  } catch (error) {
    throw error.name === "AbortError" ? error : away();
  }
  if (response.ok) return response;
  const { code, message, elsewhere } = await response.json().catch(() => ({}));
  options.signal?.throwIfAborted();
  throw code && code !== "handshake.needed" ? new Refusal(code, message, elsewhere) : away();
}
