"""Corrections: which changes to a file make older words untrue, and where those words are repeated.

The owner or a model has already judged that the words no longer hold. The rules here only find their copies.
"""

import re
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from samestream.core.entries import Actor, Audience, Correction, EntryDraft
from samestream.core.memory.lineage import MAX_COMPARED_LINES, Traces, is_rewording, likeness
from samestream.core.memory.note_format import (
    line_key,
    line_keys,
    without_date,
    without_front_matter,
    without_origin,
)
from samestream.core.recall.terms import fold_text, split_keywords, split_sentences, split_terms

MAX_CORRECTION_CHARS = 500
# A text shorter than this, such as one name in a list, is part of many others by chance. Only the same text repeats it.
MIN_TELLING_BYTES = 12
# One sentence is a copy of another if more than this share of the shorter one's keywords are in the longer one.
COPIED_SHARE = 2 / 3

_LAYOUT = re.compile(r"[\s*_`\[\]]+")
_AFTER_A_CLAUSE = re.compile(r"[.,;:](\s|$)|$|\s+[(\[#^\u2013\u2014-]|[。，；：（、]")
_AFTER_A_WORD = re.compile(rf"{_AFTER_A_CLAUSE.pattern}|\s")


class Wording(NamedTuple):
    """This is a sentence in the forms in which it is compared."""

    plain: str  # This is its text without layout, letter case, date or origin.
    keywords: frozenset[str]
    terms: frozenset[str]


class OldWords(NamedTuple):
    """This is one sentence that a correction has made untrue."""

    plain: str
    keywords: tuple[str, ...]
    taken_out: tuple[str, ...]  # The new line lacks these keywords.
    put_in: tuple[str, ...]  # Only the new line has these terms.
    new_plain: str

    def are_repeated_in(self, sentence: Wording) -> bool:
        """Return whether a sentence is a copy that has what was taken out, and not what was put in."""
        if sentence.plain == self.plain:
            return True
        if min(len(sentence.plain.encode()), len(self.plain.encode())) < MIN_TELLING_BYTES:
            return False
        if self.is_successor_in(sentence.terms) or (not self.put_in and sentence.plain == self.new_plain):
            return False
        if self.taken_out and not (self.are_named_in(sentence.terms) or self._is_shortened_to(sentence)):
            return False
        shared_count = len(sentence.keywords.intersection(self.keywords))
        return shared_count > max(min(len(sentence.keywords), len(self.keywords)) * COPIED_SHARE, 1)

    def are_named_in(self, terms: Set[str]) -> bool:
        """Return whether most of what was taken out is among the terms."""
        return sum(term in terms for term in self.taken_out) * 2 > len(self.taken_out)

    def is_successor_in(self, terms: Set[str]) -> bool:
        """Return whether all that was put in is among the terms."""
        return bool(self.put_in) and all(term in terms for term in self.put_in)

    def _is_shortened_to(self, sentence: Wording) -> bool:
        """Return whether a sentence is only a part of this one, with something of what was taken out."""
        return sentence.keywords.issubset(self.keywords) and not sentence.keywords.isdisjoint(self.taken_out)


def statements_among(lines: Traces, text: str | None) -> Traces:
    """Return those of a text's lines that are not its front matter, in which a change corrects nothing."""
    keys = set(line_keys(without_front_matter(text or "")))
    return {key: trace for key, trace in lines.items() if key in keys}


def draft_corrections(path: str, lost: Traces, added: Traces, actor: Actor, audience: Audience) -> list[EntryDraft]:
    """Return a correction for each line that a change has taken out of a file.

    A line that was only continued or laid out anew gets none. Of a paragraph, only the sentences that changed count.
    """
    if plain_text(" ".join(lost)) == plain_text(" ".join(added)):
        return []
    old_sentences = plain_sentences(lost)
    new_sentences = plain_sentences(added)
    successors = list(added)[:MAX_COMPARED_LINES]

    drafts = []
    for old_line, old_trace in lost.items():
        old = _without_sentences(old_line, new_sentences)
        new_line = _successor(old_line, successors)
        if not split_terms(old) or not _is_changed(old_line, new_line, successors, actor):
            continue
        new = _without_sentences(new_line, old_sentences)
        new_sources = added[new_line].sources if new_line else frozenset()
        outdated = tuple(sorted(old_trace.sources))
        body = Correction(path, old[:MAX_CORRECTION_CHARS], new[:MAX_CORRECTION_CHARS], outdated)
        drafts.append(EntryDraft(body, actor, tuple(sorted(old_trace.sources | new_sources)), audience))
    return drafts


def repeats_old_words(sentence: str, correction: Correction) -> bool:
    """Return whether a sentence is a copy of one that the correction has made untrue."""
    wording = wording_of(sentence)
    return any(old.are_repeated_in(wording) for old in old_words_of(correction))


def old_words_of(correction: Correction) -> list[OldWords]:
    """Return each sentence that a correction has made untrue."""
    new = wording_of(correction.new)
    sentences = wordings_in(correction.old)
    old_terms = frozenset[str]().union(*(old.terms for old in sentences))
    put_in = tuple(new.terms - old_terms)
    return [
        OldWords(old.plain, tuple(old.keywords), tuple(old.keywords - new.terms), put_in, new.plain)
        for old in sentences
    ]


def wording_of(sentence: str) -> Wording:
    bare = _bare(line_key(sentence))
    return Wording(plain_text(bare), frozenset(split_keywords(bare)), frozenset(split_terms(bare)))


def wordings_in(text: str) -> list[Wording]:
    """Return the wording of each sentence of a text."""
    return [wording_of(sentence) for sentence in sentences_in(text)]


def sentences_in(text: str) -> list[str]:
    """Return the sentences of a text that have any words, without bullets, dates and origins."""
    lines = (_bare(line_key(text_line)) for text_line in text.splitlines())
    return [sentence for text_line in lines for sentence in split_sentences(text_line) if split_terms(sentence)]


def plain_text(text: str) -> str:
    """Return a text without spacing, emphasis, the brackets of links, letter case and a last full stop."""
    return _LAYOUT.sub("", fold_text(text)).rstrip(".。")


def plain_sentences(lines: Iterable[str]) -> set[str]:
    return {plain_text(sentence) for text_line in lines for sentence in sentences_in(text_line)}


def _without_sentences(text_line: str, unwanted: Set[str]) -> str:
    """Return a line without those sentences. If it has none of them, it stays as it is written."""
    sentences = sentences_in(text_line)
    rest = [sentence for sentence in sentences if plain_text(sentence) not in unwanted]
    return text_line if rest == sentences else " ".join(rest)


def is_continued(old: str, added: Iterable[str], goes_on: re.Pattern[str] = _AFTER_A_WORD) -> bool:
    """Return whether a new line begins with the old one, and then goes on."""
    beginning = _bare(old).rstrip(".。")
    return any(goes_on.match(new.removeprefix(beginning)) for new in added if new.startswith(beginning))


def _is_changed(old: str, successor: str, added: Sequence[str], actor: Actor) -> bool:
    """Return whether a lost line may have said something that the file no longer says."""
    if old.startswith("#"):
        # A heading mostly names a subject, so it counts only if it was changed in a detail, such as a date.
        return successor.startswith("#") and is_rewording(old, successor) and not is_continued(old, added)
    # A few more words can turn a sentence round. The agent names what it means to outdate, but the owner cannot.
    return not is_continued(old, added, _AFTER_A_WORD if actor == "agent" else _AFTER_A_CLAUSE)


def _successor(old: str, added: Sequence[str]) -> str:
    """Return the line that took an old one's place: the only new one, or else one that rewords it."""
    if len(added) == 1:
        return added[0]
    closest = max(added, key=lambda new: likeness(old, new), default="")
    return closest if is_rewording(old, closest) else ""


def _bare(text_line: str) -> str:
    return without_date(without_origin(text_line))
