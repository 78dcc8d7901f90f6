// Two columns: each line of the history on the left, and on the right what the model has of it.
import { restoreFocus } from "../components/dialogs.js";
import { html, useState } from "../components/html.js";
import { Icon } from "../components/icons.js";
import { pageUrl } from "../components/page_links.js";
import { EntryDialog } from "../history/entry_dialog.js";
import { ErasureButtons } from "../history/erasure.js";
import {
  DayHeading,
  explainStanding,
  groupRows,
  isDroppable,
  isEmptyRemark,
  isSideStep,
  isSpeech,
} from "../history/rows.js";
import { Scroller } from "../history/scroller.js";
import { tell } from "../i18n/phrases.js";
import { HistoryLine } from "./history_line.js";
import { Passage } from "./passage.js";

/** The two columns. `report` is the `BenchReport` for `benchQuery`, and the right column is empty until it has come. */
export function HistoryComparison({ report, benchQuery, startSeq }) {
  const [selectedRows, setSelectedRows] = useState([]);
  const [openedSeq, setOpenedSeq] = useState(null);

  const isSelected = (row) => selectedRows.some((selected) => selected.seq === row.seq);

  function toggleSelected(row) {
    if (isSelected(row)) {
      setSelectedRows(selectedRows.filter((selected) => selected.seq !== row.seq));
    } else {
      setSelectedRows([...selectedRows, row]);
    }
  }

  function drawPage(page) {
    const drawLine = (row) =>
      html`<${HistoryLine}
        key=${row.seq}
        row=${row}
        isFound=${row.seq === page.found}
        isSelected=${isSelected(row)}
        onToggle=${() => toggleSelected(row)}
        onOpen=${() => setOpenedSeq(row.seq)}
      />`;
    return html`<${Pairs} page=${page} report=${report} benchQuery=${benchQuery} drawLine=${drawLine} />`;
  }

  const clearSelection = () => setSelectedRows([]);
  const selection = html`<${SelectionBar} rows=${selectedRows} benchQuery=${benchQuery} onClear=${clearSelection} />`;
  const closeEntry = () => setOpenedSeq(null);
  return html`
    <${ColumnHeadings} report=${report} benchQuery=${benchQuery} />
    ${selectedRows.length > 0 && selection}
    <${Scroller}
      start=${{ around: startSeq }}
      benchQuery=${benchQuery}
      label=${tell("bench.beside")}
      drawPage=${drawPage}
    />
    ${openedSeq && html`<${EntryDialog} seq=${openedSeq} benchQuery=${benchQuery} onClose=${closeEntry} />`}
  `;
}

function ColumnHeadings({ report, benchQuery }) {
  // The instructions and the tools at the head of a request belong to no entry.
  const tools = report?.passages.filter((passage) => passage.seq === null && passage.role === "tool") ?? [];
  return html`<div class="pair heads">
    <h2>${tell("bench.history")}</h2>
    <h2>
      ${benchHeading(benchQuery)}
      <a href=${pageUrl("bench", { ...benchQuery, tab: "alone" })}>${tell("bench.head", { count: tools.length })}</a>
    </h2>
  </div>`;
}

function benchHeading(benchQuery) {
  if (benchQuery.at) {
    return tell("bench.had");
  }
  return benchQuery.view ? tell("bench.would") : tell("bench.has");
}

/** The bar that drops, forgets or erases the lines that are ticked. */
function SelectionBar({ rows, benchQuery, onClear }) {
  function onDone() {
    onClear();
    restoreFocus();
  }

  const label = tell("bench.chosen", { count: rows.length });
  const canDrop = rows.every((row) => isDroppable(row, benchQuery));
  return html`<div class="selection" role="group" aria-label=${label}>
    <span>${label}</span>
    <${ErasureButtons} seqs=${rows.map((row) => row.seq)} canDrop=${canDrop} onDone=${onDone} />
    <button type="button" class="plain" onClick=${onClear}>${tell("page.cancel")}</button>
  </div>`;
}

/** The rows of a `HistoryPage`. Neighbours that left the bench for the same reason share one counterpart. */
function Pairs({ page, report, benchQuery, drawLine }) {
  const passagesBySeq = Map.groupBy(report?.passages ?? [], (passage) => passage.seq);
  const rows = page.rows.filter((row) => !isEmptyRemark(row));
  const groups = groupRows(rows, reasonOffBench, (row) => !row.standing);

  function drawLines(lines) {
    if (sideTurnOf(lines[0]) === null) {
      return lines.map(drawLine);
    }
    return html`<details class="steps" key=${lines[0].seq}>
      <summary>${tell("changes.steps", { count: lines.filter((line) => line.kind === "tool_call").length })}</summary>
      ${lines.map(drawLine)}
    </details>`;
  }

  function drawPair(group, index) {
    const [row] = group;
    const earlierGroups = groups.slice(0, index);
    const counterpart = html`<${Counterpart}
      row=${row}
      passagesBySeq=${passagesBySeq}
      benchQuery=${benchQuery}
      isSummaryAbove=${earlierGroups.some(([earlier]) => earlier.standing === "asleep" && earlier.by === row.by)}
    />`;
    return html`<div key=${row.seq}>
      <${DayHeading} row=${row} previousRow=${earlierGroups.at(-1)?.at(-1)} />
      <div class="pair ${row.standing ?? "aside"}">
        <div>${groupRows(group, sideTurnOf).map(drawLines)}</div>
        <div>${report && counterpart}</div>
      </div>
    </div>`;
  }

  const drawUnwritten = (passage) =>
    html`<div class="pair seen"><div /><div><${Passage} passage=${passage} /></div></div>`;
  const reachesEnd = !page.newer;
  return html`
    ${groups.map(drawPair)}
    ${reachesEnd && unwrittenPassages(report, benchQuery).map(drawUnwritten)}
    ${reachesEnd && !page.rows.some(isSpeech) && html`<p class="hint">${tell("bench.hint")}</p>`}
  `;
}

/** Returns the number of the side turn of which a row is a step. It is null if the bench that is shown has the row. */
function sideTurnOf(row) {
  return isSideStep(row) && row.standing !== "seen" ? row.batch : null;
}

/** Returns a key that is the same for rows that are off the bench for the same reason, and null for any other row. */
function reasonOffBench(row) {
  if (!row.standing || row.standing === "seen") {
    return null;
  }
  return `${row.standing} ${row.by} ${row.why}`;
}

/** Returns the passages of entries that the next turn would begin by writing, and that so have no row yet. */
function unwrittenPassages(report, benchQuery) {
  if (!report || benchQuery.at) {
    return [];
  }
  return report.passages.filter((passage) => passage.seq > report.seq);
}

/** What the model has of a row, or of the group that it begins. */
function Counterpart({ row, passagesBySeq, benchQuery, isSummaryAbove }) {
  if (!row.standing) {
    return null;
  }
  if (row.standing !== "seen") {
    const replacement = row.by && row.standing !== "superseded" ? passagesBySeq.get(row.by) : undefined;
    return html`<${OffBench}
      row=${row}
      replacement=${replacement}
      benchQuery=${benchQuery}
      isSummaryAbove=${isSummaryAbove}
    />`;
  }
  if (row.kind === "sleep" || row.kind === "drop") {
    return null; // Its passage stands beside the lines that it replaced.
  }
  const passages = passagesBySeq.get(row.seq);
  if (!passages) {
    return html`<p class="why">${row.why ? tell("why.head") : tell("why.unsent")}</p>`;
  }
  return passages.map((passage) => html`<${Passage} passage=${passage} />`);
}

/** Why the model does not have a row. `replacement` is the passages that it has in the row's place, if any. */
function OffBench({ row, replacement, benchQuery, isSummaryAbove }) {
  const isAsleep = row.standing === "asleep";
  const cause = row.by && html`<a href=${pageUrl("bench", { ...benchQuery, seq: row.by })}>#${row.by}</a>`;
  return html`<div class="instead">
    <p class="why">
      ${isAsleep && html`<${Icon} name="moon" />`}
      <span>${explainStanding(row)} ${cause}</span>
    </p>
    ${replacement && isSummaryAbove && html`<p class="why">${tell("why.same")}</p>`}
    ${replacement && !isSummaryAbove && replacement.map((passage) => html`<${Passage} passage=${passage} isLong />`)}
    ${!replacement && isAsleep && html`<p class="why">${tell("why.older_summary")}</p>`}
  </div>`;
}
