"""The names of a note, which are its title and its `aliases`, and the terms under which the index lists them.

The search index holds these terms, so a change to how they are made needs a migration. That is also why no YAML library
reads the aliases: its next release might read them otherwise, and it would refuse much that people write by hand.
"""

import re
from collections.abc import Iterable

from samestream.core.recall.terms import split_keywords

MAX_NAMES = 100
MAX_NAME_CHARS = 100

# No word holds these marks, and both engines take them as part of a term.
_IN_NAME_MARK = "§"
_WHOLE_NAME_MARK = "¶"

_LINE_END = re.compile(r"\r\n?")
_FRONT_MATTER = re.compile(r"\A[\s\ufeff]*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_ALIASES_VALUE = re.compile(
    r"""^["']?alias(?:es)?["']?[ \t]*[:：]"""  # Obsidian once took "alias" too.
    r"(.*\n"  # The value is the rest of that line,
    r"""(?:(?![\w"'][^:\n]*:).*\n)*)""",  # and each further line up to the next key.
    re.IGNORECASE | re.MULTILINE,
)
_ALIAS = re.compile(
    r'"(?P<double_quoted>(?:[^"\\\n]|\\.)*)"'
    r"|'(?P<single_quoted>(?:[^'\n]|'')*)'"
    r"|(?<!\S)#.*"  # This is a comment.
    r"|(?P<bare>\w(?:[^,，、\[\]\n#]|(?<=\S)#)*)"
)
_ESCAPE = re.compile(r"\\(?:x(?P<byte>[0-9a-fA-F]{2})|u(?P<code_point>[0-9a-fA-F]{4})|.)")


def aliases_of(text: str) -> list[str]:
    """Return the aliases in a note's front matter. They may be a list in either style, or one line with commas."""
    front_matter = _FRONT_MATTER.match(_LINE_END.sub("\n", text))
    if not front_matter:
        return []
    aliases = []
    for value in _ALIASES_VALUE.findall(front_matter[1]):
        aliases += [_alias_of(match) for match in _ALIAS.finditer(value)]
    return [alias for alias in aliases if alias]


def name_terms(names: Iterable[str]) -> list[str]:
    """Return the terms that list a note under each word of its names, and under each name as a whole."""
    terms = []
    for name in list(names)[:MAX_NAMES]:
        keywords = split_keywords(name[:MAX_NAME_CHARS])
        if keywords:
            terms += [*map(in_name_term, keywords), whole_name_term(keywords)]
    return list(dict.fromkeys(terms))


def in_name_term(keyword: str) -> str:
    """Return the term of the notes that have this keyword in a name."""
    return _IN_NAME_MARK + keyword


def whole_name_term(keywords: Iterable[str]) -> str:
    """Return the term of the notes that have a name of exactly these keywords, in any order."""
    joined = "".join(_WHOLE_NAME_MARK + keyword for keyword in sorted(keywords))
    return joined[: 4 * MAX_NAME_CHARS]  # PostgreSQL's index takes no key of much more than 2,000 bytes.


def _alias_of(match: re.Match[str]) -> str:
    """Return the alias that a match holds, or nothing for a comment or YAML's word for no value."""
    if match["double_quoted"]:
        return _ESCAPE.sub(_unescape, match["double_quoted"])
    if match["single_quoted"]:
        return match["single_quoted"].replace("''", "'")
    bare = (match["bare"] or "").strip()
    return "" if bare.lower() == "null" else bare


def _unescape(match: re.Match[str]) -> str:
    """Return the character that an escape gives by number. Any other escape is no part of a word."""
    digits = match["byte"] or match["code_point"]
    return chr(int(digits, 16)) if digits else " "
