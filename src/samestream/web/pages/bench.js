// History beside bench: what happened, and what the model has of it.
import { useGet } from "../connection/connection.js";
import { html } from "../components/html.js";
import { Code } from "../components/markdown.js";
import { coded, Empty, go, link, Problem } from "../components/elements.js";
import { money, number, percent, tell } from "../i18n/phrases.js";
import { Beside, Passage } from "../bench/history_comparison.js";
import { SizeChart } from "../bench/size_chart.js";

const TABS = ["beside", "alone", "changes", "raw"];
const LONGEST_RAW = 300_000; // characters

export function Bench({ query }) {
  const looking = { at: query.at, view: query.view };
  const { value: context, error } = useGet("context", looking);
  const { value: views = [] } = useGet("context/views");
  const tabs = TABS.filter((tab) => tab !== "changes" || query.at);
  const tab = tabs.includes(query.tab) ? query.tab : "beside";
  const choose = ({ target }) => go("bench", { view: target.value, tab: query.tab });
  return html`
    <div class="overview">
      <div>
        <div class="choices">
          <label>${tell("bench.view_as")}
            <select value=${query.at ? "past" : (query.view ?? "")} onChange=${choose}>
              <option value="">${tell("bench.own")}</option>
              ${query.at && html`<option value="past" disabled>${tell("bench.past", { seq: query.at })}</option>`}
              ${views.map(({ view, label, contract }) => html`<option value=${view}>${label ?? tell(contract ? "bench.contract" : "bench.room", { name: view })}</option>`)}
            </select>
          </label>
          ${query.at && html`<a href=${link("bench")}>${tell("bench.now")}</a>`}
        </div>
        ${context && html`<${Figures} context=${context} />`}
      </div>
      <${SizeChart} looking=${looking} chosen=${context?.account?.request} tab=${query.tab} />
    </div>
    <nav class="tabs" aria-label=${tell("bench.tabs")}>
      ${tabs.map((name) => html`<a href=${link("bench", { ...query, tab: name })} aria-current=${name === tab ? "true" : undefined}>${tell(`bench.${name}`)}</a>`)}
    </nav>
    <${Problem} error=${error} />
    ${context && !context.exact && html`<p class="problem">${tell("bench.inexact")}</p>`}
    ${
      tab === "beside"
        ? !error && html`<${Beside} context=${context} looking=${looking} seq=${query.seq ?? query.at} />`
        : context &&
          html`<div class="sheet" tabindex="0" role="region" aria-label=${tell(`bench.${tab}`)}><div><${{ alone: Alone, changes: Changes, raw: Raw }[tab]} context=${context} /></div></div>`
    }
  `;
}

function Figures({ context: { account, tokens, window, model } }) {
  const used = account?.tokens;
  const size = used?.input ?? tokens;
  const facts = account && [
    used && tell("bench.cached", { share: percent((used.cached ?? 0) / (used.input || 1)), count: used.cached ?? 0 }),
    account.cost !== null && tell("bench.cost", { cost: money(account.cost) }),
    account.ms !== null && `${number(account.ms)} ms`,
    account.purpose !== "chat" && tell(`usage.${account.purpose}`),
    tell(`route.${account.reason}`),
  ];
  return html`
    <p class="size"><strong>${number(size)}</strong> ${tell(used ? "bench.tokens" : "bench.about", { window, model })}</p>
    ${facts ? html`<p class="quiet">${facts.filter(Boolean).join(" · ")}</p>` : html`<meter value=${size} max=${window} aria-label=${tell("bench.share")} />`}
  `;
}

const Alone = ({ context }) => context.passages.map((passage) => html`<${Passage} passage=${passage} linked />`);

function Changes({ context: { account, passages } }) {
  const { previous, kept, gone, added } = account;
  if (!previous) return html`<${Empty} code="bench.first" />`;
  return html`
    <p>${tell(!account.exact ? "bench.unsure" : gone.length ? "bench.rewritten" : "bench.extended", { count: kept })} <a href=${link("bench", { at: previous, tab: "changes" })}>${tell("bench.previous", { seq: previous })}</a></p>
    ${gone.length > 0 && html`<h2>${tell("bench.gone")}</h2>`}
    ${gone.map((passage) => html`<${Passage} passage=${passage} tone="gone" linked />`)}
    ${added.length > 0 && html`<h2>${tell("bench.added")}</h2>`}
    ${added.map((n) => html`<${Passage} passage=${passages[n]} tone="added" linked />`)}
  `;
}

function Raw({ context }) {
  const text = JSON.stringify(context.request, null, 2);
  const cut = text.length > LONGEST_RAW;
  return html`${cut && html`<p class="quiet">${coded(tell("bench.cut"))}</p>`}<${Code} text=${text.slice(0, LONGEST_RAW)} language="json" />`;
}
