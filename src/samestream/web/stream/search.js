// The bar above the stream, which finds a place in it by words or by day.
import { Dialog } from "../components/dialogs.js";
import { DateTime, ErrorMessage } from "../components/elements.js";
import { html, useEffect, useState } from "../components/html.js";
import { Icon } from "../components/icons.js";
import { useOperation } from "../components/operation.js";
import { goToPage, pageUrl } from "../components/page_links.js";
import { call } from "../connection/api.js";
import { useConnection } from "../connection/connection.js";
import { formatDateTime } from "../i18n/formats.js";
import { tell, tellName } from "../i18n/phrases.js";

const MAX_HITS = 30;
const MAX_HIT_CHARACTERS = 400;
/** While a year is being typed, the date field reports years such as 0002 and 0020. Those are not jumped to. */
const EARLIEST_YEAR = "1900";
/** With this maximum, the date field takes only four digits for the year. */
const LATEST_DAY = "2999-12-31";

/** The search field and the date field. `day` is the date that the stream has been opened at, if any. */
export function SearchBar({ day }) {
  const { changeMark } = useConnection();
  const { handlerFor, error } = useOperation();
  const [searchedText, setSearchedText] = useState("");
  const [hits, setHits] = useState(null);

  const search = handlerFor(async (event) => {
    const text = event.target.query.value.trim();
    if (text) {
      setSearchedText(text);
      setHits(await findHits(text));
    }
  });

  // Hits that are on show are looked up again after each change, because one of them may have been erased.
  useEffect(() => {
    if (!hits) {
      return;
    }
    findHits(searchedText).then(
      (freshHits) => setHits((shownHits) => (shownHits ? freshHits : null)), // The dialog may have been closed.
      () => {
        // The hits stay as they are, and the next change tries again.
      },
    );
  }, [changeMark]);

  return html`<div class="toolbar">
    <form role="search" onSubmit=${search}>
      <${Icon} name="search" />
      <input type="search" name="query" aria-label=${tell("stream.search")} placeholder=${tell("stream.search")} />
    </form>
    <input
      type="date"
      value=${day}
      max=${LATEST_DAY}
      aria-label=${tell("stream.jump")}
      title=${tell("stream.jump")}
      onChange=${(event) => jumpToDay(event.target.value)}
    />
    <${ErrorMessage} error=${error} />
    ${hits && html`<${HitsDialog} hits=${hits} onClose=${() => setHits(null)} />`}
  </div>`;
}

function findHits(text) {
  return call("POST", "recall", { query: text, k: MAX_HITS });
}

function jumpToDay(day) {
  if (day >= EARLIEST_YEAR) {
    goToPage("stream", { day });
  }
}

function HitsDialog({ hits, onClose }) {
  return html`<${Dialog} title=${tell("stream.found", { count: hits.length })} onClose=${onClose}>
    ${hits.length === 0 && html`<p>${tell("stream.no_hits")}</p>`}
    <ul class="hits" onClick=${onClose}>${hits.map((hit) => html`<${Hit} hit=${hit} />`)}</ul>
  <//>`;
}

function describeCorrection({ at, path, deleted }) {
  const values = { when: formatDateTime(at), path };
  return deleted ? tell("stream.since_deleted", values) : tell("stream.since_corrected", values);
}

/** A hit is in a note if it has a path, and otherwise in the conversation. */
function Hit({ hit }) {
  const url = hit.path ? pageUrl("memory", { path: hit.path }) : pageUrl("stream", { seq: hit.seq });
  // The speaker of an imported message is a name from elsewhere, which is not translated.
  const speaker = hit.source_id ? hit.speaker : tellName("who", hit.speaker);
  return html`<li>
    <a href=${url}>
      <small>${hit.path ?? speaker} · <${DateTime} at=${hit.at} /></small>
      <span>${hit.text.slice(0, MAX_HIT_CHARACTERS)}</span>
      ${hit.corrected.map((correction) => html`<small>${describeCorrection(correction)}</small>`)}
    </a>
  </li>`;
}
