"""This module computes the digests by which an import tells whether something has changed since it was imported."""

import os
import re
import tomllib
from collections.abc import Mapping

from samestream.core.imports import second_import
from samestream.core.memory import note_paths, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.text import make_encodable
from samestream.errors import SamestreamError
from samestream.home.disk import read_text
from samestream.home.folder import Home
from samestream.importers.parsed_values import dig
from samestream.memory import files

# This stands in for the digest of something that is there but cannot be read. It equals no real digest.
UNREADABLE = "?"


def text_digest(text: str) -> str:
    """Return the digest of a persona file or a note, in the tidied form in which the home would store it."""
    return second_import.digest(versions.tidy_text(text).encode())


def skill_digest(contents: Mapping[str, bytes]) -> str:
    """Return the digest of a skill, from its files' paths and contents. Their modes do not count."""
    return second_import.digest({make_encodable(path): second_import.digest(data) for path, data in contents.items()})


def present_digest(home: Home, sort: str, name: str) -> str | None:
    """Return the digest that a thing now has in this home: None if it is not there, `UNREADABLE` if it cannot be read.

    A name may come from the ledger, so it is checked before it is used as a path.
    """
    try:
        match sort:
            case "file":
                return _present_file_digest(home, name)
            case "skill":
                return _present_skill_digest(home, name)
            case "config":
                return _present_table_digest(home, name)
            case "secret":
                return _present_secret_digest(home, name)
    except (SamestreamError, OSError, ValueError):
        # This value matches no real digest, so the thing is never taken for one that is unchanged.
        return UNREADABLE
    return None


def _present_file_digest(home: Home, path: str) -> str | None:
    if path not in PERSONA_FILES and not note_paths.is_note(path):
        return None
    text = files.read(home, path)
    if files.is_linked(home, path):
        return UNREADABLE
    return None if text is None else text_digest(text)


def _present_skill_digest(home: Home, name: str) -> str | None:
    is_plain_name = re.fullmatch(r"[^./][^/]*", name)
    folder = home.skills / name
    if not is_plain_name or not os.path.lexists(folder):
        return None
    # Running a skill's Python leaves caches behind, which are no change to the skill.
    paths = [path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    return skill_digest({str(path.relative_to(folder)): path.read_bytes() for path in paths})


def _present_table_digest(home: Home, name: str) -> str | None:
    config = tomllib.loads(read_text(home.config) or "")
    *sections, key = name.split(".")
    keys = dig(config, *sections).get(key)
    return None if keys is None else second_import.digest(keys)


def _present_secret_digest(home: Home, variable: str) -> str | None:
    value = tomllib.loads(read_text(home.secrets) or "").get(variable)
    return second_import.secret_digest(value) if value else None
