"""Which rows leave the bench when it is too large, when a request is refused, or when the agent lets go of them."""

import math
from bisect import bisect_left
from collections.abc import Collection
from itertools import accumulate
from typing import Literal, TypeAlias

from msgspec.structs import replace

from samestream.core import entries as e
from samestream.core.bench.tokens import TokenRates, size_of_entry
from samestream.core.entries import Drop, EntryDraft, FailureCause
from samestream.core.fold import Bench, Row

Which: TypeAlias = Literal["unanswered", "answered"]
Cut: TypeAlias = float | Which  # a share of what can be spared, oldest first; or the newest turns of one sort

ROUND = ("remark", "tool_call", "tool_result", "trim")
WORTH_TRIMMING = 100  # tokens
REFILL = 0.6  # go this far under the limit at once, so that the provider's cache is seldom broken


def spare(bench: Bench, messages: Collection[int], rates: TokenRates) -> int:
    """The tokens of earlier turns, and of all but the last tool round of the turn that answers `messages`."""
    return sum(rates.of_rows(group) for group in _droppable(bench, messages))


def make_room(bench: Bench, messages: Collection[int], rates: TokenRates, needed: float) -> EntryDraft | None:
    """Drop the oldest of what can be spared, to free `needed` tokens."""
    dropped: list[Row] = []
    for group in _droppable(bench, messages):
        if needed <= 0:
            break
        dropped += group
        needed -= rates.of_rows(group)
    if not dropped:
        return None
    last = max(row.place for row in dropped)
    marks = [row for row in bench.rows if isinstance(row.entry.body, Drop) and row.place <= last]
    return drop([*dropped, *marks], "window")


def finished(bench: Bench, messages: Collection[int]) -> list[list[Row]]:
    """The turns before the one that answers `messages`. A summary or a mark counts with the turn after it."""
    turns = _groups(_split(bench, messages)[0], e.Turn)
    return [turns[0] + turns[1], *turns[2:]] if len(turns) > 1 and turns[0][0].entry.kind != "turn" else turns


def trims(bench: Bench, messages: Collection[int], rates: TokenRates) -> list[EntryDraft]:
    """Of the long tool results, all but those of the newest round, or between turns of the newest turn."""
    rows = optional(bench, messages) if messages else [row for turn in finished(bench, ())[:-1] for row in turn]
    long = [row for row in rows if row.entry.kind == "tool_result" and rates.of_rows([row]) > WORTH_TRIMMING]
    return list(map(trim, long))


def trim(result: Row) -> EntryDraft:
    return EntryDraft(
        e.Trim(result.place), cites=(result.entry.cites[0], result.entry.seq), audience=result.entry.audience
    )


def present(bench: Bench, messages: Collection[int]) -> list[Row]:
    """The turn that answers `messages`."""
    first = min(messages, default=math.inf)  # a message's place is never before its entry
    tail = bench.rows[bisect_left(bench.rows, first, key=lambda row: row.place) :]
    return _split(replace(bench, rows=tail), messages)[1]


def optional(bench: Bench, messages: Collection[int]) -> list[Row]:
    """What the agent may drop: all but the turn's messages, the round that it is in, and the deltas."""
    return sorted((row for group in _droppable(bench, messages) for row in group), key=lambda row: row.place)


def let_go(rows: list[Row], chosen: Collection[int], why: e.DropReason = "digested") -> EntryDraft:
    """A call goes with its result, and a remark with all its calls."""
    entries, gone = [row.entry for row in rows], set(chosen)
    gone |= {entry.seq for entry in entries if entry.kind == "tool_call" and entry.cites[0] in gone}
    results = [entry for entry in entries if entry.kind in ("tool_result", "trim")]
    gone |= {seq for each in results if {each.seq, each.cites[0]} & gone for seq in (each.seq, each.cites[0])}
    needed = {entry.cites[0] for entry in entries if entry.kind == "tool_call" and entry.seq not in gone}
    gone |= {entry.seq for entry in entries if entry.kind == "remark" and entry.seq not in needed}
    return drop([row for row in rows if row.entry.seq in gone], why)


def cuts_to_try(bench: Bench, cause: FailureCause) -> list[Cut]:
    """What a provider once accepted is suspected of causing a refusal only if the turn before was refused too."""
    endings = [row.entry.body for row in bench.rows if isinstance(row.entry.body, e.Reply | e.Failure)]
    again = bool(endings) and isinstance(endings[-1], e.Failure) and endings[-1].cause == "refused"
    if cause == "refused":
        return ["unanswered", "answered", 0.5, 1.0] if again else ["unanswered"]
    return [0.5, 0.8, 1.0] if cause == "overflow" else []


def set_aside(bench: Bench, messages: Collection[int]) -> EntryDraft:
    """Take a whole turn off the bench, so that what a provider cannot take does not block the turns after it."""
    return drop(present(bench, messages), "set_aside")


def set_aside_earlier(bench: Bench, messages: Collection[int], which: Which) -> EntryDraft | None:
    """All since the last reply, which no provider has yet accepted; or that and the turn of the last reply too."""
    turns = _groups(_split(bench, messages)[0], e.Turn)
    answered = [n for n, turn in enumerate(turns) if any(isinstance(row.entry.body, e.Reply) for row in turn)]
    start = max(answered, default=-1) + (which == "unanswered")
    rows = [row for turn in turns[max(start, 0) :] for row in turn]
    return drop(rows, "set_aside") if any(isinstance(row.entry.body, e.Message | e.Reply) for row in rows) else None


def steering(waiting: list[e.Entry], rates: TokenRates, window: int) -> list[int]:
    """Those that join the running turn. One so long that it might sink it waits for its own, with all after it."""
    totals = accumulate(rates.tokens(size_of_entry(message, rates.vision)) for message in waiting)
    return [message.seq for message, total in zip(waiting, totals, strict=True) if total <= window // 8]


def has_called_tools(bench: Bench, messages: Collection[int]) -> bool:
    return bool(_rounds(present(bench, messages)))


def _droppable(bench: Bench, messages: Collection[int]) -> list[list[Row]]:
    past, turn = _split(bench, messages)
    summaries = [[row] for row in past if row.entry.kind == "sleep"]  # last, since they hold the most for their size
    return [*_groups([row for row in past if row.entry.kind != "sleep"], e.Turn), *_rounds(turn)[:-1], *summaries]


def _split(bench: Bench, messages: Collection[int]) -> tuple[list[Row], list[Row]]:
    """Earlier turns and this one, if any. Deltas are in neither: only a new head takes them off the bench."""
    start = min((row.place for row in bench.rows if row.entry.seq in messages), default=math.inf)
    rows = [row for row in bench.rows if row.entry.kind != "memory_commit"]
    return [row for row in rows if row.place < start], [row for row in rows if row.place >= start]


def _rounds(rows: list[Row]) -> list[list[Row]]:
    return _groups([row for row in rows if row.entry.kind in ROUND], e.Remark)


def _groups(rows: list[Row], opener: type[e.Body]) -> list[list[Row]]:
    groups: list[list[Row]] = []
    for row in rows:
        if not groups or isinstance(row.entry.body, opener):
            groups.append([])
        groups[-1].append(row)
    return groups


def drop(rows: list[Row], why: e.DropReason) -> EntryDraft:
    return EntryDraft(Drop(min(row.place for row in rows), why), cites=tuple(sorted({row.entry.seq for row in rows})))
