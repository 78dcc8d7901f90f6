// Each line of the history on the left, and on the right what the model has of it.
import { Detail } from "../history/entry_dialog.js";
import { Removal } from "../history/erasure.js";
import { grouped, headline, NewDay, origin, reason, speaker, SPOKEN, Standing, TRAFFIC } from "../history/rows.js";
import { Scroller } from "../history/scroller.js";
import { html, useState } from "../components/html.js";
import { Icon } from "../components/icons.js";
import { link, refocus } from "../components/elements.js";
import { clock, tell } from "../i18n/phrases.js";
import { OrderLine } from "../work/order_card.js";

const SHORT = 280; // characters of a passage that are shown before it is opened

export function Beside({ context, looking, seq }) {
  const [chosen, choose] = useState([]);
  const [detail, setDetail] = useState(null);
  const told = Map.groupBy(context?.passages ?? [], (passage) => passage.seq);
  const toggle = (row) =>
    choose(
      chosen.some((each) => each.seq === row.seq) ? chosen.filter((each) => each.seq !== row.seq) : [...chosen, row],
    );
  const draw = ({ rows, found, newer }) => {
    const shown = rows.filter((row) => row.kind !== "remark" || row.text);
    const fate = (row) => (row.standing && row.standing !== "seen" ? `${row.standing} ${row.by} ${row.why}` : null);
    const groups = grouped(shown, fate, (row) => !row.standing);
    const supposed = context?.passages.filter((passage) => passage.seq > context.seq && !looking.at) ?? [];
    return html`
      ${groups.map(
        (group, n) => html`<div key=${group[0].seq}>
          <${NewDay} row=${group[0]} before=${groups[n - 1]?.at(-1)} />
          <div class="pair ${group[0].standing ?? "aside"}">
            <div>
              ${group.map((row) => html`<${Line} key=${row.seq} row=${row} found=${row.seq === found} chosen=${chosen.some((each) => each.seq === row.seq)} toggle=${toggle} open=${setDetail} />`)}
            </div>
            <div>${context && html`<${Counterpart} rows=${group} told=${told} looking=${looking} again=${groups.slice(0, n).some(([each]) => each.standing === "asleep" && each.by === group[0].by)} />`}</div>
          </div>
        </div>`,
      )}
      ${!newer && supposed.map((passage) => html`<div class="pair seen"><div /><div><${Passage} passage=${passage} /></div></div>`)}
      ${!newer && !rows.some((row) => SPOKEN.includes(row.kind)) && html`<p class="hint">${tell("bench.hint")}</p>`}
    `;
  };
  const droppable =
    !looking.at && !looking.view && chosen.every((row) => row.standing === "seen" && row.kind !== "memory_commit");
  return html`
    <div class="pair heads">
      <h2>${tell("bench.history")}</h2>
      <h2>${tell(looking.at ? "bench.had" : looking.view ? "bench.would" : "bench.has")}
        <a href=${link("bench", { ...looking, tab: "alone" })}>${tell("bench.head", { count: told.get(null)?.filter((each) => each.role === "tool").length ?? 0 })}</a>
      </h2>
    </div>
    ${
      chosen.length > 0 &&
      html`<div class="selection" role="group" aria-label=${tell("bench.chosen", { count: chosen.length })}>
      <span>${tell("bench.chosen", { count: chosen.length })}</span>
      <${Removal} seqs=${chosen.map((row) => row.seq)} droppable=${droppable} onDone=${() => (choose([]), refocus())} />
      <button type="button" class="plain" onClick=${() => choose([])}>${tell("page.cancel")}</button>
    </div>`
    }
    <${Scroller} place=${{ around: seq }} looking=${looking} label=${tell("bench.beside")}>${draw}<//>
    ${detail && html`<${Detail} seq=${detail} looking=${looking} onClose=${() => setDetail(null)} />`}
  `;
}

function Line({ row, found, chosen, toggle, open }) {
  const spoken = SPOKEN.includes(row.kind);
  const worded = (spoken || TRAFFIC.includes(row.kind)) && row.standing !== "erased";
  const name = spoken ? speaker(row) : worded ? (row.name ?? tell(`kind.${row.kind}`)) : null;
  const said = row.brought ? `${row.text}\n${row.brought}` : row.text;
  const text = [
    ...row.files.map((file) => `[${file.name}]`),
    said.slice(0, SHORT) + (said.length > SHORT ? "…" : ""),
  ].join(" ");
  return html`<div class="line ${worded ? "" : "happened"}" data-seq=${row.seq} data-found=${found || undefined} tabindex="-1">
    ${worded ? html`<label><input type="checkbox" checked=${chosen} aria-label=${tell("bench.choose", { seq: row.seq })} onChange=${() => toggle(row)} /></label>` : html`<span />`}
    <div>
      <header>
        ${worded ? html`<b>${name}</b><span>${origin(row)}</span>` : row.state ? html`<${OrderLine} row=${row} />` : html`<span>${headline(row)}</span>`}
        <button type="button" class="plain" title=${tell("detail.open", { seq: row.seq })} onClick=${() => open(row.seq)}>${clock(row.at)} #${row.seq}</button>
        ${row.kind === "reply" && row.actor === "agent" && html`<a href=${link("bench", { at: row.seq })}>${tell("bench.request")}<span class="unseen"> #${row.seq}</span></a>`}
        <${Standing} row=${row} />
      </header>
      ${worded && html`<p class="typed" dir="auto">${text}</p>`}
    </div>
  </div>`;
}

function Counterpart({ rows, told, looking, again }) {
  const [row] = rows;
  if (row.standing === "seen") {
    if (["sleep", "drop"].includes(row.kind)) return null; // it stands beside the lines that it replaced
    return (
      told.get(row.seq)?.map((passage) => html`<${Passage} passage=${passage} />`) ??
      html`<p class="why">${tell(row.why ? "why.head" : "why.unsent")}</p>`
    );
  }
  if (!row.standing) return null;
  const instead = row.by && row.standing !== "superseded" && told.get(row.by);
  return html`<div class="instead">
    <p class="why">
      ${row.standing === "asleep" && html`<${Icon} name="moon" />`}
      <span>${reason(row)} ${row.by && html`<a href=${link("bench", { ...looking, seq: row.by })}>#${row.by}</a>`}</span>
    </p>
    ${instead && again && html`<p class="why">${tell("why.same")}</p>`}
    ${instead && !again && instead.map((passage) => html`<${Passage} passage=${passage} whole />`)}
    ${row.standing === "asleep" && !instead && html`<p class="why">${tell("why.older_summary")}</p>`}
  </div>`;
}

export function Passage({ passage: { role, text, seq }, tone = "", linked, whole }) {
  const [opened, open] = useState(false);
  const length = opened ? Infinity : linked || whole ? 10 * SHORT : SHORT;
  return html`<div class="passage ${tone}">
    <small>${tell(`role.${role}`)} ${linked && seq && html`<a href=${link("stream", { seq })}>#${seq}</a>`}</small>
    <p class="typed" dir="auto">${text.slice(0, length)}${text.length > length && "…"}</p>
    ${text.length > length && html`<button type="button" class="plain rest" onClick=${() => open(true)}>${tell("stream.more", { count: text.length - length })}</button>`}
  </div>`;
}
