// The entry point of index.html. It lists the pages, draws the frame around them, and connects to the resident.
import { CountBadge } from "./components/elements.js";
import { html, render, useEffect, useRef, useState } from "./components/html.js";
import { Icon } from "./components/icons.js";
import { Notices } from "./components/notices.js";
import { pageUrl } from "./components/page_links.js";
import { stayConnected, useConnection } from "./connection/connection.js";
import { PassphraseGate } from "./custody/passphrase_dialog.js";
import { ConnectionErrorBanner, GapsBanner, MissingPageBanner, ReadOnlyBanner } from "./frame/banners.js";
import { applyTheme, TopBar } from "./frame/top_bar.js";
import { language } from "./i18n/language.js";
import { loadPhrases, tell } from "./i18n/phrases.js";

/**
 * The pages, in the order of the navigation. Each function fetches a page's modules and returns its component.
 * A page needs an icon of the same name, and the phrase `nav.NAME`.
 */
const PAGES = {
  stream: async () => (await import("./pages/stream.js")).StreamPage,
  bench: async () => (await import("./pages/bench.js")).BenchPage,
  work: async () => (await import("./pages/work.js")).WorkPage,
  memory: async () => (await import("./pages/memory.js")).MemoryPage,
  symbols: async () => (await import("./pages/symbols.js")).SymbolsPage,
  trust: async () => (await import("./pages/trust.js")).TrustPage,
  usage: async () => (await import("./pages/usage.js")).UsagePage,
  nodes: async () => (await import("./pages/nodes.js")).NodesPage,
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
  const Page = usePage(page, Boolean(receipt));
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
      ${showsPage && Page && html`<${Page} query=${query} />`}
      <${Notices} />
      <${PassphraseGate} />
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

/**
 * Returns a page's component, or undefined while it is being fetched. Once the first page is drawn, the others are
 * fetched too, so that they can still be opened if the resident goes away.
 */
function usePage(name, hasConnected) {
  const [components, setComponents] = useState({});
  const isDrawn = hasConnected && name in components;

  async function addPage(page) {
    const component = await fetchPage(page);
    setComponents((earlier) => ({ ...earlier, [page]: component }));
  }

  useEffect(() => {
    const wantedPages = isDrawn ? Object.keys(PAGES) : [name];
    wantedPages.filter((page) => !(page in components)).forEach(addPage);
  }, [name, isDrawn]);

  return components[name];
}

/** A browser may not ask again for a module that it has failed to fetch, so such a page offers a reload instead. */
function fetchPage(name) {
  return PAGES[name]().catch((error) => {
    console.warn(error);
    return MissingPageBanner;
  });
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
fetchPage(readRoute().page); // The first page's modules arrive while the phrases do.
await loadPhrases();
render(html`<${App} />`, document.body);
stayConnected(linkCode);
