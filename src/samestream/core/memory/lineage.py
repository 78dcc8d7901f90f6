"""Where each line of a note comes from, and how it keeps that through edits, merges and moves.

A line is known by its text, so it keeps its *trace* wherever it goes unchanged. A line that is reworded hands its
sources on to the new wording. `memory why` shows the traces, and an erase takes the lines whose sources go.

A version holds its own traces, so that they outlast an erase of the versions before it. Only a file's first version by
hand, and the versions that 0.1.0 stored, hold none. Their traces follow from what they cite.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from samestream.core.entries import Candidate, Entry, MemoryCommit, Trace
from samestream.core.memory.note_format import line_key, line_keys, without_date, without_origin
from samestream.core.recall.terms import fold_text

# Lines are compared by their runs of this many bytes, which is a short English word or two Chinese characters.
RUN_BYTES = 5
MAX_COMPARED_LINES = 300  # Of a larger change, only this many old lines are looked for among the new ones.
# In a small edit, each new line is also compared with each lost one character by character, up to this length.
MAX_CLOSE_COMPARISONS = 100
MAX_CLOSELY_COMPARED_CHARS = 300
MIN_MATCH_BYTES = 3  # A shorter match is one or two letters, which any two lines have in common.

# A line can rest on entries of these kinds. One that the owner wrote rests on the version in which they did.
LINE_SOURCE_KINDS = ("message", "imported", "tool_result", "file", "reply", "opinion")


class LineTrace(NamedTuple):
    """What one line rests on. `Trace` in `entries.py` explains the fields."""

    sources: frozenset[int] = frozenset()
    by_hand: bool = False
    origin: str = ""


# This has the trace of each line of a file, by the line's key.
Traces: TypeAlias = Mapping[str, LineTrace]


def traces_of(
    version: Entry | None, get: Callable[[int], Entry | None], known: dict[int, dict[str, LineTrace]] | None = None
) -> dict[str, LineTrace]:
    """Return the traces of a version's lines. `get` fetches an earlier entry by its seq.

    A caller that asks for many versions of one file can keep the answers in `known`, by seq, to save working back.
    """
    known = known or {}
    untraced: list[Entry] = []
    while version and version.kind == "memory_commit" and version.seq not in known and stored_traces(version) is None:
        untraced.append(version)
        version = get(version.cites[-1]) if version.cites else None

    traces = stored_traces(version) or (known.get(version.seq, {}) if version else {})
    gap = _Gap()
    for later in reversed(untraced):
        if isinstance(later.body, MemoryCommit):
            traces = next_traces({**traces, **gap.lines}, later.body.text, _own_trace(later, get, gap.sources))
            gap = _Gap()
        elif later.actor == "agent":
            gap.add(later, traces, get)
    return traces


def next_traces(before: Traces, text: str | None, own: LineTrace) -> dict[str, LineTrace]:
    """Return the traces of a file's new text. A new line has `own`, and the traces of the lines that it rewords."""
    keys = line_keys(text)
    lost = lost_lines(before, keys)
    new_keys = [key for key in keys if key not in before]
    if len(new_keys) > MAX_COMPARED_LINES:
        lost = {key: trace for key, trace in lost.items() if not trace.by_hand}

    traces = {key: before.get(key) or inherit(own, forebears_of(key, lost)) for key in keys}
    if len(new_keys) * len(lost) <= MAX_CLOSE_COMPARISONS:
        for key in new_keys:
            traces[key] = inherit(traces[key], [trace for old, trace in lost.items() if _is_edited_from(old, key)])
    return traces


def is_line_source(entry: Entry) -> bool:
    """Return whether a line can rest on an entry. A coding tool's candidate cites nothing, and is a source itself."""
    return entry.kind in LINE_SOURCE_KINDS or (entry.kind == "candidate" and not entry.cites)


def _own_trace(version: Entry, get: Callable[[int], Entry | None], unplaced_sources: set[int]) -> LineTrace:
    """Return the trace of the lines that a version without traces has added."""
    if version.actor == "agent":
        cited = filter(None, map(get, version.cites))
        return LineTrace(frozenset(unplaced_sources.union(entry.seq for entry in cited if is_line_source(entry))))
    if version.actor == "owner" and not unplaced_sources:
        return LineTrace(frozenset([version.seq]), by_hand=True)
    return LineTrace(frozenset(unplaced_sources))


class _Gap:
    """This collects what is still known of the lines that some erased versions of the agent's have added."""

    def __init__(self) -> None:
        self.lines: dict[str, LineTrace] = {}  # Their candidates still show these lines.
        self.sources: set[int] = set()  # Nothing shows which lines these brought, so any new line may rest on them.

    def add(self, version: Entry, before: Traces, get: Callable[[int], Entry | None]) -> None:
        cited = [entry for entry in map(get, version.cites) if entry]
        sources = [entry for entry in cited if is_line_source(entry)]
        own = LineTrace(frozenset(entry.seq for entry in sources))
        candidates = [entry.body for entry in cited if isinstance(entry.body, Candidate)]
        for candidate in candidates:
            known = {**before, **self.lines}
            replaced = {key: known[key] for key in line_keys(candidate.old) if key in known}
            self.lines |= {
                key: trace for key, trace in next_traces(replaced, candidate.text, own).items() if key not in known
            }
        # If one of its sources is erased, its lines went with that.
        if not candidates and all(entry.body for entry in sources):
            self.sources |= own.sources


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


def _is_edited_from(old: str, new: str) -> bool:
    """Return whether half of two lines is the same. This finds an edit of many small words, which leaves few runs."""
    old_text = _bare(old)[:MAX_CLOSELY_COMPARED_CHARS]
    new_text = _bare(new)[:MAX_CLOSELY_COMPARED_CHARS]
    blocks = SequenceMatcher(None, old_text, new_text, autojunk=False).get_matching_blocks()
    matches = [old_text[block.a : block.a + block.size] for block in blocks]
    shared_chars = sum(len(match) for match in matches if len(match.encode()) >= MIN_MATCH_BYTES)
    return shared_chars > (len(old_text) + len(new_text)) / 4


def _bare(text_line: str) -> str:
    return fold_text(without_date(without_origin(text_line)))


@lru_cache(2 * MAX_COMPARED_LINES)
def _runs_of(text_line: str) -> frozenset[bytes]:
    data = _bare(text_line).encode()
    return frozenset(data[start : start + RUN_BYTES] for start in range(len(data) - RUN_BYTES + 1))
