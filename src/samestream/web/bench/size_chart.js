// The bench's size over the latest requests, with the sleeps that brought it down.
import { useGet } from "../connection/connection.js";
import { html } from "../components/html.js";
import { go, IconButton } from "../components/elements.js";
import { compact, moment, number, tell } from "../i18n/phrases.js";

export function SizeChart({ looking, chosen, tab }) {
  const { value } = useGet("context/sizes", looking);
  if (!value) return html`<figure class="sizes" />`;
  const { requests, sleeps, target } = value;
  if (!requests.length) return html`<figure class="sizes"><p class="quiet">${tell("bench.no_sizes")}</p></figure>`;
  const most = Math.max(...requests.map((each) => each.tokens));
  const top = (most > target / 2 ? Math.max(most, target) : most) * 1.15;
  const y = (tokens) => 100 - (100 * tokens) / top;
  const steps = requests.map(({ tokens }, n) => `L${n} ${y(tokens)}H${n + 1}`).join("");
  const place = (seq) => requests.filter((each) => each.seq < seq).length;
  const at = chosen ? place(chosen) : requests.length;
  const show = (request) => go("bench", { at: request.seq, tab });
  const label = tell("bench.chart", { count: requests.length, most, sleeps: sleeps.length });
  return html`<figure class="sizes">
    <svg viewBox="0 0 ${requests.length} 100" preserveAspectRatio="none" role="img" aria-label=${label}>
      <path class="area" d="M0 100${steps}V100Z" /><path class="edge" d="M${steps.slice(1)}" />
      ${target < top && html`<path class="cap" d="M0 ${y(target)}H${requests.length}" />`}
      ${sleeps.map((seq) => html`<path class="sleep" d="M${place(seq)} 0V100" />`)}
      ${requests.map(
        (
          each,
          n,
        ) => html`<rect class=${each.seq === chosen ? "chosen" : ""} x=${n} width="1" height="100" onClick=${() => show(each)}>
          <title>#${each.seq} · ${moment(each.at)} · ${number(each.tokens)}</title>
        </rect>`,
      )}
    </svg>
    <figcaption>
      <span>${tell("bench.sizes", { count: requests.length, most: compact(most) })}</span>
      ${sleeps.length > 0 && html`<span class="key sleep">${tell("bench.sleeps", { count: sleeps.length })}</span>`}
      ${target < top && html`<span class="key cap">${tell("bench.target")}</span>`}
      <${IconButton} icon="left" label=${tell("bench.earlier")} disabled=${!requests[at - 1]} onClick=${() => show(requests[at - 1])} />
      <${IconButton} icon="right" label=${tell("bench.later")} disabled=${!requests[at + 1]} onClick=${() => show(requests[at + 1])} />
    </figcaption>
  </figure>`;
}
