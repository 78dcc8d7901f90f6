// Finding a place in the stream: by words, or by day.
import { call, useLine } from "../connection/connection.js";
import { html, useEffect, useState } from "../components/html.js";
import { Icon } from "../components/icons.js";
import { Dialog, go, link, Problem, useAction, When } from "../components/elements.js";
import { knows, tell } from "../i18n/phrases.js";

export function Search({ day }) {
  const [hits, show] = useState(null);
  const { act, error } = useAction();
  const [asked, ask] = useState("");
  const find = (query) => call("POST", "recall", { query, k: 30 });
  const search = act(async ({ target }) => {
    const query = target.query.value.trim();
    if (query) ask(query), show(await find(query));
  });
  const again = (found) => show((shown) => shown && found); // a hit may have been erased
  useEffect(() => void (hits && find(asked).then(again, () => {})), [useLine().mark]);
  const jump = ({ target }) => target.value >= "1900" && go("stream", { day: target.value });
  return html`<div class="toolbar">
    <form role="search" onSubmit=${search}>
      <${Icon} name="search" /><input type="search" name="query" aria-label=${tell("stream.search")} placeholder=${tell("stream.search")} />
    </form>
    <input type="date" value=${day} max="2999-12-31" aria-label=${tell("stream.jump")} title=${tell("stream.jump")} onChange=${jump} />
    <${Problem} error=${error} />
    ${
      hits &&
      html`<${Dialog} title=${tell("stream.found", { count: hits.length })} onClose=${() => show(null)}>
      ${!hits.length && html`<p>${tell("stream.no_hits")}</p>`}
      <ul class="hits" onClick=${() => show(null)}>
        ${hits.map(
          (hit) => html`<li><a href=${hit.path ? link("memory", { path: hit.path }) : link("stream", { seq: hit.seq })}>
            <small>${hit.path ?? (!hit.source_id && knows(`who.${hit.speaker}`) ? tell(`who.${hit.speaker}`) : hit.speaker)} · <${When} at=${hit.at} /></small>
            <span>${hit.text.slice(0, 400)}</span>
          </a></li>`,
        )}
      </ul>
    <//>`
    }
  </div>`;
}
