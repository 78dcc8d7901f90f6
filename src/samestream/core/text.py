"""Small helpers that make text and JSON from outside safe to store and to show."""

import json
from collections.abc import Iterable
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
    """Parse JSON. The words NaN and Infinity become None, since they could not be written as valid JSON again."""
    return json.loads(text, parse_constant=lambda _: None)


def clip_text(text: str, longest: int) -> str:
    """Return the text's first `longest` characters, and an ellipsis if it had more."""
    if len(text) <= longest:
        return text
    return text[:longest] + "…"


def scrub_secrets(text: str, secrets: Iterable[str]) -> str:
    """Return the text with a placeholder for each secret. The longest goes first, in case it contains another."""
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[secret]")
    return text
