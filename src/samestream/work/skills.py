"""Skills: folders of skills/ with a SKILL.md, whose front matter says what each is for."""

import os
import re
from contextlib import suppress

from samestream.core.memory import notes
from samestream.core.text import paired
from samestream.errors import RequestError, SamestreamError
from samestream.home import disk
from samestream.home.folder import Home

LARGEST, MOST = 200_000, 1000  # bytes of a SKILL.md; skills


def names(home: Home) -> list[str]:
    with suppress(OSError):
        return sorted(
            each.name
            for each in os.scandir(home.skills)
            if each.is_dir() and each.name.isprintable() and each.name[0] != "."
        )[:MOST]
    return []


def described(home: Home, name: str) -> tuple[str, str] | None:
    """The path of its file in the home, and its description or what is wrong with it. None if it is no skill."""
    with suppress(OSError):
        for file in [
            each for each in (home.skills / name).iterdir() if each.name.lower() == "skill.md" and each.is_file()
        ]:
            path = f"skills/{name}/{file.name}"
            try:
                return path, description_in(disk.read_text(file) or "" if file.stat().st_size <= LARGEST else "")
            except SamestreamError as error:
                return path, str(error).replace(f"{home.path}/", "")
    return None


def description_in(text: str) -> str:
    """Many a description has a colon and no quotes, which is not YAML, so a plain line is taken as it stands."""
    import yaml

    front = notes.front_matter(text.lstrip("\ufeff").replace("\r\n", "\n"))[:10_000]
    if plain := re.search(r"(?im)^description:[ \t]*([^\s\"'|>].*(?:\n[ \t]+\S.*)*)", front):
        return " ".join(plain[1].split())[:1024]
    with suppress(yaml.YAMLError, RecursionError, AttributeError, ValueError, OverflowError):
        fields = {name.lower(): value for name, value in yaml.load(front, yaml.BaseLoader).items()}
        if isinstance(about := fields.get("description"), str) and about.strip():
            return " ".join(paired(about).split())[:1024]
    raise RequestError("request.no_description")
