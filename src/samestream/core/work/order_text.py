"""This module writes orders and grants as text that hides nothing from the owner, and reads a grant from text."""

import re
import shlex

from samestream.core.entries import Want

MAX_WANT_CHARS = 4000

# These characters count as printable, and yet are drawn as nothing.
_BLANK_CHARACTER = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0e\uffa0\U000e0100-\U000e01ef]"
)


def escape_invisible(text: str) -> str:
    """Escape each character that cannot be seen, so that nothing in an order can hide or reorder what is around it."""
    return "".join(map(_escape_if_invisible, text))


def format_want(want: Want) -> str:
    """Return a want as the owner would type it, such as `fetch host=example.org`."""
    conditions = [f"{name}={shlex.quote(value)}" for name, value in want.where.items()]
    return escape_invisible(" ".join([want.action, *conditions]))


def parse_want(text: str) -> Want | None:
    """Read a want in the form that `format_want` writes, or return None if the text is not one."""
    try:
        action, *conditions = shlex.split(text[:MAX_WANT_CHARS])
        return Want(action, dict(condition.split("=", 1) for condition in conditions))
    except ValueError:
        # The text is empty, a quotation mark is not closed, or a condition has no "=".
        return None


def _escape_if_invisible(character: str) -> str:
    if character in "\n\u3000":  # A line break and the ideographic space are not printable, but they can be seen.
        return character
    if character.isprintable() and not _BLANK_CHARACTER.match(character):
        return character
    return character.encode("unicode_escape").decode()
