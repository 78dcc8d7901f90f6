// Requests, tokens, cost and cache hits, against the caps.
import { useGet } from "../connection/connection.js";
import { html } from "../components/html.js";
import { Empty, link, Problem, Section } from "../components/elements.js";
import { compact, money, number, percent, shortDay, tell } from "../i18n/phrases.js";

const SPANS = [7, 30, 90];
const SUMS = ["requests", "input_tokens", "cached_tokens", "output_tokens", "cost", "held"];

const total = (rows) => Object.fromEntries(SUMS.map((name) => [name, rows.reduce((sum, row) => sum + row[name], 0)]));
const hits = (sums) => sums.cached_tokens / (sums.input_tokens || 1);
const before = (day, n) => new Date(Date.parse(day) - n * 86_400_000).toISOString().slice(0, 10);

export function Usage({ query }) {
  const count = SPANS.find((each) => each === Number(query.days)) ?? 30;
  const { value: spending, error } = useGet("spending");
  const { value: rows } = useGet(spending && "usage", { since: spending && before(spending.today, count - 1) });
  if (!spending) return html`<${Problem} error=${error} />`;
  const { caps, used, today } = spending;
  const byDay = Map.groupBy(rows ?? [], (row) => row.day);
  const days = Array.from({ length: count }, (_, n) => before(today, count - 1 - n)).map((day) => ({
    day,
    ...total(byDay.get(day) ?? []),
  }));
  const tokens = {
    cached: (d) => d.cached_tokens,
    fresh: (d) => d.input_tokens - d.cached_tokens,
    output: (d) => d.output_tokens,
  };
  const costs = { cost: (d) => d.cost, ...(days.some((d) => d.held) && { held: (d) => d.held }) };
  return html`<div class="sheet" tabindex="0" role="region" aria-label=${tell("nav.usage")}><div>
    <div class="tiles">
      ${["daily_requests", "monthly_requests", "daily", "monthly"].map((name) => {
        const shown = name.endsWith("requests") ? number : money;
        return html`<div class="card">
          <h2>${tell(`spend.${name}`)}</h2>
          <p class="size"><strong>${shown(used[name])}</strong> ${caps[name] === null ? tell("spend.no_cap") : tell("spend.of", { cap: shown(caps[name]) })}</p>
          ${caps[name] !== null && html`<meter class=${used[name] >= 0.8 * caps[name] ? "near" : ""} value=${used[name]} max=${caps[name]} aria-label=${tell(`spend.${name}`)} />`}
        </div>`;
      })}
    </div>
    <nav class="tabs" aria-label=${tell("spend.span")}>
      ${SPANS.map((n) => html`<a href=${link("usage", { days: n })} aria-current=${n === count ? "true" : undefined}>${tell("spend.days", { count: n })}</a>`)}
    </nav>
    ${rows?.length === 0 && html`<${Empty} code="spend.empty" />`}
    ${
      rows?.length > 0 &&
      html`<div class="charts">
        <${Bars} name="tokens" days=${days} parts=${tokens} shown=${compact} />
        <${Bars} name="hits" days=${days} parts=${{ cached: hits }} shown=${percent} least=${1} />
        <${Bars} name="cost" days=${days} parts=${costs} shown=${money} cap=${caps.daily} />
        <${Bars} name="requests" days=${days} parts=${{ requests: (d) => d.requests }} shown=${compact} cap=${caps.daily_requests} />
      </div>
      <${Table} rows=${rows} />`
    }
  </div></div>`;
}

function Bars({ name, days, parts, shown, cap = null, least = 0 }) {
  const series = Object.entries(parts);
  const height = (day) => series.reduce((sum, [, part]) => sum + part(day), 0);
  const top = Math.max(...days.map(height), cap ?? 0, least);
  const date = (day) => shortDay(`${day}T12:00`);
  const said = (day) =>
    `${date(day.day)}: ${series.map(([key, part]) => `${tell(`spend.${key}`)} ${shown(part(day))}`).join(", ")}`;
  const scaled = (value) => (96 * value) / (top || 1);
  return html`<${Section} title=${tell(`spend.${name}`)} aside=${html`<span class="quiet">${tell("spend.scale", { top: shown(top) })}</span>`}>
    <figure class="bars">
      <svg viewBox="0 0 ${days.length} 100" preserveAspectRatio="none" role="img" aria-label=${days
        .filter((day) => day.requests)
        .map(said)
        .join("; ")}>
        ${days.map((day, n) => {
          let y = 100;
          return html`<g><title>${said(day)}</title>
            ${series.map(([key, part]) => html`<rect class=${key} x=${n + 0.14} width="0.72" y=${(y -= scaled(part(day)))} height=${scaled(part(day))} />`)}
          </g>`;
        })}
        ${cap !== null && html`<path class="cap" d="M0 ${100 - scaled(cap)}H${days.length}" />`}
      </svg>
      <figcaption>
        <span>${date(days[0].day)}</span>
        ${series.length > 1 && series.map(([key]) => html`<span class="key ${key}">${tell(`spend.${key}`)}</span>`)}
        ${cap !== null && html`<span class="key cap">${tell("spend.cap")}</span>`}
        <span>${date(days.at(-1).day)}</span>
      </figcaption>
    </figure>
  <//>`;
}

function Table({ rows }) {
  const groups = [
    ...Map.groupBy(rows, (row) => `${row.model} · ${tell(`usage.${row.purpose}`)}`),
    [tell("usage.total"), rows],
  ];
  return html`<${Section} title=${tell("spend.by_model")}>
    <div class="wide" tabindex="0"><table class="figures">
      <thead><tr><th>${tell("spend.model")}</th>${["requests", "input", "hits", "output", "cost"].map((name) => html`<th>${tell(`spend.${name}`)}</th>`)}</tr></thead>
      <tbody>
        ${groups.map(([name, some]) => {
          const sums = total(some);
          const cells = [
            number(sums.requests),
            number(sums.input_tokens),
            percent(hits(sums)),
            number(sums.output_tokens),
            money(sums.cost),
          ];
          return html`<tr><th scope="row">${name}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`;
        })}
      </tbody>
    </table></div>
  <//>`;
}
