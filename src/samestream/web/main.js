// The frame: the bar, the pages, and what is shown while there is no line.
import { dial, useLine } from "./connection/connection.js";
import { Bench } from "./pages/bench.js";
import { Memory } from "./pages/memory.js";
import { Nodes } from "./pages/nodes.js";
import { Stream } from "./pages/stream.js";
import { Symbols } from "./pages/symbols.js";
import { Trust } from "./pages/trust.js";
import { Usage } from "./pages/usage.js";
import { Work } from "./pages/work.js";
import { Gaps, Told, Trouble } from "./frame/banners.js";
import { html, render, useEffect, useRef, useState } from "./components/html.js";
import { Icon } from "./components/icons.js";
import { Count, IconButton, link, Notices, useNow } from "./components/elements.js";
import { language, loadWords, span, tell } from "./i18n/phrases.js";

const PAGES = {
  stream: Stream,
  bench: Bench,
  work: Work,
  memory: Memory,
  symbols: Symbols,
  trust: Trust,
  usage: Usage,
  nodes: Nodes,
};
const CODE = /^#([a-z2-7]{4}-){7}[a-z2-7]{4}$/i;

function route() {
  const [, page, query] = location.hash.match(/^#\/(\w+)(?:\?(.*))?$/) ?? [];
  return { page: Object.hasOwn(PAGES, page) ? page : "stream", query: Object.fromEntries(new URLSearchParams(query)) };
}

function App() {
  const [{ page, query }, setRoute] = useState(route);
  const [, setLanguage] = useState(language);
  const { receipt, status, candidates, trouble, gaps } = useLine();
  const waiting = { work: status?.orders, memory: candidates };
  const main = useRef();
  useEffect(
    () => addEventListener("hashchange", () => (CODE.test(location.hash) ? location.reload() : setRoute(route()))),
    [],
  );
  useEffect(() => void (document.title = `${tell(`nav.${page}`)} · Samestream`), [page, language]);
  const translate = () =>
    loadWords(language === "zh" ? "en" : "zh").then(() => setLanguage((localStorage.language = language)));
  const refused = trouble?.code.startsWith("handshake.");
  return html`<div class="frame" key=${language}>
    <header class="bar">
      <button type="button" class="skip" onClick=${() => (main.current.querySelector(".composer textarea") ?? main.current).focus()}>${tell("page.skip")}</button>
      <img src="icon.svg" alt="Samestream" width="24" height="24" />
      ${receipt && !trouble ? html`<${Receipt} receipt=${receipt} />` : html`<p class="receipt">${tell(trouble ? "line.none" : "line.dialling")}</p>`}
      <button type="button" class="plain" lang=${language === "zh" ? "en" : "zh-CN"} onClick=${() => translate().catch(() => {})}>
        ${language === "zh" ? "English" : "中文"}
      </button>
      <${IconButton} icon="moon" label=${tell("page.theme")} onClick=${turnTheme} />
    </header>
    <nav aria-label=${tell("nav.pages")}>
      ${Object.keys(PAGES).map(
        (name) => html`<a href=${link(name)} aria-current=${name === page ? "page" : undefined}>
          <${Icon} name=${name} /><span>${tell(`nav.${name}`)}</span>
          <${Count} count=${waiting[name]} />
        </a>`,
      )}
    </nav>
    <main ref=${main} tabindex="-1">
      <h1 class="unseen">${tell(`nav.${page}`)}</h1>
      ${trouble && html`<${Trouble} trouble=${trouble} alone=${!receipt || refused} />`}
      ${!trouble && status?.problem && html`<${Told} told=${status.problem} />`}
      ${receipt && !refused && gaps.length > 0 && html`<${Gaps} gaps=${gaps} />`}
      ${receipt && !refused && html`<${PAGES[page]} query=${query} />`}
      <${Notices} />
    </main>
  </div>`;
}

function Receipt({ receipt }) {
  const left = (Date.parse(receipt.ends_at) - useNow()) / 1000;
  const contract = receipt.scope === "revoked" ? tell("trust.revoked") : receipt.scope;
  return html`<p class="receipt">
    <span class="verified" title=${tell("line.verified", { persona: receipt.persona_id })}>
      <${Icon} name="check" /><span class="unseen">${tell("line.verified", { persona: "" })}</span>${receipt.persona_id.slice(0, 8)}
    </span>
    <a class="node" href=${link("nodes")} title=${tell("nav.nodes")}><span class="unseen">${tell("nav.nodes")} </span>${receipt.node}</a>
    <span>${tell(`presence.${receipt.state.toLowerCase()}`)}</span>
    <span>${receipt.model}</span>
    <a href=${link("trust")}>${contract ?? tell("line.no_contract")}${receipt.ends_at && left > 0 ? `${tell("page.comma")}${tell("trust.left", { time: span(left) })}` : ""}</a>
  </p>`;
}

function turnTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.theme || system) === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = localStorage.theme = next === system ? "" : next;
}

const code = CODE.test(location.hash) ? location.hash.replace(/\W/g, "").toLowerCase() : null;
if (code) history.replaceState(null, "", link("stream"));
document.documentElement.dataset.theme = localStorage.theme ?? "";
await loadWords();
render(html`<${App} />`, document.body);
dial(code);
