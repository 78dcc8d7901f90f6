"""This module recognises a message that is only a closing phrase, such as "OK, let's wrap up for today"."""

import re
from collections.abc import Sequence
from functools import lru_cache

from samestream.core.recall.terms import fold_text

CLOSING_PHRASES = (
    "let's wrap",
    "wrap up",
    "let's stop here",
    "end session",
    "next session",
    "今天就到这里",
    "今天就到這裡",
    "let's wrap up",
    "let's wrap it up",
)
MAX_FAREWELL_CHARS = 200

# These courtesies may stand before and after a phrase. Chinese ones are spaced out, as `_spaced_words` leaves them.
_COURTESIES_BEFORE = (
    "ok|okay|alright|all right|so|well|great|thanks|thank you|please|好 的|好|行|嗯|那|我 们|咱 们|谢 谢"
)
_COURTESIES_AFTER = (
    "for today|for tonight|for now|now|then|please|thanks|thank you|bye|good night|吧|了|啦|谢 谢|再 见|晚 安"
)

# These marks show that the phrase is part of a question, a quotation or code.
_QUESTION_QUOTE_OR_CODE = r"""[?？"“”「`_()\[\]{}<>=/\\|]|\w-\w|^['\u2018#$-]"""


def is_farewell(text: str, own_phrases: Sequence[str] = ()) -> bool:
    """Return whether a closing phrase is all that the message says, apart from courtesies.

    `own_phrases` are those that the owner has added in the config. A question, a quotation or code does not count,
    unless it is one of those, letter for letter.
    """
    if len(text) > MAX_FAREWELL_CHARS:
        return False
    stripped = text.strip()
    if re.search(_QUESTION_QUOTE_OR_CODE, stripped) and stripped not in own_phrases:
        return False
    pattern = _farewell_pattern(tuple(own_phrases))
    return bool(pattern.fullmatch(_spaced_words(text)))


@lru_cache(maxsize=4)
def _farewell_pattern(own_phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Compile a pattern for courtesies, then a phrase, then up to four more courtesies or phrases."""
    spaced_phrases = [_spaced_words(phrase) for phrase in (*CLOSING_PHRASES, *own_phrases)]
    any_phrase = "|".join(re.escape(phrase) for phrase in spaced_phrases if phrase)
    return re.compile(f"(({_COURTESIES_BEFORE}) )*({any_phrase})( ({_COURTESIES_AFTER}|{any_phrase})){{0,4}}")


def _spaced_words(text: str) -> str:
    """Return the words of a text without punctuation, one space apart. Each Chinese character counts as a word."""
    without_apostrophes = re.sub("['\u2019]", "", fold_text(text))
    words = re.findall(r"[a-z0-9]+|[^\W_]", without_apostrophes)
    if not words:
        # A phrase of the owner's may be all emoji or punctuation.
        words = without_apostrophes.split()
    return " ".join(words)
