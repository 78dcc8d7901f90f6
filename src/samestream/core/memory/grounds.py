"""The grounds of a change to memory: the entries that it cites. Code supplies them, and a model only points."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from samestream.core.memory.note_format import without_origin
from samestream.core.memory.voices import Words
from samestream.core.recall.terms import fold_text

MAX_QUOTE_CHARS = 2000
MAX_ORIGINS_NAMED = 2
MAX_WORDS_LEFT_OUT = 3  # A longer quote than this may skip this many words without saying so.

# A model gives several quotes on lines of their own, and leaves words out with an ellipsis.
_QUOTE_BREAK = re.compile(r"\n|\.{3,}|…")
_IN_QUOTATION_MARKS = re.compile(r'["“「]([^"“”「」]+)["”」]')
_WORD = re.compile(r"[a-z0-9]+|[^\W_]|[\u2600-\u27bf\U0001f300-\U0001faff]")  # Outside ASCII, each letter is a word.
# If a quote is in several places, it is taken from the voice that comes first here.
_VOICES_BY_WEIGHT = ("owner", "earlier_owner", "outside", "agent", "memory")


class Talk(NamedTuple):
    """What a model has before it when it changes memory."""

    # These are the turns at issue: the one under way, or those that a sleep covers.
    turns: Sequence[Sequence[Words]]
    recalled: Sequence[Words]  # Those turns, or the sleep itself, have looked these up.
    earlier: Sequence[Words]  # This is all else that is in view.
    is_side_turn: bool

    @property
    def at_issue(self) -> list[Words]:
        return [words for turn in self.turns for words in turn]

    @property
    def in_view(self) -> list[Words]:
        return [*self.at_issue, *self.recalled, *self.earlier]

    @property
    def is_exposed(self) -> bool:
        """Whether text from a page, a file or a guest has entered, if only as a line of a note that was read."""
        return any(map(_holds_outside_text, [*self.at_issue, *self.recalled]))


class Grounds(NamedTuple):
    """What a change rests on."""

    words: Sequence[Words]
    is_quoted: bool = False
    origin: str = ""  # Each line that the change adds ends in this mark.
    unfound: str = ""  # This part of the quote is nowhere in view.

    @property
    def seqs(self) -> frozenset[int]:
        return frozenset(words.entry.seq for words in self.words)

    @property
    def quoted_from_owner(self) -> list[Words]:
        return [words for words in self.words if self.is_quoted and words.voice == "owner"]


def find_grounds(quote: str, talk: Talk, *, may_be_finding: bool = True) -> Grounds:
    """Return the quoted entries, or without a quote, the messages at issue and what came in from outside with them.

    A change that `may_be_finding` also rests on what came in just before, as the owner may only have said to note it.
    """
    parts = [part.strip() for part in _QUOTE_BREAK.split(quote[:MAX_QUOTE_CHARS]) if _spaced_words(part).strip()]
    if not parts:
        said = [words for words in talk.at_issue if words.voice in ("owner", "earlier_owner", "outside")]
        if said and may_be_finding and not talk.is_side_turn:
            said = [*_read_before(said[0].entry.seq, talk.earlier), *said]
        return Grounds(said, origin=_origin_mark("after reading", said))

    in_view = talk.in_view
    quoted = []
    for part in parts:
        found = _find_however_quoted(part, in_view)
        if not found:
            return Grounds((), is_quoted=True, unfound=part)
        quoted += [words for words in found if words.voice != "memory"]

    # The quote shows where a change comes from, but not that nothing else in its turn had a part in it.
    quoted_seqs = {words.entry.seq for words in quoted}
    beside: list[Words] = []
    for turn in talk.turns:
        if not talk.is_side_turn or any(words.entry.seq in quoted_seqs for words in turn):
            beside += turn
    replies = [words for words in quoted if words.voice == "agent"]
    behind_replies = [words for reply in replies for words in _read_before(reply.entry.seq, in_view)]
    origin = _origin_mark("source", quoted) or _origin_mark("after reading", [*behind_replies, *beside])
    if replies:
        quoted += [*behind_replies, *(words for words in beside if words.voice == "owner")]
    return Grounds(quoted, is_quoted=True, origin=origin)


def find_quote(quote: str, among: Iterable[Words], max_left_out: int = 0) -> Words | None:
    """Return the newest words that hold the quote, whatever its letter case and punctuation."""
    quote_words = _spaced_words(quote)
    if not quote_words.strip():
        return None
    for words in sorted(among, key=lambda words: (_VOICES_BY_WEIGHT.index(words.voice), -words.entry.seq)):
        text_words = _spaced_words(words.text)
        if quote_words in text_words:
            return words
        if max_left_out and _stands_in(quote_words.split(), text_words.split(), max_left_out):
            return words
    return None


def _find_however_quoted(quote: str, among: Sequence[Words]) -> list[Words]:
    """Return the words that hold a quote which may leave a little out, or be several in one line. None is made up."""
    may_be_shortened = len(_spaced_words(quote).split()) > MAX_WORDS_LEFT_OUT
    whole = find_quote(quote, among) or (may_be_shortened and find_quote(quote, among, MAX_WORDS_LEFT_OUT))
    if whole:
        return [whole]
    pieces = _IN_QUOTATION_MARKS.findall(quote) or quote.split(" / ")
    found = [find_quote(piece, among) for piece in pieces]
    return list(filter(None, found)) if all(found) else []


def _stands_in(quote: Sequence[str], text: Sequence[str], max_left_out: int) -> bool:
    """Return whether a text has all these words in order, with at most that many others between them."""
    for start in (position for position, word in enumerate(text) if word == quote[0]):
        remaining = iter(text[start : start + len(quote) + max_left_out])
        if all(word in remaining for word in quote):
            return True
    return False


def _read_before(seq: int, among: Sequence[Words]) -> list[Words]:
    """Return the words that came in from outside before that entry, with or since the last message."""
    before = [words for words in among if words.entry.seq < seq]
    began_at = max((words.entry.seq for words in before if words.entry.kind == "message"), default=seq)
    return [words for words in before if words.voice == "outside" and words.entry.seq >= began_at]


def _holds_outside_text(words: Words) -> bool:
    return words.voice == "outside" or (words.voice == "memory" and without_origin(words.text) != words.text)


def _origin_mark(label: str, among: Iterable[Words]) -> str:
    """Return the mark that names the latest origins among these words, or nothing if none is from outside."""
    origins = list(dict.fromkeys(words.origin for words in among if words.voice == "outside"))
    if not origins:
        return ""
    named = ", ".join(origins[-MAX_ORIGINS_NAMED:])
    others = " and more" if len(origins) > MAX_ORIGINS_NAMED else ""
    return f"[{label}: {named}{others}]"


def _spaced_words(text: str) -> str:
    """Return a text's words and nothing else, with a space on both sides of each, so that only whole words match."""
    words = _WORD.findall(fold_text(text).replace("'", "").replace("\u2019", ""))
    return " ".join(["", *words, ""])
