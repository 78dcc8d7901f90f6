// The one conversation, from all channels.
import { Detail } from "../history/entry_dialog.js";
import { Files } from "../history/attachments.js";
import { grouped, headline, NewDay, origin, Permalink, speaker, SPOKEN, Standing, TRAFFIC } from "../history/rows.js";
import { Scroller } from "../history/scroller.js";
import { gist } from "../components/verbatim_text.js";
import { html, useRef, useState } from "../components/html.js";
import { Icon } from "../components/icons.js";
import { Markdown } from "../components/markdown.js";
import { Diff, Empty, go, IconButton, link } from "../components/elements.js";
import { tell } from "../i18n/phrases.js";
import { Order, OrderLine } from "../work/order_card.js";
import { Composer } from "../stream/composer.js";
import { Search } from "../stream/search.js";
import { Live, useTurn } from "../stream/live_turn.js";

const QUIET = ["model_choice", "visit", "renewal"]; // the bar says what holds now, and the other page has these

export function Stream({ query }) {
  const [detail, setDetail] = useState(null);
  const [scroller, turn] = [useRef(), useTurn()];
  const sent = (seq) => {
    if (query.seq || query.day) go("stream");
    else scroller.current.toEnd();
    turn.follow(seq);
  };
  const draw = ({ rows, newer, older, found, head }) => {
    const shown = rows.filter(
      (row) =>
        row.seq === found || !(QUIET.includes(row.kind) || isFirstVersion(row) || (row.kind === "remark" && !row.text)),
    );
    const tools = (row) => (TRAFFIC.includes(row.kind) ? "tools" : null);
    const groups = grouped(shown, tools, isOrder).flatMap((group) => [
      ...[group.filter((row) => !isOrder(row))].filter((rest) => rest.length),
      ...group.filter(isOrder).map((row) => [row]), // after the calls that raised them
    ]);
    const mark = (row) => ({ "data-seq": row.seq, "data-found": row.seq === found || undefined, tabindex: -1 });
    return html`<div class="talk">
      ${!shown.length && !older && html`<${Empty} code="stream.empty" />`}
      ${groups.map((group, n) => {
        const [row] = group;
        const Part = partFor(row);
        return html`<div key=${row.seq}>
          <${NewDay} row=${row} before=${groups[n - 1]?.[0]} />
          <${Part} row=${row} rows=${group} mark=${mark} open=${setDetail} />
        </div>`;
      })}
      ${!newer && html`<${Live} turn=${turn} head=${head} />`}
    </div>`;
  };
  return html`
    <${Search} day=${query.day} />
    <${Scroller} place=${{ around: query.seq, day: query.day }} quiet=${false} label=${tell("stream.history")} control=${scroller}>${draw}<//>
    <p class="unseen" role="status">${turn.said}</p>
    <${Composer} busy=${turn.busy} onSent=${sent} />
    ${detail && html`<${Detail} seq=${detail} onClose=${() => setDetail(null)} />`}
  `;
}

function partFor(row) {
  if (TRAFFIC.includes(row.kind)) return Tools;
  if (row.state) return Ordered;
  return SPOKEN.includes(row.kind) && row.standing !== "erased" && !row.source ? Speech : Event;
}

const isOrder = (row) => row.kind === "order";
const isFirstVersion = (row) => row.kind === "memory_commit" && !row.cites.length && !row.name?.includes("/");

const More = ({ row, open }) =>
  html`<${IconButton} icon="more" label=${tell("detail.open", { seq: row.seq })} onClick=${() => open(row.seq)} />`;

const Rest = ({ row, open }) =>
  row.more > 0 &&
  html`<button type="button" class="plain rest" onClick=${() => open(row.seq)}>${tell("stream.more", { count: row.more })}</button>`;

function Speech({ row, mark, open }) {
  const answer = row.kind === "reply" || row.kind === "opinion";
  return html`<article class="speech ${answer ? "answer" : row.kind === "message" && row.actor === "owner" ? "own" : "other"} ${row.kind}" ...${mark(row)}>
    <header>
      <b>${speaker(row)}</b><span>${origin(row)}</span>
      <${Permalink} row=${row} />
      ${row.standing !== "seen" && html`<${Standing} row=${row} />`}
      <${More} row=${row} open=${open} />
    </header>
    <div>
      ${row.quotes.map((quote) => html`<blockquote><small>${tell(`quote.${quote.how}`, { who: quote.speaker })}</small>${quote.text}</blockquote>`)}
      ${answer ? html`<${Markdown} text=${row.text} />` : row.text && html`<p class="typed" dir="auto">${row.text}</p>`}
      <${Rest} row=${row} open=${open} />
      <${Files} files=${row.files} />
      ${row.kind === "reply" && row.name && html`<small>${row.name}</small>`}
    </div>
  </article>`;
}

function Tools({ rows, mark, open }) {
  const names = rows
    .filter((row) => ["tool_call", "recall", "gloss"].includes(row.kind))
    .map((row) => row.name ?? tell(`kind.${row.kind}`));
  return html`<details class="tools">
    <summary data-seq=${rows[0].seq}><${Icon} name="tool" />${[...new Set(names)].join(", ") || tell("kind.tool_result")}</summary>
    ${rows.map(
      (row) => html`<div key=${row.seq} ...${mark(row)}>
        <header><b>${row.name ?? tell(`kind.${row.kind}`)}</b><${Permalink} row=${row} /><${Standing} row=${row} /><${More} row=${row} open=${open} /></header>
        <p class="typed">${row.text.slice(0, 600)}</p>
        <${Rest} row=${{ ...row, more: row.more + Math.max(row.text.length - 600, 0) }} open=${open} />
      </div>`,
    )}
  </details>`;
}

const Ordered = ({ row, mark, open }) =>
  html`<div class=${row.order ? "asking" : "event"} ...${mark(row)}>
    ${
      row.order
        ? html`<${Order} order=${row.order} />`
        : html`<p><${OrderLine} row=${row} /></p><${Permalink} row=${row} /><${More} row=${row} open=${open} />`
    }
  </div>`;

/** What a job, a webhook or an action's result put to the agent. */
const Prompted = ({ row }) =>
  html`<details>
    <summary><span>${speaker(row)}${row.source === "job" && ` · ${gist(row.text.replace(/^\w+ #\d+: /, ""))}`}</span></summary>
    <p class="typed" dir="auto">${row.text}</p>
    ${row.brought && html`<blockquote class="typed" dir="auto" tabindex="0">${row.brought}</blockquote>`}
    ${row.source === "result" && html`<a href=${link("work", { order: row.cites[0] })}>${tell("order.name", { seq: row.cites[0] })}</a>`}
  </details>`;

function Event({ row, mark, open }) {
  const inside =
    row.text &&
    { sleep: html`<${Markdown} text=${row.text} />`, memory_commit: html`<${Diff} text=${row.text} />` }[row.kind];
  const line = html`${row.kind === "sleep" && html`<${Icon} name="moon" />`}<span>${headline(row)}</span>`;
  return html`<div class="event ${row.kind}" ...${mark(row)}>
    ${
      row.source
        ? html`<${Prompted} row=${row} />`
        : inside
        ? html`<details><summary>${line}</summary>${inside}
          ${row.kind === "memory_commit" && html`<a href=${link("memory", { path: row.name })}>${row.name}</a>`}
        </details>`
        : html`<p>${line}</p>`
    }
    <${Permalink} row=${row} /><${More} row=${row} open=${open} />
  </div>`;
}
