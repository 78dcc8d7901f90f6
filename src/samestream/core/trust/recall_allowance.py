"""The allowance for recalled text in a bounded visit: what counts against it, and what leaves when it is outgrown.

The allowance is the contract's `max_tokens`. It covers the index in the head, carried turns and all recalled text.
Where a function takes `lookup_tools`, that names the tools whose results count as recalled text.
"""

from collections.abc import Collection

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.bench import drops
from samestream.core.bench.row_text import gloss_text
from samestream.core.bench.tokens import TokenRates
from samestream.core.bench.trims import trim_result
from samestream.core.entries import EntryDraft
from samestream.core.fold import Bench, Row

# An eviction goes down to this share of the bound at once, so that the provider's cache is seldom broken.
REFILL_SHARE = 0.5

# A gloss may take at most this share of the bound.
MAX_GLOSS_SHARE = 0.25

# The rows of these kinds can bring the past onto a bench.
RECALLED_KINDS = kinds.names_where(lambda kind: kind.past)


def cautious_rates(rates: TokenRates) -> TokenRates:
    """Return rates that are no lower than the default ones, and that count pictures.

    The bound must still hold if another model takes over the bench.
    """
    default = TokenRates()
    return TokenRates(narrow=max(rates.narrow, default.narrow), wide=max(rates.wide, default.wide), vision=True)


def index_tokens(bench: Bench, rates: TokenRates) -> int:
    """Return the tokens that the index of notes and the symbols take in the bench's head."""
    head = bench.instructions.body if bench.instructions else None
    if not isinstance(head, e.Instructions):
        return 0
    text = head.index + "\n".join(head.symbols.values())
    return rates.of_text(text) if text else 0


def gloss_fits(rates: TokenRates, gloss: EntryDraft, contract: e.Contract) -> bool:
    """Return whether the gloss is small beside the bound.

    What is already on the bench does not matter, because older text is evicted to make room.
    """
    if not isinstance(gloss.body, e.Gloss):
        return False
    tokens = cautious_rates(rates).of_text(gloss_text(gloss.body))
    return tokens <= contract.max_tokens * MAX_GLOSS_SHARE


def recalled_rows(bench: Bench, lookup_tools: Collection[str]) -> list[Row]:
    """Return the rows that brought the past onto the bench, oldest first."""
    lookup_calls = {row.entry.seq for row in bench.rows if _is_call_of(row, lookup_tools)}

    def is_recalled(entry: e.Entry) -> bool:
        if entry.kind not in RECALLED_KINDS:
            return False
        return entry.kind != "tool_result" or entry.cites[0] in lookup_calls

    return [row for row in bench.rows if is_recalled(row.entry)]


def tokens_left(bench: Bench, rates: TokenRates, max_tokens: int, lookup_tools: Collection[str]) -> int:
    """Return how many more tokens of the past the bench may take. It is negative if the bound has been passed."""
    return max_tokens - index_tokens(bench, rates) - rates.of_rows(recalled_rows(bench, lookup_tools))


def evictions(bench: Bench, rates: TokenRates, max_tokens: int, lookup_tools: Collection[str]) -> list[EntryDraft]:
    """Return the entries that take the oldest recalled text off the bench, once it has outgrown the bound."""
    evicted = _rows_to_evict(bench, rates, max_tokens, lookup_tools)
    # A call must keep an answer, so a tool result is trimmed to a mark rather than dropped.
    drafts = [trim_result(row) for row in evicted if row.entry.kind == "tool_result"]
    other_rows = [row for row in evicted if row.entry.kind != "tool_result"]
    if other_rows:
        drafts.append(drops.drop_rows(other_rows, "recalled"))
    return drafts


def _rows_to_evict(bench: Bench, rates: TokenRates, max_tokens: int, lookup_tools: Collection[str]) -> list[Row]:
    """Choose the recalled rows that go, oldest first. One that the model has not yet seen goes only if it must."""
    rows = recalled_rows(bench, lookup_tools)
    bound = max_tokens - index_tokens(bench, rates)
    total = rates.of_rows(rows)
    if total <= bound:
        return []

    answer_seqs = (row.entry.seq for row in bench.rows if row.entry.kind in ("remark", "reply"))
    last_answer_seq = max(answer_seqs, default=0)
    evicted = []
    for row in rows:
        is_seen = row.entry.seq < last_answer_seq
        target = bound * REFILL_SHARE if is_seen else bound
        if total > target:
            evicted.append(row)
            total -= rates.of_rows([row])
    return evicted


def _is_call_of(row: Row, tool_names: Collection[str]) -> bool:
    return isinstance(row.entry.body, e.ToolCall) and row.entry.body.name in tool_names
