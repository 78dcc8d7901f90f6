"""The persona files, the notes and the snapshots, as they lie on the disk."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from samestream.core import limits
from samestream.core.memory import notes
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.errors import FileError
from samestream.home import disk
from samestream.home.disk import Stamp, explained, read_text
from samestream.home.folder import Home

DEEPEST = 32  # folders within folders


@cache
def default(name: str) -> str:
    return (Path(__file__).with_name("defaults") / name).read_text(encoding="utf-8")


def create_missing(home: Home) -> None:
    there = {path.name.lower() for path in home.path.iterdir()}
    for name in PERSONA_FILES.keys() - there:
        with explained(home.path / name):
            disk.write(home.path / name, default(name), keep=True)


def locate(home: Home, name: str) -> Path:
    """A persona file may be in any letter case, since other agents call it SOUL.md."""
    if name not in PERSONA_FILES:
        return home.path / name
    found = [home.path / each for each in sorted(os.listdir(home.path)) if each.lower() == name]
    if len(found) > 1:
        raise FileError("file.twice", first=found[0], second=found[1])
    return found[0] if found else home.path / name


def largest(name: str) -> int:
    return limits.PERSONA_FILE_BYTES if name in PERSONA_FILES else limits.NOTE_BYTES


def read(home: Home, name: str) -> str | None:
    path = locate(home, name)
    with explained(path):
        if not path.exists():
            return None
        real = path.resolve() if path.is_symlink() else None
        if not path.is_file() or (real and real.is_relative_to(home.path) and real.suffix.lower() != ".md"):
            raise FileError("file.not_text", path=path)  # such as a link to a key
        if path.stat().st_size > largest(name):
            raise FileError("file.too_large", path=path, limit=largest(name))
    if "\0" in (text := read_text(path) or ""):
        raise FileError("file.encoding", path=path)
    return text


def write(home: Home, name: str, text: str | None) -> None:
    with explained(path := locate(home, name)):
        if text is None:
            path.unlink(missing_ok=True)
        else:
            disk.save(path, text.rstrip("\n") + "\n")


def is_linked(home: Home, name: str) -> bool:
    """silt/ itself may be a link, into a vault for one. Within it links are not followed, so none leads to a key."""
    path = home.path / name
    return name not in PERSONA_FILES and any(map(os.path.islink, [path, *path.parents][: name.count("/")]))


def stamps(home: Home) -> dict[str, Stamp]:
    """Of every note and snapshot. A folder that cannot be read is an error, lest its files pass for deleted."""
    found: dict[str, Stamp] = {}
    for place, suffixes in ((home.silt, notes.SUFFIXES), (home.snapshots, (".yaml",))):
        with explained(place):
            found.update(_walk(str(place), f"{place.name}/", suffixes) if os.path.lexists(place) else ())
    return found


def persona_stamps(home: Home) -> dict[str, Stamp]:
    """By their names as they are spelled, and of what they lead to. Empty if one cannot be looked at."""
    try:
        with os.scandir(home.path) as listing:
            return {each.name: disk.stamp(each.stat()) for each in listing if each.name.lower() in PERSONA_FILES}
    except OSError:
        return {}


def _walk(place: str, prefix: str, suffixes: tuple[str, ...]) -> Iterator[tuple[str, Stamp]]:
    with os.scandir(place) as listing:
        children = [child for child in listing if not notes.is_ignored(child.name)]
    for child in children:
        try:
            if child.is_dir(follow_symlinks=False):
                if prefix.count("/") < DEEPEST:
                    yield from _walk(child.path, f"{prefix}{child.name}/", suffixes)
            elif child.name.lower().endswith(suffixes) and child.is_file(follow_symlinks=False):
                yield prefix + child.name, disk.stamp(child.stat())
        except FileNotFoundError:  # it went while the folder was being read
            continue
        except PermissionError as error:
            raise FileError("file.trouble", path=child.path, why=error.strerror) from error
