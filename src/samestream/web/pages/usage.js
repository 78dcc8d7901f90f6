// The Usage page: requests, tokens, cost and cache hits, against the caps.
import { EmptyState, ErrorMessage, Section } from "../components/elements.js";
import { html } from "../components/html.js";
import { NavLink, pageUrl } from "../components/page_links.js";
import { useGet } from "../connection/api.js";
import { formatCompact, formatMoney, formatNumber, formatPercent } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";
import { BarChart } from "../usage/bar_chart.js";

const PERIODS_IN_DAYS = [7, 30, 90];
const DEFAULT_DAYS = 30;
const DAY_MS = 86_400_000;

/** The caps, in the order of their tiles, each with the format of its amounts. */
const FORMAT_BY_CAP = {
  daily_requests: formatNumber,
  monthly_requests: formatNumber,
  daily: formatMoney,
  monthly: formatMoney,
};
/** From this share of a cap on, its meter has a warning colour. */
const NEAR_CAP_SHARE = 0.8;
/** These fields of a usage row add up. `held` is the most that requests with no reported cost can have cost. */
const SUMMED_FIELDS = ["requests", "input_tokens", "cached_tokens", "output_tokens", "cost", "held"];

/** The page covers the last `query.days` days. */
export function UsagePage({ query }) {
  const dayCount = PERIODS_IN_DAYS.find((days) => days === Number(query.days)) ?? DEFAULT_DAYS;
  const { value: spending, error } = useGet("spending");
  // The days are counted from the resident's today, which may differ from the browser's.
  const days = spending ? daysUpTo(spending.today, dayCount) : [];
  const { value: rows } = useGet(spending ? "usage" : null, { since: days[0] });
  if (!spending) {
    return html`<${ErrorMessage} error=${error} />`;
  }

  const drawTile = (name) => html`<${CapTile} name=${name} used=${spending.used[name]} cap=${spending.caps[name]} />`;
  const drawPeriodLink = (count) =>
    html`<${NavLink} href=${pageUrl("usage", { days: count })} isCurrent=${count === dayCount}>
      ${tell("spend.days", { count })}
    <//>`;
  return html`<div class="sheet" tabindex="0" role="region" aria-label=${tell("nav.usage")}>
    <div>
      <div class="tiles">${Object.keys(FORMAT_BY_CAP).map(drawTile)}</div>
      <nav class="tabs" aria-label=${tell("spend.span")}>${PERIODS_IN_DAYS.map(drawPeriodLink)}</nav>
      ${rows?.length === 0 && html`<${EmptyState} code="spend.empty" />`}
      ${rows?.length > 0 && html`<${Charts} rows=${rows} days=${days} caps=${spending.caps} />`}
      ${rows?.length > 0 && html`<${ModelTable} rows=${rows} />`}
    </div>
  </div>`;
}

/** Returns so many ISO dates in order, of which `lastDay` is the last. */
function daysUpTo(lastDay, count) {
  const days = [];
  for (let daysBack = count - 1; daysBack >= 0; daysBack -= 1) {
    const midnight = new Date(Date.parse(lastDay) - daysBack * DAY_MS);
    const [date] = midnight.toISOString().split("T");
    days.push(date);
  }
  return days;
}

function sumRows(rows) {
  const totals = {};
  for (const field of SUMMED_FIELDS) {
    totals[field] = rows.reduce((sum, row) => sum + row[field], 0);
  }
  return totals;
}

function cacheHitShare(totals) {
  return totals.cached_tokens / (totals.input_tokens || 1);
}

function CapTile({ name, used, cap }) {
  const format = FORMAT_BY_CAP[name];
  const title = tell(`spend.${name}`);
  const hasCap = cap !== null;
  const limit = hasCap ? tell("spend.of", { cap: format(cap) }) : tell("spend.no_cap");
  const isNear = hasCap && used >= NEAR_CAP_SHARE * cap;
  return html`<div class="card">
    <h2>${title}</h2>
    <p class="size"><strong>${format(used)}</strong> ${limit}</p>
    ${hasCap && html`<meter class=${isNear ? "near" : ""} value=${used} max=${cap} aria-label=${title} />`}
  </div>`;
}

function Charts({ rows, days, caps }) {
  const rowsByDay = Map.groupBy(rows, (row) => row.day);
  const dayTotals = days.map((day) => ({ day, ...sumRows(rowsByDay.get(day) ?? []) }));

  const tokenSeries = {
    cached: (totals) => totals.cached_tokens,
    fresh: (totals) => totals.input_tokens - totals.cached_tokens,
    output: (totals) => totals.output_tokens,
  };
  const hitSeries = { cached: cacheHitShare };
  const costSeries = { cost: (totals) => totals.cost };
  if (dayTotals.some((totals) => totals.held)) {
    costSeries.held = (totals) => totals.held;
  }
  const requestSeries = { requests: (totals) => totals.requests };

  return html`<div class="charts">
    <${BarChart} name="tokens" dayTotals=${dayTotals} series=${tokenSeries} format=${formatCompact} />
    <${BarChart} name="hits" dayTotals=${dayTotals} series=${hitSeries} format=${formatPercent} minimumTop=${1} />
    <${BarChart} name="cost" dayTotals=${dayTotals} series=${costSeries} format=${formatMoney} cap=${caps.daily} />
    <${BarChart}
      name="requests"
      dayTotals=${dayTotals}
      series=${requestSeries}
      format=${formatCompact}
      cap=${caps.daily_requests}
    />
  </div>`;
}

function ModelTable({ rows }) {
  const rowsByLabel = Map.groupBy(rows, (row) => `${row.model} · ${tell(`usage.${row.purpose}`)}`);
  return html`<${Section} title=${tell("spend.by_model")}>
    <div class="wide" tabindex="0">
      <table class="figures">
        <thead>
          <tr>
            <th>${tell("spend.model")}</th>
            <th>${tell("spend.requests")}</th>
            <th>${tell("spend.input")}</th>
            <th>${tell("spend.hits")}</th>
            <th>${tell("spend.output")}</th>
            <th>${tell("spend.cost")}</th>
          </tr>
        </thead>
        <tbody>
          ${[...rowsByLabel].map(([label, group]) => html`<${TotalsRow} label=${label} totals=${sumRows(group)} />`)}
          <${TotalsRow} label=${tell("usage.total")} totals=${sumRows(rows)} />
        </tbody>
      </table>
    </div>
  <//>`;
}

function TotalsRow({ label, totals }) {
  return html`<tr>
    <th scope="row">${label}</th>
    <td>${formatNumber(totals.requests)}</td>
    <td>${formatNumber(totals.input_tokens)}</td>
    <td>${formatPercent(cacheHitShare(totals))}</td>
    <td>${formatNumber(totals.output_tokens)}</td>
    <td>${formatMoney(totals.cost)}</td>
  </tr>`;
}
