"""This module computes the digests by which an import tells whether something has changed since it was imported."""

from collections.abc import Mapping

from samestream.core.imports import changes
from samestream.core.memory import versions
from samestream.core.text import encodable

# This stands in for the digest of something that is there but cannot be read. It equals no real digest.
UNREADABLE = "?"


def text_digest(text: str) -> str:
    """Return the digest of a persona file or a note, in the tidied form in which the home would store it."""
    return changes.digest(versions.tidy(text).encode())


def skill_digest(contents: Mapping[str, bytes]) -> str:
    """Return the digest of a skill, from its files' paths and contents. Their modes do not count."""
    return changes.digest({encodable(path): changes.digest(data) for path, data in contents.items()})
