"""Text from anywhere, made safe to store and to show, and JSON that can be written again."""

import json
from collections.abc import Iterable
from typing import Any, TypeAlias


def encodable(text: str) -> str:
    """Names and arguments can hold bytes that are not UTF-8."""
    return text.encode(errors="replace").decode()


def paired(text: str) -> str:
    """JSON writes an emoji as two escapes, which YAML reads as two halves."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


Json: TypeAlias = dict[str, Any]


def whole_characters(text: str) -> str:
    """Join surrogate halves that arrived apart, and replace lone ones and NUL."""
    return paired(text).replace("\0", "\ufffd")


def loads(text: str | bytes) -> Any:
    """JSON that can be written again: NaN and the infinities become null."""
    return json.loads(text, parse_constant=lambda _: None)


def clipped(text: str, longest: int) -> str:
    return text[:longest] + "…" * (len(text) > longest)


def scrubbed(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[secret]")
    return text
