// The entry point of glance.html, a page for a phone's home screen that shows the short symbol that was used last.
// It makes no handshake and holds no key, only a token that is good for nothing but the glance.
import { html, render } from "./components/html.js";
import { formatDateTime } from "./i18n/formats.js";
import { loadPhrases, tell } from "./i18n/phrases.js";

const REFRESH_MS = 60_000;
const UNAUTHORIZED = 401;

function show(content) {
  render(html`<main class="glance">${content}</main>`, document.body);
}

function askForToken(problem) {
  show(
    html`<form class="fields" onSubmit=${saveToken}>
      <label>${tell("symbol.paste")}<input name="token" type="password" autocomplete="off" required /></label>
      ${problem && html`<p class="problem" role="alert">${problem}</p>`}
      <button class="primary">${tell("memory.save")}</button>
    </form>`,
  );
}

function saveToken(event) {
  event.preventDefault();
  // Pasting may bring along characters that a header cannot hold.
  localStorage.glance = event.target.token.value.replace(/[^\w-]/g, "");
  showGlance();
}

async function showGlance() {
  const token = localStorage.glance;
  if (!token) {
    askForToken();
    return;
  }
  const response = await fetchGlance(token);
  if (response?.status === UNAUTHORIZED) {
    localStorage.removeItem("glance");
    askForToken(tell("symbol.wrong_token"));
    return;
  }
  if (!response?.ok) {
    show(html`<p class="quiet" role="alert">${tell("line.none")}</p>`);
    return;
  }
  const glance = await response.json();
  const caption = glance.glyph ? formatDateTime(glance.updated_at) : tell("symbol.empty");
  show(html`<h1>${glance.glyph ?? "·"}</h1><p class="quiet">${caption}</p>`);
}

async function fetchGlance(token) {
  try {
    return await fetch("v1/glance", { headers: { Authorization: `Bearer ${token}` } });
  } catch {
    // The resident cannot be reached. The page says so, and the next refresh tries again.
    return null;
  }
}

function refresh() {
  // Without a token the form is shown, and drawing it again would clear its error.
  if (localStorage.glance && !document.hidden) {
    showGlance();
  }
}

await loadPhrases();
setInterval(refresh, REFRESH_MS);
document.addEventListener("visibilitychange", refresh);
showGlance();
