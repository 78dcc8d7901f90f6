"""How an erase matches text: the least that the owner must give, and how its copies are recognised."""

import re
from collections.abc import Iterable, Iterator, Set
from typing import cast
from urllib.parse import unquote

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
# A long text is searched in pieces of this length, since no other thread runs while one piece is being folded.
PIECE_CHARS = 50_000
MIN_OVERLAP_CHARS = 1000

# Chinese, Japanese, Korean, Thai, Lao, Tibetan, Burmese and Khmer do not set every word off by spaces.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
_SPACED_LETTER = rf"[^\W_{_UNSPACED}]"
_REST_OF_WORD = re.compile(f"{_SPACED_LETTER}{{0,100}}")
# JSON and web addresses write some characters so. That hides a word, or joins it to the letter or digit before it.
_ESCAPE = re.compile(r"\\[nrt]|\\u[0-9a-fA-F]{4}|(?:%[0-9a-fA-F]{2})+")

# Nearly every summary has some of these words, so having one is no sign of having come from any message.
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


def words_of(body: e.AnyBody | None) -> str:
    """Return all that a body holds of anyone's words."""
    if body is None or not kinds.TABLE[type(body)].is_erasable:
        return ""
    joined = " | ".join(texts_of(cast(ErasableBody, body)))
    return joined.replace("silt/", "/")  # Otherwise, erasing the word "silt" would take every note.


def distinctive_terms(text: str) -> set[str]:
    """Return the terms by which a text can be recognised in other words. One Chinese character is too little."""
    terms = (term for piece in _pieces_of(text, 0) for term in split_keywords(piece))
    return {term for term in terms if len(term) > 1 and term not in _COMMONPLACE_TERMS}


def terms_of_entries(entries: Iterable[Entry]) -> set[str]:
    return {term for entry in entries for term in distinctive_terms(words_of(entry.body))}


def is_too_short_to_erase(text: str) -> bool:
    """Return whether a text is too short for the owner to choose entries by."""
    comparable = to_comparable(text)
    min_chars = MIN_ASCII_TEXT_CHARS if comparable.isascii() else MIN_OTHER_TEXT_CHARS
    return len(comparable) < min_chars


class SoughtText:
    """This is the text that the owner wants gone. Unless it is `partial`, it is not found inside a longer word.

    A script without spaces does not show where its words end, so there it is found wherever its characters stand.
    It is also found in its `hidden_forms`, which have placeholders for its keys.
    """

    def __init__(self, text: str = "", *, partial: bool = False, hidden_forms: Iterable[str] = ()) -> None:
        self._hidden_forms = [SoughtText(form, partial=partial) for form in set(hidden_forms) - {text}]
        self.comparable = to_comparable(text)
        self.is_partial = partial
        self._unspaced = self.comparable.replace(" ", "")
        self._whole_words = _whole_words_pattern(self.comparable)

    def __bool__(self) -> bool:
        return bool(self.comparable)

    def is_in(self, text: str) -> bool:
        if self._hidden_forms and any(form.is_in(text) for form in self._hidden_forms):
            return True
        return bool(self.comparable) and any(map(self._is_in_piece, _pieces_of(text, 2 * len(self.comparable))))

    def _is_in_piece(self, piece: str) -> bool:
        if self._is_written_in(piece):
            return True
        may_have_escapes = "\\" in piece or "%" in piece
        return may_have_escapes and self._is_written_in(_ESCAPE.sub(_unescaped, piece))

    def _is_written_in(self, piece: str) -> bool:
        folded = fold_text(piece)
        # The first test is the fastest by far, and nearly every text fails it.
        if self._unspaced not in "".join(folded.split()) or self.comparable not in to_comparable(piece):
            return False
        return self.is_partial or bool(self._whole_words.search(folded))


class ErasedWords:
    """This collects the words of what goes, and recognises them in other texts.

    A *copy* repeats how a sentence begins. A text *draws on* what goes if it has a word of it that none of its other
    sources has. That is asked only of a text that is known to have been written with what goes in view.
    """

    def __init__(self, text: SoughtText, form: str = "") -> None:
        self.text = text
        self.openings: set[str] = set()  # The chosen sentences and the struck lines begin with these, spaces aside.
        self.terms: set[str] = set()  # These are the distinctive terms of what was chosen.
        self.chosen_seqs: set[int] = set()
        self._form = form  # This is the key of a symbol that goes. It may be empty.

    def learn_entry(self, entry: Entry) -> None:
        """Collect the sentences of an entry that recall can find, since other entries may hold copies of them."""
        body = searched_body(entry)
        if body is None or isinstance(body, e.MemoryCommit):  # Of a file, only the struck lines count.
            return
        self.chosen_seqs.add(entry.seq)
        for piece in _pieces_of(body.text, 0):
            self.learn(split_sentences(piece), is_chosen=True)

    def learn(self, parts: Iterable[str], *, is_chosen: bool) -> None:
        """Collect sentences or lines that go."""
        for part in parts:
            if len(self.openings) < MAX_OPENINGS:
                opening = to_comparable(part).strip('"')[:OPENING_CHARS]
                if len(opening.encode()) >= MIN_UNIQUE_BYTES:
                    self.openings.add(opening.replace(" ", ""))
            if is_chosen:
                self.terms.update(distinctive_terms(part))

    def is_text_in_entry(self, entry: Entry) -> bool:
        return bool(self.text) and self.text.is_in(words_of(entry.body))

    def is_copied_in(self, text: str) -> bool:
        """Return whether a text holds the erased text, or the beginning of a sentence that goes."""
        if self.text.is_in(text):
            return True
        for piece in _pieces_of(text, 0) if self.openings else ():
            unspaced = "".join(fold_text(piece).split())
            if any(opening in unspaced for opening in self.openings):
                return True
        return False

    def is_repeated_in(self, text: str) -> bool:
        """Return whether a text has a copy of what goes, or the symbol that does."""
        if self._form and forms.contains_form(forms.key_of(text), self._form):
            return True
        return self.is_copied_in(text)

    def is_drawn_on_by(self, text: str, other_terms: Set[str] = frozenset()) -> bool:
        """Return whether a text repeats what goes, or has a word of it that is not among its `other_terms`."""
        return not self.terms.isdisjoint(distinctive_terms(text) - other_terms) or self.is_repeated_in(text)


def _pieces_of(text: str, overlap: int) -> Iterator[str]:
    """Yield a text in pieces that overlap by at least so many characters, and that are not cut inside a word."""
    start = 0
    step = PIECE_CHARS + overlap
    while len(text) - start > step + overlap + MIN_OVERLAP_CHARS:
        yield text[start : _end_of_word(text, start + step + overlap + MIN_OVERLAP_CHARS)]
        start = _end_of_word(text, start + step)
    yield text[start:]


def _end_of_word(text: str, position: int) -> int:
    rest = _REST_OF_WORD.match(text, position)
    return rest.end() if rest else position


def _unescaped(escape: re.Match[str]) -> str:
    if escape[0].startswith("%"):
        return unquote(escape[0])
    return chr(int(escape[0][2:], 16)) if escape[0].startswith("\\u") else " "


def _whole_words_pattern(comparable: str) -> re.Pattern[str]:
    """Return a pattern that finds a text where it is no part of a longer word, however it is spaced."""
    pattern = r"\s*".join(map(re.escape, comparable.replace(" ", "")))
    if re.match(_SPACED_LETTER, comparable[:1]):
        pattern = f"(?<!{_SPACED_LETTER}){pattern}"
    if re.match(_SPACED_LETTER, comparable[-1:]):
        pattern = f"{pattern}(?!{_SPACED_LETTER})"
    return re.compile(pattern)
