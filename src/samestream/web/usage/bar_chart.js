// A chart with one stacked bar for each day.
import { Section } from "../components/elements.js";
import { html } from "../components/html.js";
import { formatShortDay } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";

// In the chart's own units, each day is 1 wide.
const HEIGHT = 100;
const TALLEST_BAR = 96;
const BAR_WIDTH = 0.72;
const BAR_MARGIN = 0.14;

/**
 * A card with the chart, titled by the phrase `spend.NAME`.
 *
 * - `series` maps each part of a bar, from the bottom up, to the function that takes its value from a day's totals.
 *   A part's name is also its CSS class and its phrase.
 * - `format` writes a value.
 * - `cap` is drawn as a line, and the scale reaches at least to it and to `minimumTop`.
 */
export function BarChart({ name, dayTotals, series, format, cap = null, minimumTop = 0 }) {
  const partNames = Object.keys(series);
  const sumOfParts = (totals) => partNames.reduce((sum, part) => sum + series[part](totals), 0);
  const top = Math.max(...dayTotals.map(sumOfParts), cap ?? 0, minimumTop);
  const heightOf = (value) => (TALLEST_BAR * value) / (top || 1);

  function describeDay(totals) {
    const parts = partNames.map((part) => `${tell(`spend.${part}`)} ${format(series[part](totals))}`);
    return `${formatDate(totals.day)}: ${parts.join(", ")}`;
  }

  function drawBar(totals, index) {
    const rectangles = [];
    let y = HEIGHT;
    for (const part of partNames) {
      const height = heightOf(series[part](totals));
      y -= height;
      rectangles.push(html`<rect class=${part} x=${index + BAR_MARGIN} width=${BAR_WIDTH} y=${y} height=${height} />`);
    }
    return html`<g><title>${describeDay(totals)}</title>${rectangles}</g>`;
  }

  const busyDays = dayTotals.filter((totals) => totals.requests > 0);
  const label = busyDays.map(describeDay).join("; ");
  const scale = html`<span class="quiet">${tell("spend.scale", { top: format(top) })}</span>`;
  const drawKey = (part) => html`<span class="key ${part}">${tell(`spend.${part}`)}</span>`;

  return html`<${Section} title=${tell(`spend.${name}`)} aside=${scale}>
    <figure class="bars">
      <svg viewBox="0 0 ${dayTotals.length} ${HEIGHT}" preserveAspectRatio="none" role="img" aria-label=${label}>
        ${dayTotals.map(drawBar)}
        ${cap !== null && html`<path class="cap" d="M0 ${HEIGHT - heightOf(cap)}H${dayTotals.length}" />`}
      </svg>
      <figcaption>
        <span>${formatDate(dayTotals[0].day)}</span>
        ${partNames.length > 1 && partNames.map(drawKey)}
        ${cap !== null && html`<span class="key cap">${tell("spend.cap")}</span>`}
        <span>${formatDate(dayTotals.at(-1).day)}</span>
      </figcaption>
    </figure>
  <//>`;
}

/** A bare date would be read as midnight in UTC, which is the day before in the west. With a time it is local. */
function formatDate(day) {
  return formatShortDay(`${day}T12:00`);
}
