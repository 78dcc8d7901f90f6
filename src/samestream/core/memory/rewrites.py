"""What becomes of a file's lines when the agent gives it a new text: their traces, and the marks of their origin."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from samestream.core.memory.lineage import LineTrace, Traces, forebears_of, inherit, is_rewording, likeness, lost_lines
from samestream.core.memory.note_format import (
    claim_lines,
    fenced_lines,
    front_matter_of,
    line_key,
    line_keys,
    without_front_matter,
    without_origin,
)
from samestream.core.memory.versions import changed_blocks


class TracedText(NamedTuple):
    """A file's text with the trace of each line. A text of None stands for a file that is not there."""

    text: str | None
    traces: Traces


class Rewrite(NamedTuple):
    """A file as it is after a change, and how its lines differ from before."""

    file: TracedText
    lost: Traces  # These lines are no longer in the file.
    added: Traces  # These were not in it before.
    fresh: Traces  # Of the added lines, these are in new words, and were not copied from another note.

    @property
    def sourceless(self) -> list[str]:
        """The fresh lines that claim something and rest on nothing."""
        claims = set(claim_lines(self.file.text or ""))
        return [key for key, trace in self.fresh.items() if key in claims and not trace.sources]


def rewrite(
    before: TracedText, text: str, grounds: LineTrace, elsewhere: Traces, *, is_tidying: bool, is_quoted: bool = False
) -> Rewrite:
    """Return the file with a new text, which deletes it if it is empty.

    `grounds` is what the change rests on. `elsewhere` has the lines that may have been copied or reworded from other
    notes. A change that `is_tidying` brings nothing new unless it `is_quoted`, so a line that it rewords has only its
    old sources.
    """
    if not text.strip():
        return Rewrite(TracedText(None, {}), lost=dict(before.traces), added={}, fresh={})

    # A line is the same line without its mark, so that leaving that out gains nothing.
    known = {without_origin(key): trace for key, trace in {**elsewhere, **before.traces}.items()}
    keys = line_keys(text)
    bare_keys = {without_origin(key) for key in keys}
    lost = {
        key: trace for key, trace in lost_lines(before.traces, keys).items() if without_origin(key) not in bare_keys
    }
    fresh_keys = [key for key in keys if without_origin(key) not in known]
    reworded_from = {**lost, **elsewhere} if is_tidying else lost
    replaced_by = _replaced_in_place(before.text, text, lost, fresh_keys)

    traces = {key: before.traces.get(key) or known[without_origin(key)] for key in keys if key not in fresh_keys}
    for key in fresh_keys:
        forebears = forebears_of(key, reworded_from)
        own = LineTrace() if is_tidying and forebears and not is_quoted else grounds
        forebears += replaced_by.get(key, [])
        if is_tidying and not forebears:
            forebears = list(lost.values())
        traces[key] = inherit(own, forebears)

    marked = _with_origins(TracedText(text, traces), unchanged=before.traces)
    added = {key: trace for key, trace in marked.traces.items() if key not in before.traces}
    fresh = {key: trace for key, trace in added.items() if without_origin(key) not in known}
    return Rewrite(marked, lost, added, fresh)


def hand_down(file: TracedText, forebears_by_key: Mapping[str, Sequence[LineTrace]]) -> TracedText:
    """Return a file in which some lines also have the traces of their forebears. The keys are without their origin."""
    traces = dict(file.traces)
    heirs = [key for key in traces if without_origin(key) in forebears_by_key]
    for key in heirs:
        traces[key] = inherit(traces[key], forebears_by_key[without_origin(key)])
    return _with_origins(TracedText(file.text, traces), unchanged=traces.keys() - heirs)


def merged(target: TracedText, other: TracedText) -> TracedText:
    """Return a note with another's lines added at its end, but for those that it has already."""
    traces = dict(other.traces)
    for key, trace in target.traces.items():
        traces[key] = inherit(trace, [other.traces[key]]) if key in other.traces else trace

    other_text = other.text or ""
    repeated = set(claim_lines(other_text)).intersection(target.traces)
    # A note can have only one front matter. The other's stays as plain lines, for the agent to sort out.
    added_lines = [line for line in front_matter_of(other_text).splitlines() if line_key(line) not in target.traces]
    added_lines += [line for line in without_front_matter(other_text).splitlines() if line_key(line) not in repeated]
    text = "\n\n".join([(target.text or "").rstrip(), "\n".join(added_lines).strip()]).strip()
    return TracedText(text, {key: traces.get(key, LineTrace()) for key in line_keys(text)})


def _replaced_in_place(
    old_text: str | None, new_text: str, lost: Traces, fresh_keys: Collection[str]
) -> dict[str, list[LineTrace]]:
    """Give each lost line that no fresh one rewords to the likeliest of those that stand where it stood.

    A translation has nothing in common with its original, and must keep its sources all the same.
    """
    replaced_by: dict[str, list[LineTrace]] = {}
    claims = set(claim_lines(new_text)).intersection(fresh_keys)
    for block in changed_blocks(old_text, new_text):
        successors = [key for key in map(line_key, block.new_lines) if key in claims]
        for old_key in map(line_key, block.old_lines):
            if old_key in lost and successors and not any(is_rewording(old_key, key) for key in fresh_keys):
                best = max(likeness(old_key, key) for key in successors)
                for heir in (key for key in successors if likeness(old_key, key) == best):
                    replaced_by.setdefault(heir, []).append(lost[old_key])
    return replaced_by


def _with_origins(file: TracedText, unchanged: Collection[str]) -> TracedText:
    """End each line that is from outside in the mark of its origin. A block of code gets it on the line after."""
    text = file.text or ""
    claims = set(claim_lines(text))
    in_fences = fenced_lines(text)
    lines = []
    traces = {}
    code_trace = None
    for number, text_line in enumerate(text.splitlines()):
        key = line_key(text_line)
        trace = file.traces.get(key, LineTrace())
        needs_mark = bool(trace.origin) and key not in unchanged
        if needs_mark and number in in_fences:
            code_trace = trace
        elif needs_mark and key in claims:
            text_line = f"{without_origin(text_line).rstrip()} {trace.origin}"
        lines.append(text_line)
        traces[line_key(text_line)] = trace
        if code_trace and number + 1 not in in_fences:
            lines.append(code_trace.origin)
            traces[code_trace.origin] = code_trace
            code_trace = None
    traces.pop("", None)
    return TracedText("\n".join(lines), traces)
