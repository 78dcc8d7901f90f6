// The chart of the bench's size over the latest requests, with the sleeps that brought it down.
import { IconButton } from "../components/elements.js";
import { html } from "../components/html.js";
import { goToPage } from "../components/page_links.js";
import { useGet } from "../connection/api.js";
import { formatCompact, formatDateTime, formatNumber } from "../i18n/formats.js";
import { tell } from "../i18n/phrases.js";

/** In the chart's own units, each request is 1 wide and the whole is this high. */
const HEIGHT = 100;
/** The top of the chart is this many times its highest value. */
const HEADROOM = 1.15;

/** The chart. `chosenSeq` is the request that the page shows. A click on another shows that one, in the same `tab`. */
export function SizeChart({ benchQuery, chosenSeq, tab }) {
  const { value: sizes } = useGet("context/sizes", benchQuery);
  if (!sizes) {
    return html`<figure class="sizes" />`;
  }
  const { requests, sleeps, target } = sizes;
  if (requests.length === 0) {
    return html`<figure class="sizes"><p class="quiet">${tell("bench.no_sizes")}</p></figure>`;
  }

  const mostTokens = Math.max(...requests.map((request) => request.tokens));
  // A target that is far above every request is left out, because it would flatten the chart.
  const highestValue = mostTokens > target / 2 ? Math.max(mostTokens, target) : mostTokens;
  const topTokens = highestValue * HEADROOM;
  const showsTarget = target < topTokens;

  const xOf = (seq) => requests.filter((request) => request.seq < seq).length;
  const yOf = (tokens) => HEIGHT - (HEIGHT * tokens) / topTokens;
  const steps = requests.map((request, index) => `L${index} ${yOf(request.tokens)}H${index + 1}`).join("");
  const outline = steps.replace(/^L/, "M");

  const showRequest = (request) => goToPage("bench", { at: request.seq, tab });
  const drawColumn = (request, index) =>
    html`<${Column} request=${request} x=${index} isChosen=${request.seq === chosenSeq} onShow=${showRequest} />`;

  const chosenIndex = chosenSeq ? xOf(chosenSeq) : requests.length;
  const earlier = requests[chosenIndex - 1];
  const later = requests[chosenIndex + 1];
  const label = tell("bench.chart", { count: requests.length, most: mostTokens, sleeps: sleeps.length });

  return html`<figure class="sizes">
    <svg viewBox="0 0 ${requests.length} ${HEIGHT}" preserveAspectRatio="none" role="img" aria-label=${label}>
      <path class="area" d="M0 ${HEIGHT}${steps}V${HEIGHT}Z" />
      <path class="edge" d=${outline} />
      ${showsTarget && html`<path class="cap" d="M0 ${yOf(target)}H${requests.length}" />`}
      ${sleeps.map((seq) => html`<path class="sleep" d="M${xOf(seq)} 0V${HEIGHT}" />`)}
      ${requests.map(drawColumn)}
    </svg>
    <figcaption>
      <span>${tell("bench.sizes", { count: requests.length, most: formatCompact(mostTokens) })}</span>
      ${sleeps.length > 0 && html`<span class="key sleep">${tell("bench.sleeps", { count: sleeps.length })}</span>`}
      ${showsTarget && html`<span class="key cap">${tell("bench.target")}</span>`}
      <${StepButton} icon="left" label=${tell("bench.earlier")} request=${earlier} onShow=${showRequest} />
      <${StepButton} icon="right" label=${tell("bench.later")} request=${later} onShow=${showRequest} />
    </figcaption>
  </figure>`;
}

/** The area over one request that takes a click and shows a tooltip. */
function Column({ request, x, isChosen, onShow }) {
  const show = () => onShow(request);
  return html`<rect class=${isChosen ? "chosen" : ""} x=${x} width="1" height=${HEIGHT} onClick=${show}>
    <title>#${request.seq} · ${formatDateTime(request.at)} · ${formatNumber(request.tokens)}</title>
  </rect>`;
}

function StepButton({ icon, label, request, onShow }) {
  return html`<${IconButton} icon=${icon} label=${label} disabled=${!request} onClick=${() => onShow(request)} />`;
}
