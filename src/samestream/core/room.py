"""Making room: which rows leave the bench when a request would not fit the model's window."""

from collections.abc import Collection

from samestream.core import entries as e
from samestream.core.entries import Draft, Drop
from samestream.core.fold import Bench, Row
from samestream.core.tokens import Rates, size_of_entry

REFILL = 0.6  # go this far under the limit at once, so that the provider's cache is seldom broken


def make_room(bench: Bench, messages: Collection[int], rates: Rates, used: int, limit: int) -> Draft | None:
    """Drop the oldest turns, then the oldest tool rounds of the turn that answers `messages`.

    None if not even that would bring `used` under `limit`: then nothing is worth dropping.
    """
    past, present = _split(bench, messages)
    dropped: list[Row] = []
    for group in [*_groups(past, e.Turn), *_rounds(present)[:-1]]:
        if used <= limit * REFILL:
            break
        dropped += group
        used -= tokens_in(group, rates)
    if not dropped or used > limit:
        return None
    marks = [row for row in bench.rows if isinstance(row.entry.body, Drop) and row.place <= dropped[-1].place]
    return _drop([*dropped, *marks], Drop(dropped[0].place, "window"))


def after_overflow(bench: Bench, messages: Collection[int], rates: Rates, used: int) -> int:
    """The limit to try after a provider refused `used` tokens. It is 0 where the turn itself is the likely cause."""
    past, present = _split(bench, messages)
    older = [*past, *(row for group in _rounds(present)[:-1] for row in group)]
    spare = tokens_in(older, rates)
    return used - spare // 2 if spare > tokens_in([*past, *present], rates) / 2 else 0


def set_aside(bench: Bench, messages: Collection[int]) -> Draft:
    """Take a whole turn off the bench, so that what a provider cannot take does not block the turns after it."""
    _, present = _split(bench, messages)
    return _drop(present, Drop(present[0].place, "set_aside"))


def tokens_in(rows: list[Row], rates: Rates) -> int:
    return sum(rates.tokens(size_of_entry(row.entry)) for row in rows)


def _split(bench: Bench, messages: Collection[int]) -> tuple[list[Row], list[Row]]:
    """Earlier turns and this one. Deltas are in neither: only a new head takes them off the bench."""
    start = min(row.place for row in bench.rows if row.entry.seq in messages)
    rows = [row for row in bench.rows if not isinstance(row.entry.body, e.MemoryCommit)]
    return [row for row in rows if row.place < start], [row for row in rows if row.place >= start]


def _rounds(rows: list[Row]) -> list[list[Row]]:
    return _groups([row for row in rows if isinstance(row.entry.body, e.Remark | e.ToolCall | e.ToolResult)], e.Remark)


def _groups(rows: list[Row], opener: type[e.Body]) -> list[list[Row]]:
    groups: list[list[Row]] = []
    for row in rows:
        if not groups or isinstance(row.entry.body, opener):
            groups.append([])
        groups[-1].append(row)
    return groups


def _drop(rows: list[Row], drop: Drop) -> Draft:
    return Draft(drop, cites=tuple(sorted({row.entry.seq for row in rows})))
