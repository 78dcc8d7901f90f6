"""Which long tool results are trimmed, so that only a mark stays on the bench in the place of each."""

from collections.abc import Collection

from samestream.core import entries as e
from samestream.core.bench.drops import droppable_rows, finished_turns
from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import EntryDraft
from samestream.core.fold import Bench, Row

TRIM_ABOVE_TOKENS = 100  # A shorter result is not worth trimming.


def trim_long_results(bench: Bench, messages: Collection[int], rates: TokenRates) -> list[EntryDraft]:
    """Trim the long tool results. Those of the latest round stay, or between turns those of the latest turn."""
    if messages:
        rows = droppable_rows(bench, messages)
    else:
        older_turns = finished_turns(bench, ())[:-1]
        rows = [row for turn in older_turns for row in turn]
    results = [row for row in rows if row.entry.kind == "tool_result"]
    return [trim_result(result) for result in results if rates.of_rows([result]) > TRIM_ABOVE_TOKENS]


def trim_result(result: Row) -> EntryDraft:
    """Return the entry that puts a short mark in the place of a tool's result."""
    call_seq = result.entry.cites[0]
    return EntryDraft(e.Trim(result.place), cites=(call_seq, result.entry.seq), audience=result.entry.audience)
