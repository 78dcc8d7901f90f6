"""This module finds out, by trial, which rows of a bench make a provider refuse a request.

A refusal alone proves nothing, since a provider also refuses for reasons of its own, which pass. Rows are blamed only
if a request without them is accepted, and the whole request is still refused after that.
"""

from collections import deque
from collections.abc import Collection, Generator, Sequence
from typing import NamedTuple, TypeAlias

from samestream.core import entries as e
from samestream.core.bench import drops
from samestream.core.fold import Bench, Row

# Each probe that is accepted is paid for. After this many, the parts that are still under suspicion are all blamed.
MAX_NARROWING_PROBES = 24

# A part is a turn, a round of tool calls or a summary. It stays or goes as a whole.
Part: TypeAlias = list[Row]


class Trial(NamedTuple):
    """This is a request to try. Unless it is a probe, its answer is the turn's, and `without` is then set aside."""

    without: list[Row]
    is_probe: bool


class Suspects(NamedTuple):
    """These are the parts that may be left out of a request, the least valuable first."""

    unanswered: list[Part]  # These turns come after the last reply, so no provider has accepted them yet.
    everything: list[Part]

    def are_unanswered(self, rows: Sequence[Row]) -> bool:
        return {row.entry.seq for row in rows} <= {row.entry.seq for row in _rows_of(self.unanswered)}


def suspects_of(bench: Bench, messages: Collection[int]) -> Suspects:
    """Return what may be to blame for the refusal of the turn that answers `messages`.

    The likeliest cause is that turn itself. So what a provider has once accepted is suspected only if the turn before
    was refused too.
    """
    unanswered: list[Part] = []
    for turn in drops.past_turns(bench, messages):
        if _holds(turn, e.Reply):
            unanswered = []
        elif _holds(turn, e.Message):
            unanswered.append(turn)
    if _was_last_turn_refused(bench):
        return Suspects(unanswered, drops.droppable_groups(bench, messages))
    return Suspects(unanswered, unanswered)


def trials(suspects: Suspects) -> Generator[Trial, bool, None]:
    """Yield the requests to try after a refusal, and be sent whether each was accepted.

    The caller stops once a trial that is no probe is accepted. If the trials run out, the bench is not to blame.
    """
    if suspects.unanswered and (yield _probe(suspects.unanswered)):
        blamed = suspects.unanswered
    elif suspects.everything != suspects.unanswered and (yield _probe(suspects.everything)):
        blamed = suspects.everything
    else:
        return

    # The provider takes requests now, so it may simply have recovered.
    whole = Trial([], is_probe=False)
    yield whole

    if len(blamed) > 1:
        blamed = yield from _narrow_down(blamed)
        # A fault that began during the search would have made every part look guilty.
        if blamed and not (yield _probe(blamed)):
            return
        yield whole
    if not suspects.are_unanswered(_rows_of(blamed)):
        yield whole  # A provider that fails now and then seldom does so twice running, and a refusal costs nothing.
    if blamed:
        yield Trial(_rows_of(blamed), is_probe=False)


def _narrow_down(parts: list[Part]) -> Generator[Trial, bool, list[Part]]:
    """Put the parts back by halves, the later half first. Return those that could not be put back."""
    left_out = set(range(len(parts)))
    refused_spans = deque([range(len(parts))])
    probe_count = 0
    while refused_spans and probe_count < MAX_NARROWING_PROBES:
        span = refused_spans.popleft()
        middle = len(span) // 2
        is_other_half_back = False
        for half in (span[middle:], span[:middle]):
            if is_other_half_back and len(half) > 1:
                refused_spans.append(half)  # The two halves together were refused, so this one needs no probe.
                continue
            probe_count += 1
            still_out = left_out.difference(half)
            is_other_half_back = yield _probe([parts[index] for index in sorted(still_out)])
            if is_other_half_back:
                left_out = still_out
            elif len(half) > 1:
                refused_spans.append(half)
    return [parts[index] for index in sorted(left_out)]


def _probe(parts: Sequence[Part]) -> Trial:
    return Trial(_rows_of(parts), is_probe=True)


def _rows_of(parts: Sequence[Part]) -> list[Row]:
    return [row for part in parts for row in part]


def _holds(part: Part, body_type: type[e.Body]) -> bool:
    return any(isinstance(row.entry.body, body_type) for row in part)


def _was_last_turn_refused(bench: Bench) -> bool:
    for row in reversed(bench.rows):
        if isinstance(row.entry.body, e.Reply):
            return False
        if isinstance(row.entry.body, e.Failure):
            return row.entry.body.cause == "refused"
    return False
