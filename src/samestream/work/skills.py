"""This module finds the skills. Each is a folder in skills/ with a SKILL.md, whose front matter says what it is for."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from samestream.core.memory.note_format import front_matter_of
from samestream.core.text import join_surrogates
from samestream.errors import RequestError, SamestreamError
from samestream.home import disk
from samestream.home.folder import Home

MAX_SKILLS = 1000
MAX_FILE_BYTES = 200_000
MAX_FRONT_MATTER_CHARS = 10_000
MAX_DESCRIPTION_CHARS = 1024

# This matches a description that is neither quoted nor a YAML block, with any indented lines that continue it.
_PLAIN_DESCRIPTION = r"(?im)^description:[ \t]*([^\s\"'|>].*(?:\n[ \t]+\S.*)*)"


class Skill(NamedTuple):
    """This holds what a model is told of a skill before it reads the file."""

    # This is the path of its SKILL.md within the home.
    path: str
    # If the file cannot be used, this says what is wrong with it instead.
    description: str


def list_names(home: Home) -> list[str]:
    """Return the names of the folders in skills/, sorted. No file is read, because this is asked for each head."""
    try:
        names = [entry.name for entry in os.scandir(home.skills) if _is_skill_folder(entry)]
    except OSError:
        # A home whose skills/ is missing or unreadable has no skills.
        return []
    return sorted(names)[:MAX_SKILLS]


def load(home: Home, name: str) -> Skill | None:
    """Return the skill in the folder of this name, or None if that has no SKILL.md, in any mix of cases."""
    folder = home.skills / name
    try:
        files = [path for path in folder.iterdir() if path.name.lower() == "skill.md" and path.is_file()]
        if not files:
            return None
        return Skill(f"skills/{name}/{files[0].name}", _read_description(home, files[0]))
    except OSError:
        # A folder that is missing or unreadable is not a skill.
        return None


def parse_description(text: str) -> str:
    """Return the description in the text of a SKILL.md, on one line. Refuse a text that has none."""
    normalised = text.lstrip("\ufeff").replace("\r\n", "\n")
    front_matter = front_matter_of(normalised)[:MAX_FRONT_MATTER_CHARS]
    # Many descriptions have a colon and no quotes, which is not valid YAML. So a plain one is taken as it stands.
    plain = re.search(_PLAIN_DESCRIPTION, front_matter)
    description = plain[1] if plain else _description_in_yaml(front_matter)
    if description is None:
        raise RequestError("request.no_description")
    return " ".join(description.split())[:MAX_DESCRIPTION_CHARS]


def _is_skill_folder(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir() and entry.name.isprintable() and not entry.name.startswith(".")


def _read_description(home: Home, file: Path) -> str:
    """Return a skill's description or else its problem. A file that is too large counts as having no description."""
    try:
        text = disk.read_text(file) if file.stat().st_size <= MAX_FILE_BYTES else None
        return parse_description(text or "")
    except SamestreamError as error:
        # A model knows files by their paths within the home.
        return str(error).replace(f"{home.path}/", "")


def _description_in_yaml(front_matter: str) -> str | None:
    """Return the description, or None if it is blank or missing, or if the front matter is not a YAML mapping."""
    import yaml  # It is slow to import, and seldom needed.

    try:
        fields = {name.lower(): value for name, value in yaml.load(front_matter, yaml.BaseLoader).items()}
    except (yaml.YAMLError, RecursionError, AttributeError, ValueError, OverflowError):
        # The caller refuses a skill that has no description, and says so.
        return None
    description = fields.get("description")
    if isinstance(description, str) and description.strip():
        return join_surrogates(description)
    return None
