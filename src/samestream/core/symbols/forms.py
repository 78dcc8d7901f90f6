"""This module compares the forms of symbols, such as an emoji or a nickname, and finds them in text."""

import unicodedata

import regex

MAX_FORM_CHARS = 40
# A search gives up after this many occurrences that are only part of a word or an emoji, so that no text takes long.
MAX_OCCURRENCES = 1000
# The search for the edge of a grapheme starts this many characters before it.
GRAPHEME_LOOKBACK_CHARS = 64

_VARIATION_OR_SKIN_TONE = regex.compile(r"[\ufe0e\ufe0f]|(?<=\p{Emoji_Modifier_Base}\ufe0f?)\p{Emoji_Modifier}")

_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_CURLY_TO_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_TO_PLAIN_CHARACTERS = _FULL_WIDTH_TO_ASCII | _CURLY_TO_STRAIGHT_QUOTES

# This is a letter or digit of a script that puts spaces between its words.
_WORD_CHARACTER = r"[[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]"
_TWO_WORD_CHARACTERS = regex.compile(_WORD_CHARACTER + _WORD_CHARACTER, regex.V1)

_INVISIBLE = regex.compile(
    # Controls and blank fillers are invisible. The joiner and unassigned code points are let through, since emoji use
    # the one, and new emoji look like the other.
    r"[[\p{C}\u115f\u1160\u3164\uffa0\u2800]--[\u200d\U000e0020-\U000e007f\p{Cn}]]"
    # Tag characters are let through only where they spell the flag of a region.
    r"|(?<!🏴[\U000e0020-\U000e007f]{0,6})[\U000e0020-\U000e007f]",
    regex.V1,
)
_VISIBLE = r"[\p{L}\p{N}\p{S}\p{P}]"

_QUOTED_WORDS_OR_EMOJI = regex.compile(
    r"[\"“「『](?P<quoted>[^\"”」』\n]{1,40})[\"”」』]|(?P<emoji>(?:(?=\p{Extended_Pictographic}|\p{RI})\X){1,3})"
)


def key_of(text: str) -> str:
    """Return the text in a spelling that is the same for every way of typing it.

    Letter case, character width, spacing, variation selectors and skin tones make no difference to it.
    """
    composed = unicodedata.normalize("NFC", text)
    plain = _VARIATION_OR_SKIN_TONE.sub("", composed).translate(_TO_PLAIN_CHARACTERS)
    return " ".join(plain.casefold().split())


def is_form(form: str) -> bool:
    """Return whether this can be the form of a symbol: it is short, can be seen, and hides nothing."""
    if len(form) > MAX_FORM_CHARS or _INVISIBLE.search(form):
        return False
    return bool(regex.search(_VISIBLE, form))


def contains_form(text: str, form: str) -> bool:
    """Return whether the form stands in the text, other than as part of a longer word or of a joined emoji.

    Both must already be keys.
    """
    start = text.find(form)
    for _ in range(MAX_OCCURRENCES):
        if start < 0:
            return False
        if _is_edge(text, start) and _is_edge(text, start + len(form)):
            return True
        start = text.find(form, start + 1)
    return False


def count_graphemes(text: str) -> int:
    return len(regex.findall(r"\X", text))


def first_likely_form(sentence: str) -> str | None:
    """Return the first thing in the sentence that looks like a form: up to three emoji, or a few words in quotes."""
    match = _QUOTED_WORDS_OR_EMOJI.search(sentence)
    if not match:
        return None
    form: str = match["quoted"] or match["emoji"]
    return form.strip(" .,。，")


def _is_edge(text: str, position: int) -> bool:
    """Return whether a form can begin or end here, which is neither inside a word nor inside a grapheme."""
    if position > 0 and _TWO_WORD_CHARACTERS.match(text, position - 1):
        return False
    if position == len(text):
        return True
    window_start = max(position - GRAPHEME_LOOKBACK_CHARS, 0)
    graphemes = regex.finditer(r"\X", text[window_start : position + 1])
    return any(window_start + grapheme.start() == position for grapheme in graphemes)
