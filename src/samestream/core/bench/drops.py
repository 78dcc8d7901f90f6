"""Which rows leave the bench: when it is too large, when a provider refuses it, or when the agent or owner drops them.

Throughout, `messages` holds the seqs of the messages that the current turn answers. It is empty between turns. The
functions return drafts of `Drop` entries, and the fold takes the rows off once those are appended.
"""

import math
from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import NamedTuple

from samestream.core import entries as e
from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import Drop, EntryDraft
from samestream.core.fold import Bench, Row

ROUND_KINDS = ("remark", "tool_call", "tool_result", "trim")

# A bench that is too large is cut down to this share of the limit at once, since each cut loses the provider's cache.
CUT_TO_SHARE = 0.6
# Where the head alone is near that share, the latest turns may still fill this share of the room that it leaves.
KEPT_ROOM_SHARE = 0.4
# When a provider finds a request too long, these shares of the droppable tokens are left out in turn, oldest first.
OVERFLOW_CUTS = (0.5, 0.8, 1.0)


class _SplitRows(NamedTuple):
    """The rows of the earlier turns, and those of the current one."""

    past: list[Row]
    current: list[Row]


def finished_turns(bench: Bench, messages: Collection[int]) -> list[list[Row]]:
    """Return the rows of each turn before the current one. A leading summary or mark counts with the first turn."""
    turns = past_turns(bench, messages)
    if len(turns) > 1 and turns[0][0].entry.kind != "turn":
        return [turns[0] + turns[1], *turns[2:]]
    return turns


def group_by_turn(rows: Sequence[Row]) -> list[list[Row]]:
    return _group_rows(list(rows), opener=e.Turn)


def current_turn_rows(bench: Bench, messages: Collection[int]) -> list[Row]:
    """Return the rows of the current turn."""
    # A message's place is never before its seq, so the rows before that need not be looked at.
    first_message = min(messages, default=math.inf)
    start = bisect_left(bench.rows, first_message, key=lambda row: row.place)
    return _split_at_current_turn(bench.rows[start:], messages).current


def has_called_tools(bench: Bench, messages: Collection[int]) -> bool:
    return bool(_tool_rounds(current_turn_rows(bench, messages)))


def droppable_rows(bench: Bench, messages: Collection[int]) -> list[Row]:
    """Return the rows that may be dropped, in order.

    These are all but the current turn's messages, its latest round of tool calls, and the files' deltas.
    """
    rows = [row for group in droppable_groups(bench, messages) for row in group]
    return sorted(rows, key=lambda row: row.place)


def droppable_tokens(bench: Bench, messages: Collection[int], rates: TokenRates) -> int:
    """Return the tokens of all the rows that may be dropped."""
    return sum(rates.of_rows(group) for group in droppable_groups(bench, messages))


def tokens_to_cut(used: int, droppable: int, limit: int) -> float:
    """Return the tokens to drop from a request that has `used` of them, which is more than the limit."""
    fixed = used - droppable
    return used - max(limit * CUT_TO_SHARE, fixed + (limit - fixed) * KEPT_ROOM_SHARE)


def make_room(bench: Bench, messages: Collection[int], rates: TokenRates, needed: float) -> EntryDraft | None:
    """Drop the oldest turns and rounds that free `needed` tokens, or as many as can go. None means that none goes."""
    dropped: list[Row] = []
    for group in droppable_groups(bench, messages):
        if needed <= 0:
            break
        dropped += group
        needed -= rates.of_rows(group)
    if not dropped:
        return None
    # The marks of earlier drops go too, so that they do not pile up.
    last_place = max(row.place for row in dropped)
    old_marks = [row for row in bench.rows if isinstance(row.entry.body, Drop) and row.place <= last_place]
    return drop_rows([*dropped, *old_marks], "window")


def drop_chosen(rows: list[Row], chosen: Collection[int], why: e.DropReason = "digested") -> EntryDraft:
    """Drop the chosen seqs from among the rows, together with whatever a provider would refuse without them."""
    entries = [row.entry for row in rows]
    calls = [entry for entry in entries if entry.kind == "tool_call"]
    going = set(chosen)

    # A remark takes all its calls.
    going |= {call.seq for call in calls if call.cites[0] in going}

    # A call and its result go together.
    pairs = [{entry.cites[0], entry.seq} for entry in entries if entry.kind in ("tool_result", "trim")]
    going_pairs = [pair for pair in pairs if pair & going]
    going.update(*going_pairs)

    # A remark goes once none of its calls is left.
    needed_remarks = {call.cites[0] for call in calls if call.seq not in going}
    going |= {entry.seq for entry in entries if entry.kind == "remark" and entry.seq not in needed_remarks}

    return drop_rows([row for row in rows if row.entry.seq in going], why)


def drop_rows(rows: list[Row], why: e.DropReason) -> EntryDraft:
    """Return the entry that drops those rows, with its mark in the place of the first."""
    place = min(row.place for row in rows)
    seqs = {row.entry.seq for row in rows}
    return EntryDraft(Drop(place, why), cites=tuple(sorted(seqs)))


def set_aside_current_turn(bench: Bench, messages: Collection[int]) -> EntryDraft:
    """Drop the whole current turn, so that what a provider cannot take does not block the turns after it."""
    return drop_rows(current_turn_rows(bench, messages), "set_aside")


def droppable_groups(bench: Bench, messages: Collection[int]) -> list[list[Row]]:
    """Return the groups of rows that may be dropped, each only as a whole, in the order in which they should go.

    Summaries come last, since they hold the most for their size.
    """
    past, current = _split_at_current_turn(bench.rows, messages)
    turns = _group_rows([row for row in past if row.entry.kind != "sleep"], opener=e.Turn)
    earlier_rounds = _tool_rounds(current)[:-1]
    summaries = [[row] for row in past if row.entry.kind == "sleep"]
    return [*turns, *earlier_rounds, *summaries]


def past_turns(bench: Bench, messages: Collection[int]) -> list[list[Row]]:
    """Return the rows before the current turn, by turn."""
    return _group_rows(_split_at_current_turn(bench.rows, messages).past, opener=e.Turn)


def _split_at_current_turn(rows: Sequence[Row], messages: Collection[int]) -> _SplitRows:
    """Split the rows where the current turn begins. The files' deltas are left out, as only a new head removes them."""
    start = min((row.place for row in rows if row.entry.seq in messages), default=math.inf)
    talk = [row for row in rows if row.entry.kind != "memory_commit"]
    return _SplitRows(
        past=[row for row in talk if row.place < start],
        current=[row for row in talk if row.place >= start],
    )


def _tool_rounds(rows: list[Row]) -> list[list[Row]]:
    """Return each remark's row together with the rows of its calls and their results."""
    return _group_rows([row for row in rows if row.entry.kind in ROUND_KINDS], opener=e.Remark)


def _group_rows(rows: list[Row], opener: type[e.Body]) -> list[list[Row]]:
    """Split the rows before each one whose body is an `opener`."""
    groups: list[list[Row]] = []
    for row in rows:
        if not groups or isinstance(row.entry.body, opener):
            groups.append([])
        groups[-1].append(row)
    return groups
