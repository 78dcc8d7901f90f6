"""How much of the past a visit has on its bench: what it opens on, and what leaves again."""

from collections.abc import Collection

from samestream.core import entries as e
from samestream.core.bench import drops
from samestream.core.bench.tokens import TokenRates
from samestream.core.bench.transcript import glossed
from samestream.core.entries import EntryDraft
from samestream.core.fold import Bench, Row
from samestream.core.sleep import answers
from samestream.core.trust.audiences import hears

LOOKUPS = ("read", "recall", "context_ls")
REFILL = 0.5  # go this far under the bound at once, so that the provider's cache is seldom broken


def cautious(rates: TokenRates) -> TokenRates:
    """A bound must hold for the next model too."""
    return TokenRates(max(rates.narrow, TokenRates().narrow), max(rates.wide, TokenRates().wide), vision=True)


def opening(bench: Bench, rates: TokenRates, tokens: float, summed_up: bool, standing: bool) -> list[EntryDraft]:
    """All but the latest turns go: from the main bench for a `standing` visit, and for any other from its own view."""
    turns = [turn for turn in drops.finished(bench, ()) if not any(map(_is_farewell, turn))]
    latest = answers.fitting(turns[::-1][: answers.KEPT_TURNS if summed_up else None], rates, tokens)
    kept = {row.entry.seq for turn in latest for row in turn}
    going = [row for turn in drops.finished(bench, ()) for row in turn if row.entry.seq not in kept]
    return [drops.drop(going, "closed" if standing else "apart")] if going else []


def index_tokens(bench: Bench, rates: TokenRates) -> int:
    head = bench.instructions.body if bench.instructions else None
    text = head.index + "\n".join(head.symbols.values()) if isinstance(head, e.Instructions) else ""
    return rates.of_text(text) if text else 0


def gloss_fits(rates: TokenRates, gloss: EntryDraft, contract: e.Contract) -> bool:
    """Whether it is small beside the bound. Older text makes way for it."""
    return isinstance(gloss.body, e.Gloss) and cautious(rates).of_text(glossed(gloss.body)) <= contract.max_tokens / 4


def recalled(bench: Bench) -> list[Row]:
    """Oldest first."""
    calls = {r.entry.seq for r in bench.rows if isinstance(r.entry.body, e.ToolCall) and r.entry.body.name in LOOKUPS}
    return [
        row
        for row in bench.rows
        if row.entry.kind in ("recall", "gloss") or (row.entry.kind == "tool_result" and row.entry.cites[0] in calls)
    ]


def left(bench: Bench, rates: TokenRates, max_tokens: int) -> int:
    return max_tokens - index_tokens(bench, rates) - rates.of_rows(recalled(bench))


def evictions(bench: Bench, rates: TokenRates, max_tokens: int) -> list[EntryDraft]:
    """Once recalled text has outgrown the bound. What the model has not yet seen goes only if it must."""
    rows, bound = recalled(bench), max_tokens - index_tokens(bench, rates)
    if (total := rates.of_rows(rows)) <= bound:
        return []
    seen = max((row.entry.seq for row in bench.rows if row.entry.kind in ("remark", "reply")), default=0)
    going = []
    for row in rows:
        if total > bound * (REFILL if row.entry.seq < seen else 1):
            going.append(row)
            total -= rates.of_rows([row])
    results, others = (
        [row for row in going if (row.entry.kind == "tool_result") == wanted] for wanted in (True, False)
    )
    return [*map(drops.trim, results), *([drops.drop(others, "recalled")] if others else [])]


def leaving(bench: Bench, messages: Collection[int]) -> EntryDraft | None:
    """A turn that has drawn on something narrower than its visit goes, with the entry that is about to end it."""
    rows = drops.present(bench, messages)
    if all(hears(bench.view.audience, row.entry.audience) for row in rows):
        return None
    draft = drops.drop(rows, "private")
    return EntryDraft(draft.body, cites=(*draft.cites, -1))


def _is_farewell(row: Row) -> bool:
    return row.entry.kind == "reply" and row.entry.actor == "resident"
