"""Persona files, notes and skills, which the agents all keep in much the same way."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from samestream.core import limits
from samestream.core.api.imports import ImportJob
from samestream.core.entries import Schedule
from samestream.core.imports import changes
from samestream.core.memory import notes
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.text import encodable
from samestream.importers.findings import Findings
from samestream.importers.source_files import sparing
from samestream.memory import files

SKILL, ALL = 20 * 10**6, 500 * 10**6  # bytes of one skill, and of all files
# Digests of the templates that the programs begin with. They say nothing of the owner.
STOCK = {
    "48d7e911d1addb62", "2ccaf369c813a70d", "0baf6e9b9f399a7c", "f0d3a7f599d4d917",  # OpenClaw 2026.9.6
    "0351091f89de5e71", "df90ed8f05689512", "b5d3a9f71da9ae2f", "4a69b5be617ad5a1", "34cb8ffca9dcb097",
    "d22710640c228b70",  # nanobot 0.3.5
    "2765a846e1bb371d",  # Hermes 0.19.0
}  # fmt: skip
HEARTBEAT = Schedule(every=30 * 60)


def located(found: Findings, root: Path, configured: object, usual: str = "workspace") -> Path:
    """A home that was copied or zipped still names the place where it was."""
    given = str(configured or "")
    if within := re.search(rf"\.{found.source}/+([^/].*)", given):
        folder = root / (usual if ".." in within[1] else within[1])
    elif given and not found.unpacked and os.path.isdir(os.path.expanduser(given)):
        folder = Path(given).expanduser()
    else:
        found.leave("unreadable", *filter(None, [given]))
        folder = root / usual
    found.outside += [str(folder.resolve())] * _is_outside(folder, root)
    return folder


def read(found: Findings, folder: Path) -> None:
    named = {each.name.lower(): each for each in sorted(folder.glob("*"))}

    def text(name: str) -> str:
        return text_in(found, named[name]) if name in named else ""

    for name in PERSONA_FILES:
        add(found, name, text(name))
    if standing := text("agents.md"):
        whole = f"{found.files.get('soul.md') or files.default('soul.md').strip()}\n\n{standing}"
        if len(whole.encode()) < limits.PERSONA_FILE_BYTES:
            add(found, "soul.md", whole)
        else:
            add(found, f"silt/{found.source}/AGENTS.md", standing)
    for name in sorted(named.keys() & {"memory.md", "tools.md"}):
        add(found, f"silt/{found.source}/{named[name].name}", text(name))
    tasks = re.sub(r"(?ms)<!--.*?-->|^(#|```)[^\n]*", "", text("heartbeat.md")).strip()
    found.jobs += [ImportJob(tasks, HEARTBEAT)] * bool(tasks)
    read_notes(found, folder / "memory", f"silt/{found.source}")
    read_skills(found, folder / "skills")


def read_notes(found: Findings, folder: Path, to: str) -> None:
    if folder.is_symlink():
        return found.leave("links", folder.name)
    for path in _walk(found, folder):
        if notes.is_note(name := f"{to}/{path.relative_to(folder)}"):
            add(found, name, text_in(found, path))
        elif not notes.is_ignored(path.name) and path.name != "history.jsonl":
            found.leave("not_notes", path.name)


def read_skills(found: Findings, folder: Path, bundled: frozenset[str] = frozenset()) -> None:
    """They may lie in folders by category, and each may be a link."""
    marks = [*sorted(folder.glob("*/")), *sorted(folder.glob("*/*/")), *sorted(folder.glob("*/*/*/"))]
    skills = [each for each in marks if (each / "SKILL.md").is_file() or (each / "skill.md").is_file()]
    for skill in skills:
        if any(map(notes.is_ignored, skill.relative_to(folder).parts)) or set(skill.parents) & set(skills):
            continue
        with sparing(found, skill.name):
            paths = [path for path in _walk(found, skill) if not notes.is_ignored(path.name)]  # such as .env
            if skill.name in bundled:
                found.leave("bundled", skill.name)
            elif skill.name in found.skills or not skill.name.isprintable():
                found.leave("unreadable", skill.name)
            elif _fits(found, skill.name, sum(path.stat().st_size for path in paths), SKILL):
                found.outside += [str(skill.resolve())] * _is_outside(skill, folder.parent)
                found.leave("dotted", *(f"{skill.name}/{each.name}" for each in skill.glob(".*")))
                found.skills[skill.name] = {
                    str(path.relative_to(skill)): (path.read_bytes(), path.stat().st_mode) for path in paths
                }


def add(found: Findings, name: str, text: str) -> None:
    """A persona file that is too long for the head becomes a note."""
    if name in PERSONA_FILES and len(text.encode()) >= limits.PERSONA_FILE_BYTES:
        name = f"silt/{found.source}/{name}"
    if name in found.files and name not in PERSONA_FILES:
        text = f"{found.files[name]}\n\n{text}"
    if len(text.encode()) >= limits.NOTE_BYTES:
        found.leave("large", name)
    elif text.strip():
        found.files[encodable(name)] = text.strip()


def text_in(found: Findings, path: Path) -> str:
    with sparing(found, path.name):
        if path.is_symlink() and (path.resolve().suffix.lower() != ".md" or _is_outside(path, path.parent)):
            found.leave("links", path.name)
        elif path.is_file() and _fits(found, path.name, path.stat().st_size, limits.NOTE_BYTES):
            if "\0" in (text := path.read_text(encoding="utf-8-sig").strip()):
                raise ValueError(path)
            if changes.digest(text.encode()) not in STOCK:
                return text
            found.leave("stock", path.name)
    return ""


def _is_outside(path: Path, root: Path) -> bool:
    return not path.resolve().is_relative_to(root.resolve())


def _fits(found: Findings, name: str, size: int, most: int) -> bool:
    if size >= most or found.size + size > ALL:
        found.leave("large", name)
        return False
    found.size += size
    return True


def _walk(found: Findings, folder: Path) -> Iterator[Path]:
    """No link within it is followed, so none leads to a key."""
    for place, folders, names in os.walk(folder):
        folders[:] = sorted(n for n in folders if not notes.is_ignored(n) and n not in ("node_modules", "__pycache__"))
        for path in [Path(place, name) for name in sorted(names + folders)]:
            if path.is_symlink():
                found.leave("links", path.name)
            elif path.is_file():
                yield path
