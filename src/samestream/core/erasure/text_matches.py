"""How an erase matches text: the least that the owner must give, and how its copies are recognised."""

import re
from collections.abc import Iterable
from typing import cast

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.entries import Entry
from samestream.core.erasure.searched_fields import ErasableBody, texts_of
from samestream.core.recall.searchable_entries import searched_body
from samestream.core.recall.terms import fold_text, split_keywords, split_sentences, split_terms
from samestream.core.symbols import forms

# A shorter text would match far too much. Outside ASCII, as in Chinese, two characters can be a word.
MIN_ASCII_TEXT_CHARS = 3
MIN_OTHER_TEXT_CHARS = 2


# An erase or a forget can take the entries of these kinds.
ERASABLE_KINDS = kinds.names_where(lambda kind: kind.is_erasable)

MIN_UNIQUE_BYTES = 12  # A passage of this many bytes is taken not to recur by chance.
OPENING_CHARS = 40  # The copies of a sentence are recognised by this much of its beginning.
MAX_OPENINGS = 2000  # Every later entry is searched for each opening, so their number is bounded.

# Chinese, Japanese, Korean, Thai, Lao, Tibetan, Burmese and Khmer do not set every word off by spaces.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
_SPACED_LETTER = rf"[^\W_{_UNSPACED}]"

# Nearly every summary has some of these words, so sharing one with a message is no sign of having come from it.
_COMMONPLACE_WORDS = """
    user owner say tell mention ask name call now current currently new hello hi hey thanks thank please ok okay yes
    good great fine sure bye 用户 主人 现在 目前"""
_COMMONPLACE_TERMS = frozenset(split_terms(_COMMONPLACE_WORDS))


def to_comparable(text: str) -> str:
    """Return text in the form in which an erase compares it.

    That has no letter case or accents, single spaces, and none between digits or beside a Chinese character.
    """
    single_spaced = " ".join(fold_text(text).split())
    return re.sub(r"(?<=\d) (?=\d)|(?<=[^ -~]) | (?=[^ -~])", "", single_spaced)


def words_of(entry: Entry) -> str:
    """Return all that an entry holds of anyone's words, in the form that `to_comparable` gives."""
    return to_comparable(_written_words_of(entry))


def _written_words_of(entry: Entry) -> str:
    if entry.body is None or entry.kind not in ERASABLE_KINDS:
        return ""
    joined = " | ".join(texts_of(cast(ErasableBody, entry.body)))
    return joined.replace("silt/", "/")  # Otherwise, erasing the word "silt" would take every note.


def _whole_words_pattern(comparable: str) -> re.Pattern[str]:
    """Return a pattern that finds a text where it is no part of a longer word, however it is spaced."""
    pattern = r"\s*".join(map(re.escape, comparable.replace(" ", "")))
    if re.match(_SPACED_LETTER, comparable[:1]):
        pattern = f"(?<!{_SPACED_LETTER}){pattern}"
    if re.match(_SPACED_LETTER, comparable[-1:]):
        pattern = f"{pattern}(?!{_SPACED_LETTER})"
    return re.compile(pattern)


def distinctive_terms(text: str) -> set[str]:
    """Return the terms by which a text can be recognised in other words. One Chinese character is too little."""
    return {term for term in split_keywords(text) if len(term) > 1 and term not in _COMMONPLACE_TERMS}


class ErasedWords:
    """This collects the words of what goes, and recognises them in other texts.

    A *copy* repeats how a sentence begins. An *echo* only shares a word with what was chosen. That is enough to take a
    sentence out of a summary, which says things in other words and cites no source for them.
    """

    def __init__(self, text: str, form: str, *, whole_words: bool = False) -> None:
        self.text = text  # The owner asked to erase this text, if any. It is in the form that `to_comparable` gives.
        self.openings: set[str] = set()  # The chosen sentences and the struck lines begin with these.
        self._form = form  # This is the key of a symbol that goes. It may be empty.
        self._chosen_terms: set[str] = set()
        self._whole_words = _whole_words_pattern(text) if whole_words else None

    def learn_entry(self, entry: Entry) -> None:
        """Collect the sentences of an entry that recall can find, since other entries may hold copies of them."""
        body = searched_body(entry)
        if body is not None and not isinstance(body, e.MemoryCommit):  # Of a file, only the struck lines count.
            self.learn(split_sentences(body.text), is_chosen=True)

    def learn(self, parts: Iterable[str], *, is_chosen: bool) -> None:
        """Collect sentences or lines that go. Only those that were chosen have echoes."""
        for part in parts:
            opening = to_comparable(part).strip('"')[:OPENING_CHARS]
            if len(self.openings) < MAX_OPENINGS and len(opening.encode()) >= MIN_UNIQUE_BYTES:
                self.openings.add(opening)
            if is_chosen:
                self._chosen_terms.update(distinctive_terms(part))

    def is_text_in(self, text: str) -> bool:
        if not self.text or self.text not in to_comparable(text):
            return False
        return not self._whole_words or bool(self._whole_words.search(fold_text(text)))

    def is_text_in_entry(self, entry: Entry) -> bool:
        return bool(self.text) and self.is_text_in(_written_words_of(entry))

    def is_copied_in(self, text: str) -> bool:
        """Return whether a text holds the erased text, or the beginning of a sentence that goes."""
        if self.is_text_in(text):
            return True
        plain_text = to_comparable(text)
        return any(opening in plain_text for opening in self.openings)

    def is_echoed_in(self, text: str) -> bool:
        """Return whether a text holds the erased symbol, the erased text, or any word of what was chosen."""
        if self._form and forms.contains_form(forms.key_of(text), self._form):
            return True
        return not self._chosen_terms.isdisjoint(distinctive_terms(text)) or self.is_text_in(text)


def is_too_short_to_erase(text: str) -> bool:
    """Return whether a text is too short for the owner to choose entries by."""
    comparable = to_comparable(text)
    min_chars = MIN_ASCII_TEXT_CHARS if comparable.isascii() else MIN_OTHER_TEXT_CHARS
    return len(comparable) < min_chars
