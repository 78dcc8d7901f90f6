"""This module finds and hides keys, with the patterns of detect-secrets besides our own.

The library takes 9 MB and a fifth of a second to load, so it is loaded only once a text has something that starts as
one of its formats does. Only its patterns are used. Its detectors never run, as some send a key to its service.
"""

import importlib
import re
from collections.abc import Iterable, Sequence
from functools import cache

from samestream.core.secrets import placeholders, recognition
from samestream.core.secrets.recognition import FoundKey


def find_keys(text: str, *, by_context: bool = True) -> list[FoundKey]:
    """Return the keys in a text. See `recognition.find_keys`."""
    return recognition.find_keys(text, _patterns_of, by_context=by_context)


def hide_keys(text: str, *, by_context: bool = True) -> str:
    """Return the text with a placeholder for each key that is recognised."""
    return placeholders.with_placeholders(text, find_keys(text, by_context=by_context))


def restore_keys(text: str, originals: Iterable[str]) -> str:
    """Return the text with the keys of the originals in the place of their placeholders."""
    return placeholders.with_keys(text, (key for original in originals for key in find_keys(original)))


@cache
def _patterns_of(detector: str) -> Sequence[re.Pattern[str]]:
    module, name = detector.split(".")
    denylist = getattr(importlib.import_module(f"detect_secrets.plugins.{module}"), name).denylist
    # To these, as to our own, a Chinese character is no part of a word.
    return [re.compile(pattern.pattern, pattern.flags & ~re.UNICODE | re.ASCII) for pattern in denylist]
