// The entry point of index.html. It lists the pages, draws the frame around them, and connects to the resident.
import { CountBadge } from "./components/elements.js";
import { html, render, useEffect, useRef, useState } from "./components/html.js";
import { Icon } from "./components/icons.js";
import { pageUrl } from "./components/links.js";
import { Notices } from "./components/notices.js";
import { stayConnected, useConnection } from "./connection/connection.js";
import { ConnectionErrorBanner, GapsBanner, ReadOnlyBanner } from "./frame/banners.js";
import { applyTheme, TopBar } from "./frame/top_bar.js";
import { language } from "./i18n/language.js";
import { loadPhrases, tell } from "./i18n/phrases.js";
import { BenchPage } from "./pages/bench.js";
import { MemoryPage } from "./pages/memory.js";
import { NodesPage } from "./pages/nodes.js";
import { StreamPage } from "./pages/stream.js";
import { SymbolsPage } from "./pages/symbols.js";
import { TrustPage } from "./pages/trust.js";
import { UsagePage } from "./pages/usage.js";
import { WorkPage } from "./pages/work.js";

/** The pages, in the order of the navigation. Each needs an icon of the same name, and the phrase `nav.NAME`. */
const PAGES = {
  stream: StreamPage,
  bench: BenchPage,
  work: WorkPage,
  memory: MemoryPage,
  symbols: SymbolsPage,
  trust: TrustPage,
  usage: UsagePage,
  nodes: NodesPage,
};
const DEFAULT_PAGE = "stream";

/** A page's address has this fragment: its name, and perhaps a query. */
const PAGE_FRAGMENT = /^#\/(\w+)(?:\?(.*))?$/;
/** A sign-in link has this fragment: a code of eight groups of four characters. */
const SIGN_IN_FRAGMENT = /^#([a-z2-7]{4}-){7}[a-z2-7]{4}$/i;

function App() {
  const { page, query } = useRoute();
  const { receipt, status, candidates, connectionError, gaps } = useConnection();
  const [, onLanguageChange] = useState(language);
  const mainRef = useRef();

  useEffect(() => {
    document.title = `${tell(`nav.${page}`)} · Samestream`;
  }, [page, language]);

  function skipToPage() {
    const target = mainRef.current.querySelector(".composer textarea") ?? mainRef.current;
    target.focus();
  }

  // A page stays readable while the connection is lost, but it is emptied once a handshake has been refused.
  const isRefused = connectionError?.code.startsWith("handshake.");
  const showsPage = Boolean(receipt) && !isRefused;

  // The key makes everything start afresh in another language, including what was fetched from the resident.
  return html`<div class="frame" key=${language}>
    <${TopBar}
      receipt=${receipt}
      connectionError=${connectionError}
      onSkip=${skipToPage}
      onLanguageChange=${onLanguageChange}
    />
    <${Navigation} currentPage=${page} waitingByPage=${{ work: status?.orders, memory: candidates }} />
    <main ref=${mainRef} tabindex="-1">
      <h1 class="unseen">${tell(`nav.${page}`)}</h1>
      ${connectionError && html`<${ConnectionErrorBanner} error=${connectionError} fillsPage=${!showsPage} />`}
      ${!connectionError && status?.problem && html`<${ReadOnlyBanner} problem=${status.problem} />`}
      ${showsPage && gaps.length > 0 && html`<${GapsBanner} gaps=${gaps} />`}
      ${showsPage && html`<${PAGES[page]} query=${query} />`}
      <${Notices} />
    </main>
  </div>`;
}

function Navigation({ currentPage, waitingByPage }) {
  const drawLink = (page) =>
    html`<a href=${pageUrl(page)} aria-current=${page === currentPage ? "page" : undefined}>
      <${Icon} name=${page} />
      <span>${tell(`nav.${page}`)}</span>
      <${CountBadge} count=${waitingByPage[page]} />
    </a>`;
  return html`<nav aria-label=${tell("nav.pages")}>${Object.keys(PAGES).map(drawLink)}</nav>`;
}

/** Returns the `{ page, query }` in the address bar, and renders again whenever that changes. */
function useRoute() {
  const [route, setRoute] = useState(readRoute);
  useEffect(() => {
    addEventListener("hashchange", () => {
      if (SIGN_IN_FRAGMENT.test(location.hash)) {
        location.reload(); // A sign-in link was opened in this tab, and its code is read only at the start.
      } else {
        setRoute(readRoute());
      }
    });
  }, []);
  return route;
}

function readRoute() {
  const [, name, queryText] = location.hash.match(PAGE_FRAGMENT) ?? [];
  return {
    page: Object.hasOwn(PAGES, name) ? name : DEFAULT_PAGE,
    query: Object.fromEntries(new URLSearchParams(queryText)),
  };
}

/** Returns the code of the sign-in link that opened the page, or null. It is a secret, so it leaves the address bar. */
function takeLinkCode() {
  if (!SIGN_IN_FRAGMENT.test(location.hash)) {
    return null;
  }
  const code = location.hash.replace(/\W/g, "").toLowerCase();
  history.replaceState(null, "", pageUrl(DEFAULT_PAGE));
  return code;
}

const linkCode = takeLinkCode();
applyTheme();
await loadPhrases();
render(html`<${App} />`, document.body);
stayConnected(linkCode);
