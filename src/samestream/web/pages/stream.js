// The Stream page: the one conversation from all channels, with the search above it and the composer below.
import { html, useRef, useState } from "../components/html.js";
import { goToPage } from "../components/page_links.js";
import { useGet } from "../connection/api.js";
import { EntryDialog } from "../history/entry_dialog.js";
import { Scroller } from "../history/scroller.js";
import { tell } from "../i18n/phrases.js";
import { Composer } from "../stream/composer.js";
import { Conversation } from "../stream/conversation.js";
import { useLiveTurn } from "../stream/live_turn.js";
import { PastedKeys } from "../stream/pasted_keys.js";
import { SearchBar } from "../stream/search.js";
import { OffRecordBar } from "../trust/off_record_bar.js";

/** The page opens at the entry `query.seq`, at the date `query.day`, or else at the latest rows. */
export function StreamPage({ query }) {
  const [openedSeq, setOpenedSeq] = useState(null);
  const scrollControllerRef = useRef();
  const turn = useLiveTurn();
  const { value: trust } = useGet("trust");

  function onSent(seq) {
    if (query.seq || query.day) {
      goToPage("stream");
    } else {
      scrollControllerRef.current.jumpToEnd();
    }
    turn.follow(seq);
  }

  return html`
    <${OffRecordBar} trust=${trust} />
    <${SearchBar} day=${query.day} />
    <${Scroller}
      start=${{ around: query.seq, day: query.day }}
      withQuietRuns=${false}
      label=${tell("stream.history")}
      drawPage=${(page) => html`<${Conversation} page=${page} turn=${turn} onOpenEntry=${setOpenedSeq} />`}
      controllerRef=${scrollControllerRef}
    />
    <p class="unseen" role="status">${turn.announcement}</p>
    <${PastedKeys} />
    <${Composer} isTurnRunning=${turn.isRunning} onSent=${onSent} />
    ${openedSeq && html`<${EntryDialog} seq=${openedSeq} onClose=${() => setOpenedSeq(null)} />`}
  `;
}
