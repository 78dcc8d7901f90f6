"""The lines that an erase takes out of notes, snapshots and persona files."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Mapping

from samestream.core.entries import Candidate, Entry, MemoryCommit
from samestream.core.erasure.followed_lines import FollowedLines
from samestream.core.erasure.replaced_lines import OldLine, ReplacedLines
from samestream.core.erasure.text_matches import MIN_UNIQUE_BYTES, ErasedWords, distinctive_terms, terms_of_entries
from samestream.core.memory import note_paths
from samestream.core.memory.batches import base_seq_of
from samestream.core.memory.lineage import LineTrace, Traces, forebears_of, lost_lines, traces_of
from samestream.core.memory.note_format import (
    claim_lines,
    is_list_item,
    line_key,
    line_keys,
    without_date,
    without_origin,
)
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.memory.versions import text_of
from samestream.core.memory.voices import SPOKEN_KINDS
from samestream.core.recall.terms import split_sentences
from samestream.core.secrets.placeholders import split_lines

# Such a line is a rule, a fence or the edge of front matter. It says nothing, and the lines that stay may need it.
_MARKUP = re.compile(r"[-*_=`~|:>\s]*|(```|~~~)[\w+#-]*")
_EMPTY_FRONT_MATTER = re.compile(r"\A\s*---\s*\n---\s*(\n|\Z)")


class StruckLines:
    """This looks at every version in order, and finds the lines that must go from each. A line is known by its key.

    A line is *struck* if it rests on an entry that goes, in whatever file it is. So is a line that a chosen version has
    added, or that holds the erased text. A version that has held such a line goes whole, and the file is written anew.
    """

    def __init__(self, words: ErasedWords, get: Callable[[int], Entry | None], followed: FollowedLines) -> None:
        self.struck: dict[int, set[str]] = {}  # These are the struck lines, by the seq of each version that has any.
        self.gone_sources: set[int] = set()  # The plan adds each entry that takes the lines which rest on it.
        self.emptied_notes: set[str] = set()  # Nothing is left of the notes with these paths.
        self.replaced = ReplacedLines(get)
        self._words = words
        self._get = get
        self._followed = followed
        self._chosen_versions: set[int] = set()  # The lines that the owner wrote in them rest on these.
        self._struck_keys: set[str] = set()
        self._pasteable_keys: set[str] = set()  # If the owner writes one of these anywhere, they have pasted it.
        self._traces: dict[int, dict[str, LineTrace]] = {}
        self._doubtful_gaps: set[int] = set()  # These versions are erased, and may have added lines that must go.
        self._terms_by_persona_file: dict[str, set[str]] = {}
        self._cited_wholesale: set[frozenset[int]] = set()  # A change without a quote has cited each of these sets.
        self._other_terms: dict[frozenset[int], set[str]] = {}  # By a line's sources, the terms of those that stay.

    @property
    def may_reach_any_version(self) -> bool:
        """Whether a line is known that can turn up in a version which cites nothing that goes."""
        return bool(self.struck or self._doubtful_gaps or self._chosen_versions or self._followed)

    @property
    def terms_in_head(self) -> set[str]:
        """The words of what was chosen that the persona files have at present, and so show to every request."""
        return self._words.terms & set[str]().union(*self._terms_by_persona_file.values())

    def may_take(self, version: Entry) -> bool:
        """Return whether a version that cites nothing that goes is worth adding. This is cheap."""
        base_seq = base_seq_of(version)
        if base_seq in self.struck or base_seq in self._doubtful_gaps:
            return True
        body = version.body
        if not isinstance(body, MemoryCommit):
            return False
        if note_paths.is_snapshot(body.path):
            return self._words.is_copied_in(body.text or "")
        return self._may_have_lines_to_go(version, body, set(line_keys(body.text)))

    def add_candidate(self, candidate: Entry) -> None:
        """Take note of a change that cites several entries without quoting any. An erased one may have been such."""
        is_quoted = isinstance(candidate.body, Candidate) and candidate.body.quote
        if not is_quoted and len(candidate.cites) > 1 and not self.gone_sources.isdisjoint(candidate.cites):
            self._cited_wholesale.add(frozenset(candidate.cites))

    def add(self, version: Entry, gone: Mapping[int, str], *, is_chosen: bool) -> bool:
        """Look at the next version, and return whether it goes. `gone` has the kinds of the entries that go."""
        base_seq = base_seq_of(version)
        inherited = self.struck.get(base_seq, set())
        cites_gone_source = base_seq in self._doubtful_gaps or not self.gone_sources.isdisjoint(version.cites)
        if is_chosen:
            self._chosen_versions.add(version.seq)

        body = version.body
        if not isinstance(body, MemoryCommit):
            # It is erased already, so what is known of its lines is handed on to the next version.
            if cites_gone_source:
                self._doubtful_gaps.add(version.seq)
            if inherited:
                self.struck[version.seq] = inherited
            return False

        keys = set(line_keys(body.text))
        holds_text = self._words.is_text_in_entry(version)
        struck = self._lines_with_text(keys, body.text or "") if holds_text else set()
        is_snapshot = note_paths.is_snapshot(body.path)
        if is_snapshot and not is_chosen:
            saw_gone = cites_gone_source or not gone.keys().isdisjoint(version.cites)
            struck |= (inherited & keys) | self._snapshot_items_to_go(version, gone, saw_gone)
        elif is_chosen or struck or inherited or cites_gone_source or self._may_have_lines_to_go(version, body, keys):
            struck = self._lines_to_go(version, keys, struck, inherited)

        # The version after a struck line goes too, since its delta tells of that line.
        goes = struck or inherited or is_chosen or holds_text or (is_snapshot and cites_gone_source)
        if not (goes or (base_seq in gone and body.delta and self._drops_sourced_line(base_seq, keys))):
            return False
        self._record(version, body, struck, inherited)
        return True

    def rests_on_gone(self, seqs: Collection[int]) -> bool:
        """Return whether a line with these sources must go."""
        return not (self.gone_sources.isdisjoint(seqs) and self._chosen_versions.isdisjoint(seqs))

    def is_struck_in(self, text: str) -> bool:
        """Return whether a text has a line that is struck somewhere, however short that is."""
        return bool(self._struck_keys) and not self._struck_keys.isdisjoint(claim_lines(text))

    def rest_of(self, version: Entry, text: str, redact: Callable[[str], str] = str) -> str | None:
        """Return a file's text without its version's struck lines, or None if nothing of a note is worth keeping.

        The lines that those had replaced are back in their places.
        """
        struck = self.struck.get(version.seq, set())
        kept = without_struck_lines(text, struck, self._returning_to(version), redact)
        is_note = isinstance(version.body, MemoryCommit) and note_paths.is_note(version.body.path)
        if is_note and struck and not claim_lines(kept):
            # The agent's headings and front matter only served the lines that go.
            traces = self._traces.get(version.seq, {})
            if not any(traces.get(key, LineTrace()).by_hand for key in line_keys(kept) if not _MARKUP.fullmatch(key)):
                return None
        return kept if kept.strip() else None

    def returning_traces(self, version: Entry) -> dict[str, LineTrace]:
        """Return the traces of the lines that `rest_of` puts back."""
        old_lines = [old for each in self._returning_to(version).values() for old in each]
        return {line_key(old.text): old.trace for old in old_lines}

    def takes_hand_written_line(self, version: Entry) -> bool:
        """Return whether a line goes that the owner wrote, or that was made from one of theirs which is not back."""
        returning = self._returning_to(version)
        for key, trace in self._struck_traces(version).items():
            lost_sources = trace.sources.difference(*(old.trace.sources for old in returning[key]))
            sources = filter(None, map(self._get, lost_sources))
            if trace.by_hand or any(source.kind == "memory_commit" for source in sources):
                return True
        return False

    def _returning_to(self, version: Entry) -> dict[str, list[OldLine]]:
        return self.replaced.returning_to(version, self._struck_traces(version))

    def _struck_traces(self, version: Entry) -> dict[str, LineTrace]:
        """Return the traces of a version's struck lines. A snapshot has none."""
        traces = self._traces.get(version.seq, {})
        return {key: traces[key] for key in self.struck.get(version.seq, ()) if key in traces}

    def _may_have_lines_to_go(self, version: Entry, body: MemoryCommit, keys: set[str]) -> bool:
        """Return whether a version may have got such lines from another file. Most have not, and need no traces."""
        if any(self.rests_on_gone(trace.sources) for trace in body.traces or ()):
            return True
        return not self._pasteable_keys.isdisjoint(keys) or self._followed.may_be_in(version, keys)

    def _drops_sourced_line(self, base_seq: int, keys: set[str]) -> bool:
        """Return whether a version's delta tells of a line that only the version before can trace."""
        lost = lost_lines(traces_of(self._get(base_seq), self._get, self._traces), keys)
        return any(not trace.by_hand or len(trace.sources) > 1 for trace in lost.values())

    def _lines_to_go(self, version: Entry, keys: set[str], with_text: set[str], inherited: set[str]) -> set[str]:
        """Return a version's struck lines, given those that hold the erased text and those of the version before."""
        traces = self._traces[version.seq] = traces_of(version, self._get, self._traces)
        base = self._readable_base(version)
        new_keys = keys - set(line_keys(text_of(base)))
        is_chosen = version.seq in self._chosen_versions

        followed = with_text | (new_keys if is_chosen else self._arrivals(version, new_keys, traces))
        # A followed line is also followed through a rewording. For any other line, the traces have done that already.
        old_traces = self._traces.get(base_seq_of(version), {})
        lost = {key: old_traces.get(key, LineTrace()) for key in inherited - keys if key in self._followed}
        followed |= {key for key in new_keys if _is_made_from_any(key, traces[key], lost)}
        for key in followed:
            self._followed.add(key, traces[key])

        by_source = {key for key in keys if self._rests_on_gone_source(key, traces[key])}
        if by_source:
            claims = by_source.intersection(claim_lines(text_of(version) or ""))
            self._pasteable_keys.update(key for key in claims if len(key.encode()) >= MIN_UNIQUE_BYTES)
        if base and base.seq == base_seq_of(version) and not by_source.isdisjoint(new_keys):
            new_traces = {key: traces[key] for key in by_source & new_keys}
            self.replaced.add_change(base, version, new_traces, inherited, self.gone_sources)
        by_chosen_version = {key for key in keys if not self._chosen_versions.isdisjoint(traces[key].sources)}

        struck = (inherited & keys) | followed | by_source | (by_chosen_version - self._followed.spared)
        return with_text | {key for key in struck if not _MARKUP.fullmatch(key)}

    def _arrivals(self, version: Entry, new_keys: set[str], traces: Traces) -> set[str]:
        """Return the new lines that were struck in another place, and whose traces do not say so."""
        pasted = {key for key in new_keys & self._pasteable_keys if traces[key].by_hand}
        claims = new_keys.intersection(claim_lines(text_of(version) or ""))
        return pasted | {key for key in claims if self._followed.has_come_to(version, key, traces[key])}

    def _record(self, version: Entry, body: MemoryCommit, struck: set[str], inherited: set[str]) -> None:
        if struck:
            self.struck[version.seq] = struck
        new_lines = [without_date(without_origin(key)).lstrip("# ") for key in struck - inherited]
        sentences = [sentence for text_line in new_lines for sentence in split_sentences(text_line)]
        self._words.learn([*new_lines, *sentences], is_chosen=version.seq in self._chosen_versions)
        self._struck_keys |= struck
        if body.path in PERSONA_FILES:
            self._terms_by_persona_file[body.path] = distinctive_terms(" ".join(struck))

        if note_paths.is_note(body.path) and self.rest_of(version, body.text or "") is None:
            self.emptied_notes.add(body.path)
        else:
            self.emptied_notes.discard(body.path)

    def _lines_with_text(self, keys: set[str], whole_text: str) -> set[str]:
        """Return the lines that hold the text which is being erased, or across whose ends it runs."""
        text = self._words.text
        text_lines = [text_line for text_line in whole_text.splitlines() if text_line.strip()]
        struck = {line_key(text_line) for text_line in text_lines if text.is_in(text_line)}
        rest = [text_line for text_line in text_lines if line_key(text_line) not in struck]
        while text.is_in("\n".join(rest)):
            end = bisect_left(range(len(rest)), True, key=lambda count: text.is_in("\n".join(rest[:count])))
            start = next(start for start in reversed(range(end)) if text.is_in("\n".join(rest[start:end])))
            struck.update(map(line_key, rest[start:end]))
            del rest[start:end]
        return struck & keys

    def _snapshot_items_to_go(self, snapshot: Entry, gone: Mapping[int, str], saw_gone: bool) -> set[str]:
        """Return a snapshot's items that copy what goes. If its visit saw that, those that draw on it go too."""
        items = [line_key(text_line) for text_line in (text_of(snapshot) or "").splitlines() if is_list_item(text_line)]
        if not saw_gone:
            return set(filter(self._words.is_copied_in, items))
        other_terms = self._terms_said_in(seq for seq in snapshot.cites if seq not in gone)
        return {item for item in items if self._words.is_drawn_on_by(item, other_terms)}

    def _rests_on_gone_source(self, key: str, trace: LineTrace) -> bool:
        """Return whether a line rests on what goes.

        One that was written without a quote cites every message of its turn or sleep. It stays if it has words that
        only the other messages have, and none that only what goes has.
        """
        gone_sources = trace.sources & self.gone_sources
        if not gone_sources:
            return False
        is_wholesale = any(gone_sources <= cited <= trace.sources for cited in self._cited_wholesale)
        if not is_wholesale or not gone_sources <= self._words.chosen_seqs:
            return True
        if trace.sources not in self._other_terms:
            self._other_terms[trace.sources] = self._terms_said_in(trace.sources - gone_sources)
        other_terms = self._other_terms[trace.sources]
        claim = without_date(without_origin(key))
        is_from_others = not distinctive_terms(claim).isdisjoint(other_terms - self._words.terms)
        return self._words.is_drawn_on_by(claim, other_terms) or not is_from_others

    def _terms_said_in(self, seqs: Iterable[int]) -> set[str]:
        """Return the terms of those entries that do not come from the agent, which may have repeated what goes."""
        cited = filter(None, map(self._get, seqs))
        return terms_of_entries(entry for entry in cited if entry.kind in SPOKEN_KINDS)

    def _readable_base(self, version: Entry) -> Entry | None:
        """Return the newest version before this one that still has its body."""
        base = self._get(base_seq_of(version))
        while base and base.kind == "memory_commit" and not base.body:
            base = self._get(base_seq_of(base))
        return base


def _is_made_from_any(key: str, trace: LineTrace, lost: Traces) -> bool:
    """Return whether a line rewords a lost one. With only some of its sources, it is an older line that came back."""
    return any(not (trace.sources and trace.sources < forebear.sources) for forebear in forebears_of(key, lost))


def _without_empty_blocks(text: str) -> str:
    """Return a text without the blocks of code that have nothing left between their fences."""
    kept: list[str] = []
    opening: int | None = None
    follows_block = False
    for text_line in text.splitlines():
        is_fence = text_line.lstrip().startswith(("```", "~~~")) and text_line.count("```") < 2
        is_spare = follows_block and not text_line.strip() and not (kept and kept[-1].strip())
        follows_block = is_fence and opening is not None and not "".join(kept[opening + 1 :]).strip()
        if follows_block:
            del kept[opening:]
        elif not is_spare:
            kept.append(text_line)
        if is_fence:
            opening = len(kept) - 1 if opening is None else None
    return "\n".join(kept)


def _lines_to_judge(text: str, struck: Collection[str], redact: Callable[[str], str]) -> list[str]:
    """Return a file's lines. A private key whose placeholder is struck stays in one piece, so that all of it goes."""
    lines = []
    for line in split_lines(text.removesuffix("\n")) if text else ():
        is_struck_block = "\n" in line and line_key(redact(line)) in struck
        lines += [line] if is_struck_block else f"{line}\n".splitlines()
    return lines


def without_struck_lines(
    text: str, struck: Collection[str], returning: Mapping[str, list[OldLine]], redact: Callable[[str], str]
) -> str:
    """Return a text without its struck lines. A paragraph that goes whole takes the empty line after it too."""
    present_keys = set(line_keys(text)).difference(struck)
    kept: list[str] = []
    follows_struck = False
    for text_line in _lines_to_judge(text, struck, redact):
        is_spare = follows_struck and not text_line.strip() and not (kept and kept[-1].strip())
        # A version that an earlier release made may have a key where a later one has its placeholder.
        key = line_key(text_line) if line_key(text_line) in struck else line_key(redact(text_line))
        follows_struck = key in struck
        if not follows_struck and not is_spare:
            kept.append(text_line)
        for old in returning.get(key, ()):
            if line_key(old.text) not in present_keys:
                present_keys.add(line_key(old.text))
                kept.append(old.text)
    rest = "\n".join(kept)
    return _without_empty_blocks(_EMPTY_FRONT_MATTER.sub("", rest)) if struck else rest
