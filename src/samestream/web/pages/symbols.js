// The Symbols page: a tile for each shared symbol, or one symbol with its timeline.
import { EmptyState } from "../components/elements.js";
import { html, useState } from "../components/html.js";
import { pageUrl } from "../components/page_links.js";
import { useGet } from "../connection/api.js";
import { tell } from "../i18n/phrases.js";
import { MeaningDialog, summarizeMeaning } from "../symbols/meaning.js";
import { isGrounded, StatusBadge, SymbolDetails } from "../symbols/symbol_details.js";

/** The page shows the symbol `query.id`, or all of them if there is no such symbol. */
export function SymbolsPage({ query }) {
  const { value: symbols } = useGet("symbols");
  const [isAdding, setAdding] = useState(false);
  if (!symbols) {
    return null;
  }
  const chosen = symbols.find((symbol) => symbol.symbol_id === query.id);
  return html`<div class="sheet">
    <div>
      ${chosen && html`<${SymbolDetails} key=${chosen.symbol_id} symbol=${chosen} />`}
      ${!chosen && html`<${AllSymbols} symbols=${symbols} onAdd=${() => setAdding(true)} />`}
      ${isAdding && html`<${MeaningDialog} onClose=${() => setAdding(false)} />`}
    </div>
  </div>`;
}

function AllSymbols({ symbols, onAdd }) {
  const tiles = symbols.map((symbol) => html`<${SymbolTile} symbol=${symbol} />`);
  return html`
    <footer><button type="button" class="primary" onClick=${onAdd}>${tell("symbol.add")}…</button></footer>
    ${tiles.length > 0 ? html`<ul class="symbols">${tiles}</ul>` : html`<${EmptyState} code="symbol.empty" />`}
  `;
}

function SymbolTile({ symbol }) {
  const summary = summarizeMeaning(symbol.current_interpretation);
  return html`<li>
    <a class="card" href=${pageUrl("symbols", { id: symbol.symbol_id })}>
      <header><strong dir="auto">${symbol.form}</strong><${StatusBadge} status=${symbol.status} /></header>
      <span dir="auto">${summary}</span>
      ${summary && !isGrounded(symbol) && html`<small>${tell("symbol.guess")}</small>`}
    </a>
  </li>`;
}
