// The page for a phone's home screen. It holds the glance's token, and no key.
import { html, render } from "./components/html.js";
import { loadWords, moment, tell } from "./i18n/phrases.js";

const EVERY = 60_000;
const show = (content) => render(html`<main class="glance">${content}</main>`, document.body);

function ask(problem) {
  const keep = (event) => {
    event.preventDefault();
    localStorage.glance = event.target.token.value.replace(/[^\w-]/g, "");
    look();
  };
  show(html`<form class="fields" onSubmit=${keep}>
    <label>${tell("symbol.paste")}<input name="token" type="password" autocomplete="off" required /></label>
    ${problem && html`<p class="problem" role="alert">${problem}</p>`}
    <button class="primary">${tell("memory.save")}</button>
  </form>`);
}

async function look() {
  if (!localStorage.glance) return ask();
  const answer = await fetch("v1/glance", { headers: { Authorization: `Bearer ${localStorage.glance}` } }).catch(() => null);
  if (answer?.status === 401) return localStorage.removeItem("glance"), ask(tell("symbol.wrong_token"));
  if (!answer?.ok) return show(html`<p class="quiet" role="alert">${tell("line.none")}</p>`);
  const { glyph, updated_at } = await answer.json();
  show(html`<h1>${glyph ?? "·"}</h1><p class="quiet">${glyph ? moment(updated_at) : tell("symbol.empty")}</p>`);
}

await loadWords();
const again = () => localStorage.glance && !document.hidden && look();
setInterval(again, EVERY);
document.addEventListener("visibilitychange", again);
look();
