// The Bench page: what happened, beside what the model has of it.
import { HistoryComparison } from "../bench/history_comparison.js";
import { Passage } from "../bench/passage.js";
import { SizeChart } from "../bench/size_chart.js";
import { EmptyState, ErrorMessage, withInlineCode } from "../components/elements.js";
import { html } from "../components/html.js";
import { CodeBlock } from "../components/markdown.js";
import { goToPage, NavLink, pageUrl } from "../components/page_links.js";
import { useGet } from "../connection/api.js";
import { formatMoney, formatNumber, formatPercent, joinFacts } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";

const HISTORY_TAB = "beside";
/** The other tabs, each of which draws the bench's report alone. */
const REPORT_TABS = { alone: AllPassages, changes: RequestChanges, raw: RawRequest };
const MAX_RAW_CHARACTERS = 300_000;

/**
 * The page shows the owner's bench as it is now, the request behind the entry `query.at`, or the bench that the group
 * or contract `query.view` would have. `query.seq` is the row to open the history at.
 */
export function BenchPage({ query }) {
  const benchQuery = { at: query.at, view: query.view };
  const { value: report, error } = useGet("context", benchQuery);

  // Only a request that has been sent can be compared with the one before it.
  const tabs = [HISTORY_TAB, ...Object.keys(REPORT_TABS)].filter((name) => name !== "changes" || query.at);
  const tab = tabs.includes(query.tab) ? query.tab : HISTORY_TAB;

  const drawTabLink = (name) =>
    html`<${NavLink} href=${pageUrl("bench", { ...query, tab: name })} isCurrent=${name === tab}>
      ${tell(`bench.${name}`)}
    <//>`;
  const comparison = html`<${HistoryComparison}
    report=${report}
    benchQuery=${benchQuery}
    startSeq=${query.seq ?? query.at}
  />`;

  return html`
    <div class="overview">
      <div>
        <${ViewChooser} query=${query} />
        ${report && html`<${BenchSize} report=${report} />`}
      </div>
      <${SizeChart} benchQuery=${benchQuery} chosenSeq=${report?.account?.request} tab=${query.tab} />
    </div>
    <nav class="tabs" aria-label=${tell("bench.tabs")}>${tabs.map(drawTabLink)}</nav>
    <${ErrorMessage} error=${error} />
    ${report && !report.exact && html`<p class="problem">${tell("bench.inexact")}</p>`}
    ${tab === HISTORY_TAB && !error && comparison}
    ${tab !== HISTORY_TAB && report && html`<${ReportTab} tab=${tab} report=${report} />`}
  `;
}

function ViewChooser({ query }) {
  const { value: views = [] } = useGet("context/views");
  const chosenView = query.at ? "past" : (query.view ?? "");
  const choose = (event) => goToPage("bench", { view: event.target.value, tab: query.tab });
  return html`<div class="choices">
    <label>
      ${tell("bench.view_as")}
      <select value=${chosenView} onChange=${choose}>
        <option value="">${tell("bench.own")}</option>
        ${query.at && html`<option value="past" disabled>${tell("bench.past", { seq: query.at })}</option>`}
        ${views.map((view) => html`<option value=${view.view}>${view.label ?? describeNewView(view)}</option>`)}
      </select>
    </label>
    ${query.at && html`<a href=${pageUrl("bench")}>${tell("bench.now")}</a>`}
  </div>`;
}

function describeNewView({ view, contract }) {
  return contract ? tell("bench.contract", { name: view }) : tell("bench.room");
}

/** The size in tokens: as the provider counted it for a request that was sent, and otherwise as an estimate. */
function BenchSize({ report }) {
  const { account, model } = report;
  const tokens = account?.tokens?.input ?? report.tokens;
  const facts = { window: report.window, model };
  const caption = account?.tokens ? tell("bench.tokens", facts) : tell("bench.about", facts);
  const meter = html`<meter value=${tokens} max=${report.window} aria-label=${tell("bench.share")} />`;
  return html`
    <p class="size"><strong>${formatNumber(tokens)}</strong> ${caption}</p>
    ${account ? html`<p class="quiet">${describeRequest(account)}</p>` : meter}
  `;
}

function describeRequest(account) {
  return joinFacts([
    account.tokens && describeCacheHits(account.tokens),
    account.cost !== null && tell("bench.cost", { cost: formatMoney(account.cost) }),
    account.ms !== null && `${formatNumber(account.ms)} ms`,
    account.purpose !== "chat" && tell(`usage.${account.purpose}`),
    tell(`route.${account.reason}`),
  ]);
}

function describeCacheHits(tokens) {
  const cached = tokens.cached ?? 0;
  return tell("bench.cached", { share: formatPercent(cached / (tokens.input || 1)), count: cached });
}

function ReportTab({ tab, report }) {
  return html`<div class="sheet" tabindex="0" role="region" aria-label=${tell(`bench.${tab}`)}>
    <div><${REPORT_TABS[tab]} report=${report} /></div>
  </div>`;
}

function AllPassages({ report }) {
  return report.passages.map((passage) => html`<${Passage} passage=${passage} withLink />`);
}

/** How a request differs from the one before it, which decides how much of it a provider can serve from its cache. */
function RequestChanges({ report }) {
  const { previous, gone, added } = report.account;
  if (!previous) {
    return html`<${EmptyState} code="bench.first" />`;
  }
  const previousUrl = pageUrl("bench", { at: previous, tab: "changes" });
  return html`
    <p>${describeChanges(report.account)} <a href=${previousUrl}>${tell("bench.previous", { seq: previous })}</a></p>
    ${gone.length > 0 && html`<h2>${tell("bench.gone")}</h2>`}
    ${gone.map((passage) => html`<${Passage} passage=${passage} change="gone" withLink />`)}
    ${added.length > 0 && html`<h2>${tell("bench.added")}</h2>`}
    ${added.map((index) => html`<${Passage} passage=${report.passages[index]} change="added" withLink />`)}
  `;
}

function describeChanges(account) {
  if (!account.exact) {
    return tell("bench.unsure");
  }
  const facts = { count: account.kept };
  return account.gone.length > 0 ? tell("bench.rewritten", facts) : tell("bench.extended", facts);
}

function RawRequest({ report }) {
  const json = JSON.stringify(report.request, null, 2);
  return html`
    ${json.length > MAX_RAW_CHARACTERS && html`<p class="quiet">${withInlineCode(tell("bench.cut"))}</p>`}
    <${CodeBlock} text=${json.slice(0, MAX_RAW_CHARACTERS)} language="json" />
  `;
}
