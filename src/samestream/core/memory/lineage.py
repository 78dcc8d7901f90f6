"""Where each line of a note comes from, and how it keeps that through edits, merges and moves.

A line is known by its text, so it keeps its *trace* wherever it goes unchanged. A line that is reworded hands its
sources on to the new wording. `memory why` shows the traces, and an erase takes the lines whose sources go.

A version holds its traces if the agent made it, or if an erase takes the versions before it. Those of any other follow
from the version before.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from samestream.core.entries import Entry, MemoryCommit, Trace
from samestream.core.memory.note_format import line_key, line_keys, without_date, without_origin
from samestream.core.recall.terms import fold_text

# Lines are compared by their runs of this many bytes, which is a short English word or two Chinese characters.
RUN_BYTES = 5
MAX_COMPARED_LINES = 300  # Of a larger change, only this many old lines are looked for among the new ones.

# A line can rest on entries of these kinds. One that the owner wrote rests on the version in which they did.
LINE_SOURCE_KINDS = ("message", "imported", "tool_result", "file", "reply")


class LineTrace(NamedTuple):
    """What one line rests on. `Trace` in `entries.py` explains the fields."""

    sources: frozenset[int] = frozenset()
    by_hand: bool = False
    origin: str = ""


# This has the trace of each line of a file, by the line's key.
Traces: TypeAlias = Mapping[str, LineTrace]


def traces_of(version: Entry | None, get: Callable[[int], Entry | None]) -> dict[str, LineTrace]:
    """Return the traces of a version's lines. `get` fetches an earlier entry by its seq."""
    untraced: list[Entry] = []
    while version and version.kind == "memory_commit" and stored_traces(version) is None:
        untraced.append(version)
        version = get(version.cites[-1]) if version.cites else None

    traces = stored_traces(version) or {}
    erased_sources: set[int] = set()
    for later in reversed(untraced):
        if later.body:
            traces = next_traces(traces, later, erased_sources)
            erased_sources = set()
        elif later.actor == "agent":
            erased_sources.update(later.cites)
    return traces


def next_traces(before: Traces, version: Entry, erased_sources: Iterable[int] = ()) -> dict[str, LineTrace]:
    """Return the traces of a version, given those of the last readable version before it.

    Erased versions between the two no longer show which lines they brought, so any new line may rest on their
    `erased_sources`.
    """
    stored = stored_traces(version)
    if stored is not None:
        return stored
    assert isinstance(version.body, MemoryCommit)
    sources = frozenset(erased_sources)
    if version.actor == "agent":
        fresh = LineTrace(sources.union(version.cites))
    elif version.actor == "owner" and not sources:
        fresh = LineTrace(frozenset([version.seq]), by_hand=True)
    else:
        fresh = LineTrace(sources)

    keys = line_keys(version.body.text)
    lost = lost_lines(before, keys)
    return {key: before.get(key) or inherit(fresh, forebears_of(key, lost)) for key in keys}


def stored_traces(version: Entry | None) -> dict[str, LineTrace] | None:
    """Return the traces that a version holds itself, or None if it holds none."""
    if not version or not isinstance(version.body, MemoryCommit) or version.body.traces is None:
        return None
    lines = (version.body.text or "").splitlines()
    traces = dict.fromkeys(line_keys(version.body.text), LineTrace())
    for trace in version.body.traces:
        for number in trace.lines:
            traces[line_key(lines[number])] = LineTrace(frozenset(trace.sources), trace.by_hand, trace.origin)
    return traces


def pack_traces(text: str | None, traces: Traces) -> tuple[Trace, ...]:
    """Return the traces of a text's lines in the form in which a version holds them."""
    numbers_by_trace: dict[LineTrace, list[int]] = defaultdict(list)
    for number, text_line in enumerate((text or "").splitlines()):
        trace = traces.get(line_key(text_line))
        if trace:
            numbers_by_trace[trace].append(number)
    return tuple(
        Trace(tuple(numbers), tuple(sorted(trace.sources)), trace.by_hand, trace.origin)
        for trace, numbers in numbers_by_trace.items()
    )


def lost_lines(before: Traces, keys: Iterable[str]) -> dict[str, LineTrace]:
    """Return the lines that are not among `keys`. The agent's come first, as their sources matter most to an erase."""
    kept = set(keys)
    lost = [(key, trace) for key, trace in before.items() if key not in kept]
    lost.sort(key=lambda line: line[1].by_hand)
    return dict(lost)


def forebears_of(key: str, lost: Traces) -> list[LineTrace]:
    """Return the traces of those lost lines that a new line rewords."""
    compared = zip(lost.items(), range(MAX_COMPARED_LINES), strict=False)
    return [trace for (old_key, trace), _ in compared if is_rewording(old_key, key)]


def inherit(trace: LineTrace, forebears: Iterable[LineTrace]) -> LineTrace:
    """Return a line's trace with the sources of its forebears. Only the owner's own wording sheds their origin."""
    for forebear in forebears:
        origin = "" if trace.by_hand else trace.origin or forebear.origin
        trace = LineTrace(trace.sources | forebear.sources, trace.by_hand, origin)
    return trace


def is_rewording(old: str, new: str) -> bool:
    """Return whether one line was made from the other, as Git tells that a file was renamed and then edited.

    This says nothing of what either means. It only lets sources follow a line, so that an erase can find it.
    """
    return likeness(old, new) >= 1 / 2


def likeness(old: str, new: str) -> float:
    """Return the share of the shorter line that also stands in the longer one."""
    old_runs = _runs_of(old)
    new_runs = _runs_of(new)
    return len(old_runs & new_runs) / max(min(len(old_runs), len(new_runs)), 1)


@lru_cache(2 * MAX_COMPARED_LINES)
def _runs_of(text_line: str) -> frozenset[bytes]:
    data = fold_text(without_date(without_origin(text_line))).encode()
    return frozenset(data[start : start + RUN_BYTES] for start in range(len(data) - RUN_BYTES + 1))
