"""Small helpers that make text and JSON from outside safe to store and to show."""

import json
import math
import shlex
from typing import Any, TypeAlias

JsonObject: TypeAlias = dict[str, Any]


def make_encodable(text: str) -> str:
    """Return the text with "?" for whatever UTF-8 cannot encode. File names and arguments can hold such bytes."""
    return text.encode(errors="replace").decode()


def join_surrogates(text: str) -> str:
    """Join each pair of surrogates into one character, and replace the lone ones.

    JSON writes an emoji as two escapes, which a YAML parser reads as two separate halves.
    """
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def repair_characters(text: str) -> str:
    """Return text that can be stored: surrogates that arrived apart are joined, and lone ones and NUL are replaced."""
    return join_surrogates(text).replace("\0", "\ufffd")


def parse_json(text: str | bytes) -> Any:
    """Parse JSON, with None for each number that could not be written as valid JSON again.

    Those are the words NaN and Infinity, and a number that is too large for a float, such as 1e999.
    """
    return json.loads(text, parse_constant=_finite_or_none, parse_float=_finite_or_none)


def clip_text(text: str, longest: int) -> str:
    """Return the text's first `longest` characters, and an ellipsis if it had more."""
    if len(text) <= longest:
        return text
    return text[:longest] + "…"


def split_words(text: str) -> list[str]:
    """Split the text as a shell would. If a quote is left open, as in "it's", split it at white space instead."""
    try:
        return shlex.split(text)
    except ValueError:
        # An open quote is nearly always an apostrophe, which belongs to its word.
        return text.split()


def _finite_or_none(literal: str) -> float | None:
    number = float(literal)
    return number if math.isfinite(number) else None
