"""Corrections that still stand, and the entries and sentences that each one outdates.

A correction *stands* until it is undone, or its old words are noted again.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from samestream.core.entries import Entry, Imported
from samestream.core.memory import note_paths, versions
from samestream.core.memory.note_format import line_key
from samestream.core.memory.outdated import COPIED_SHARE, OldWords, Wording, sentences_in, wording_of, wordings_in
from samestream.core.recall.searchable_entries import searchable_text_of
from samestream.core.recall.terms import split_terms

# A line with more sources than this cites a whole talk, and so does not tell which message it came from.
MAX_EXACT_SOURCES = 3


class StandingCorrection(NamedTuple):
    """This is a correction, together with what has since become of its file."""

    entry: Entry
    old_words: Sequence[OldWords]
    sources: frozenset[int]  # These entries said the old words, though perhaps in another wording or language.
    path: str  # This is where the file is now.
    is_deleted: bool
    standing_sentences: Sequence[Wording]  # The file now has these.

    def is_repeated_in(self, sentence: Wording) -> bool:
        """Return whether a sentence repeats the old words, and is not more like something that the file still says."""
        for old in self.old_words:
            if not old.are_repeated_in(sentence):
                continue
            shared_count = len(sentence.keywords.intersection(old.keywords))
            if all(len(sentence.keywords & other.keywords) <= shared_count for other in self._other_sentences(old)):
                return True
        return False

    def is_named_in(self, sentence: Wording) -> bool:
        """Return whether a sentence has most of the words that were taken out, in whatever connection."""
        return any(old.are_named_in(sentence.terms) for old in self.old_words)

    def outdates(self, entry: Entry, sentences: Iterable[Wording]) -> bool:
        """Return whether an entry offers the old words. `sentences` are those of it that are shown."""
        if entry.seq in self.sources:
            return True
        if not _was_said_before(entry, self.entry) or versions.path_of(entry) == self.path:
            return False
        answers_or_copies_source = entry.kind in ("reply", "tool_result") and not self.sources.isdisjoint(entry.cites)
        return answers_or_copies_source or any(map(self.is_repeated_in, sentences))

    def _other_sentences(self, old: OldWords) -> list[Wording]:
        """Return the file's sentences but for the one that took the old one's place."""
        return [sentence for sentence in self.standing_sentences if not old.is_successor_in(sentence.terms)]


def sources_of_old_words(old_words: Sequence[OldWords], line_sources: Sequence[Entry]) -> frozenset[int]:
    """Return those of a line's sources, given oldest first, that said what was corrected.

    A line gathers sources as it is reworded and merged, and some of them said what still holds.
    """
    terms_by_seq = {}
    for entry in line_sources:
        said = searchable_text_of(entry)
        if said and entry.kind != "memory_commit":
            terms_by_seq[entry.seq] = frozenset(split_terms(said.text))

    naming = [seq for seq, terms in terms_by_seq.items() if any(old.are_named_in(terms) for old in old_words)]
    if naming or len(terms_by_seq) > MAX_EXACT_SOURCES:
        return frozenset(naming)
    # The line was in other words than its sources, so the last of them is the one that gave it its wording.
    others = [seq for seq, terms in terms_by_seq.items() if not any(old.is_successor_in(terms) for old in old_words)]
    return frozenset(others[-1:])


def are_noted_again(old_words: Sequence[OldWords], new_sentences: Sequence[Wording]) -> bool:
    """Return whether each of the old sentences is among the new ones, with little left out and little added."""

    def restates(sentence: Wording, old: OldWords) -> bool:
        shared_count = len(sentence.keywords.intersection(old.keywords))
        is_as_long = shared_count > max(len(sentence.keywords), len(old.keywords)) * COPIED_SHARE
        return sentence.plain == old.plain or (is_as_long and old.are_repeated_in(sentence))

    return all(any(restates(sentence, old) for sentence in new_sentences) for old in old_words)


def without_old_words(text: str, corrections: Sequence[StandingCorrection]) -> str:
    """Return a text that the corrections outdate, without the sentences that name their old words.

    If it has no such sentence, it says the same in other words somewhere, so nothing is left of it.
    """
    if not all(any(map(correction.is_named_in, wordings_in(text))) for correction in corrections):
        return ""
    return without_sentences(text, lambda sentence: any(each.is_named_in(sentence) for each in corrections))


def without_sentences(text: str, is_unwanted: Callable[[Wording], bool]) -> str:
    """Return a text without some sentences. A line that loses none stays as it is, and any other keeps its bullet."""
    kept_lines = []
    for text_line in text.splitlines():
        sentences = sentences_in(text_line)
        kept = [sentence for sentence in sentences if not is_unwanted(wording_of(sentence))]
        if kept == sentences:
            kept_lines.append(text_line)
        elif kept:
            bullet = text_line.rstrip().removesuffix(line_key(text_line))
            kept_lines.append(bullet + " ".join(kept))
    return "\n".join(kept_lines)


def _was_said_before(entry: Entry, correction: Entry) -> bool:
    """Return whether an entry's words are older than a correction. Whoever says them again later may know better."""
    if isinstance(entry.body, Imported):
        return entry.body.at <= correction.at
    if note_paths.is_snapshot(versions.path_of(entry)) and entry.cites:
        return entry.cites[0] < correction.seq  # A snapshot tells of the whole of the visit that it cites first.
    return entry.seq < correction.seq
