"""This module puts placeholders in the place of a text's keys, and the keys back where a file is edited."""

import re
from collections.abc import Iterable

from samestream.core.secrets.key_blocks import find_blocks
from samestream.core.secrets.recognition import FoundKey

KNOWN_PLACEHOLDER = "[secret]"
_PLACEHOLDER = r"\[secret: [a-z0-9.-]{1,60} [0-9a-f]{4}\]"


def with_placeholders(text: str, keys: Iterable[FoundKey]) -> str:
    """Return the text with a placeholder for each of the keys that were found in it."""
    pieces = []
    position = 0
    for key in keys:
        pieces += [text[position : key.start], key.placeholder]
        position = key.end
    return "".join([*pieces, text[position:]])


def placeholders_in(text: str) -> set[str]:
    return set(re.findall(_PLACEHOLDER, text))


def with_keys(text: str, found: Iterable[FoundKey]) -> str:
    """Return the text with keys that were found elsewhere in the place of their placeholders.

    Where different keys have one placeholder, as two passwords of one account do, they go back in their order if it
    occurs as often as before. Any other placeholder stays.
    """
    wanted = placeholders_in(text)
    if not wanted:
        return text
    values: dict[str, list[str]] = {}
    for key in found:
        if key.placeholder in wanted:
            values.setdefault(key.placeholder, []).append(key.value)

    for placeholder, keys in values.items():
        first, *rest = text.split(placeholder)
        if len(set(keys)) == 1:
            text = text.replace(placeholder, keys[0])
        elif len(keys) == len(rest):
            text = first + "".join(key + piece for key, piece in zip(keys, rest, strict=True))
    return text


def split_lines(text: str) -> list[str]:
    """Split a text where its lines end once its keys are hidden. So a private key stays in one piece."""
    lines = [""]
    position = 0
    for start, end in [*sorted(find_blocks(text)), (len(text), len(text))]:
        first, *others = text[position:start].split("\n")
        lines[-1] += first
        lines += others
        lines[-1] += text[start:end]
        position = end
    return lines
