"""The form of a symbol, and finding it in a text."""

import unicodedata

import regex

LONGEST = 40  # characters
_VARIATIONS = regex.compile(r"[\ufe0e\ufe0f]|(?<=\p{Emoji_Modifier_Base}\ufe0f?)\p{Emoji_Modifier}")
_PLAIN = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_SPELT = r"[[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]"  # in scripts whose words stand apart
_IN_WORD = regex.compile(_SPELT * 2, regex.V1)
_HIDDEN = regex.compile(
    r"[[\p{C}\u115f\u1160\u3164\uffa0\u2800]--[\u200d\U000e0020-\U000e007f\p{Cn}]]|(?<!🏴[\U000e0020-\U000e007f]{0,6})[\U000e0020-\U000e007f]",
    regex.V1,
)
_MARKED = regex.compile(r"[\"“「『]([^\"”」』\n]{1,40})[\"”」』]|((?:(?=\p{Extended_Pictographic}|\p{RI})\X){1,3})")


def key(text: str) -> str:
    """The same for every way of typing it: letter case, width, spacing, variation selectors and skin tones."""
    return " ".join(_VARIATIONS.sub("", unicodedata.normalize("NFC", text)).translate(_PLAIN).casefold().split())


def is_form(form: str) -> bool:
    return len(form) <= LONGEST and not _HIDDEN.search(form) and bool(regex.search(r"[\p{L}\p{N}\p{S}\p{P}]", form))


def holds(text: str, form: str) -> bool:
    """Both are keys. A part of a word or of a joined emoji is not the form."""

    def is_edge(at: int) -> bool:
        return not (at and _IN_WORD.match(text, at - 1)) and _is_between_graphemes(text, at)

    at = text.find(form)
    for _ in range(1000):  # so that no text takes long
        if at < 0 or (is_edge(at) and is_edge(at + len(form))):
            return at >= 0
        at = text.find(form, at + 1)
    return False


def graphemes(text: str) -> int:
    return len(regex.findall(r"\X", text))


def marked(sentence: str) -> str | None:
    """The first thing in it that looks like a form: emoji, or a few words in quotes."""
    found = _MARKED.search(sentence)
    return (found[1] or found[2]).strip(" .,。，") if found else None


def _is_between_graphemes(text: str, at: int) -> bool:
    start = max(at - 64, 0)
    return at == len(text) or any(each.start() == at - start for each in regex.finditer(r"\X", text[start : at + 1]))
