"""Small helpers that make text and JSON from outside safe to store and to show."""

import json
from collections.abc import Iterable
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]


def encodable(text: str) -> str:
    """Return the text with "?" for whatever UTF-8 cannot encode. File names and arguments can hold such bytes."""
    return text.encode(errors="replace").decode()


def paired(text: str) -> str:
    """Join each pair of surrogates into one character, and replace the lone ones.

    JSON writes an emoji as two escapes, which a YAML parser reads as two separate halves.
    """
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def whole_characters(text: str) -> str:
    """Return text that can be stored: surrogates that arrived apart are joined, and lone ones and NUL are replaced."""
    return paired(text).replace("\0", "\ufffd")


def loads(text: str | bytes) -> Any:
    """Parse JSON. The words NaN and Infinity become None, since they could not be written as valid JSON again."""
    return json.loads(text, parse_constant=lambda _: None)


def clipped(text: str, longest: int) -> str:
    """Return the text's first `longest` characters, and an ellipsis if it had more."""
    if len(text) <= longest:
        return text
    return text[:longest] + "…"


def scrubbed(text: str, secrets: Iterable[str]) -> str:
    """Return the text with a placeholder for each secret. The longest goes first, in case it contains another."""
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[secret]")
    return text
