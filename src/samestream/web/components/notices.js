// Short messages that appear over the page, and go away by themselves.
import { tell } from "../i18n/phrases.js";
import { IconButton } from "./elements.js";
import { html, useEffect, useState } from "./html.js";

const MAX_NOTICES = 3;
// A longer notice stays longer, so that there is time to read it.
const BASE_DISPLAY_MS = 6000;
const DISPLAY_MS_PER_CHARACTER = 40;

const listeners = new Set();

/** Shows a notice. If the same one is already shown, it moves to the end. */
export function notify(message) {
  for (const listener of listeners) {
    listener(message);
  }
}

/** The place where the notices appear. The oldest goes away first. */
export function Notices() {
  const [messages, setMessages] = useState([]);

  useEffect(() => {
    const add = (message) => setMessages((shown) => [...without(shown, message), message].slice(-MAX_NOTICES));
    listeners.add(add);
    return () => listeners.delete(add);
  }, []);

  useEffect(() => {
    if (messages.length === 0) {
      return;
    }
    const [oldest, ...others] = messages;
    const timer = setTimeout(() => setMessages(others), BASE_DISPLAY_MS + DISPLAY_MS_PER_CHARACTER * oldest.length);
    return () => clearTimeout(timer);
  }, [messages]);

  const dismiss = (message) => setMessages(without(messages, message));
  const drawNotice = (message) =>
    html`<div key=${message}>
      <p>${message}</p>
      <${IconButton} icon="close" label=${tell("page.close")} onClick=${() => dismiss(message)} />
    </div>`;
  return html`<div class="notices" role="status">${messages.map(drawNotice)}</div>`;
}

function without(messages, unwanted) {
  return messages.filter((message) => message !== unwanted);
}
