"""This module reads a workspace: the persona files, notes and skills that the agents all keep in much the same way."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from samestream.core.api.imports import ImportJob
from samestream.core.entries import Schedule
from samestream.core.imports import second_import
from samestream.core.imports.size_limits import MAX_SKILL_BYTES, MAX_TOTAL_BYTES
from samestream.core.memory import note_paths
from samestream.core.memory.note_format import MAX_NOTE_BYTES
from samestream.core.memory.persona_files import MAX_PERSONA_FILE_BYTES, PERSONA_FILES
from samestream.core.text import make_encodable
from samestream.importers.findings import Findings, SkillFile
from samestream.importers.source_files import has_any, skip_if_unreadable
from samestream.memory import files

DEFAULT_FOLDER = "workspace"
GENERATED_FOLDERS = ("node_modules", "__pycache__")
# These are the digests of the templates that the programs begin with. Such a file says nothing about the owner.
TEMPLATE_DIGESTS = {
    # OpenClaw 2026.9.6
    "48d7e911d1addb62",
    "2ccaf369c813a70d",
    "0baf6e9b9f399a7c",
    "f0d3a7f599d4d917",
    # nanobot 0.3.5
    "0351091f89de5e71",
    "df90ed8f05689512",
    "b5d3a9f71da9ae2f",
    "4a69b5be617ad5a1",
    "34cb8ffca9dcb097",
    "d22710640c228b70",
    # Hermes 0.19.0
    "2765a846e1bb371d",
}
# The tasks in HEARTBEAT.md become one job with this schedule.
HEARTBEAT_SCHEDULE = Schedule(every=30 * 60)
# In that file, comments, headings and code fences are not tasks.
HEARTBEAT_MARKUP = re.compile(r"(?ms)<!--.*?-->|^(#|```)[^\n]*")


def recognises(root: Path) -> bool:
    return has_any(root, "SOUL.md", "MEMORY.md") and not is_samestream_home(root)


def is_samestream_home(root: Path) -> bool:
    """Tell whether this is a Samestream home. One has persona files and silt/ too, but also a device folder."""
    return has_any(root, "device")


def locate(findings: Findings, root: Path, configured: object) -> Path:
    """Return the workspace of the home at `root`, given the path in its settings. Record it if it lies outside.

    A home that was copied or zipped still names the place where it was. So a path that leads through a folder such as
    .openclaw is looked for below `root` instead.
    """
    path = str(configured or "")
    inside_home = re.search(rf"\.{findings.source}/+([^/].*)", path)
    if inside_home:
        relative_path = inside_home[1]
        folder = root / (DEFAULT_FOLDER if ".." in relative_path else relative_path)
    elif path and not findings.is_unpacked and os.path.isdir(os.path.expanduser(path)):
        folder = Path(path).expanduser()
    else:
        if path:
            findings.leave_out("unreadable", path)
        folder = root / DEFAULT_FOLDER
    if _is_outside(folder, root):
        findings.outside_paths.append(str(folder.resolve()))
    return folder


def read(findings: Findings, folder: Path) -> None:
    """Read a whole workspace. The names of the files at its top may be in any case."""
    paths = {path.name.lower(): path for path in sorted(folder.glob("*"))}
    notes_folder = f"silt/{findings.source}"
    for name in PERSONA_FILES:
        add_file(findings, name, read_text(findings, paths[name]) if name in paths else "")
    if "agents.md" in paths:
        _add_standing_instructions(findings, read_text(findings, paths["agents.md"]))
    for name in ("memory.md", "tools.md"):
        if name in paths:
            add_file(findings, f"{notes_folder}/{paths[name].name}", read_text(findings, paths[name]))
    if "heartbeat.md" in paths:
        tasks = HEARTBEAT_MARKUP.sub("", read_text(findings, paths["heartbeat.md"])).strip()
        if tasks:
            findings.jobs.append(ImportJob(tasks, HEARTBEAT_SCHEDULE))
    read_notes(findings, folder / "memory", destination=notes_folder)
    read_skills(findings, folder / "skills")


def read_notes(findings: Findings, folder: Path, destination: str) -> None:
    """Add the notes in a folder, to go below `destination` in this home."""
    if folder.is_symlink():
        findings.leave_out("links", folder.name)
        return
    for path in _walk_files(findings, folder):
        note_path = f"{destination}/{path.relative_to(folder)}"
        if note_paths.is_note(note_path):
            add_file(findings, note_path, read_text(findings, path))
        elif not note_paths.is_ignored(path.name) and path.name != "history.jsonl":  # nanobot's reader takes that one.
            findings.leave_out("not_notes", path.name)


def read_skills(findings: Findings, folder: Path, bundled: frozenset[str] = frozenset()) -> None:
    """Add the skills in a folder, except the `bundled` ones, which came with the other program.

    Skills may lie up to two folders deep, sorted by category, and a skill's own folder may be a link.
    """
    candidates = [*sorted(folder.glob("*/")), *sorted(folder.glob("*/*/")), *sorted(folder.glob("*/*/*/"))]
    skills = [path for path in candidates if (path / "SKILL.md").is_file() or (path / "skill.md").is_file()]
    skill_folders = set(skills)
    for skill in skills:
        is_hidden = any(note_paths.is_ignored(part) for part in skill.relative_to(folder).parts)
        is_part_of_another = any(parent in skill_folders for parent in skill.parents)
        if is_hidden or is_part_of_another:
            continue
        with skip_if_unreadable(findings, skill.name):
            _read_skill(findings, skill, bundled, workspace=folder.parent)


def add_file(findings: Findings, path: str, text: str) -> None:
    """Add a persona file or a note, under its path in this home. A second text for one note is joined to the first.

    A persona file that is too long for the head of the bench becomes a note.
    """
    if path in PERSONA_FILES and len(text.encode()) >= MAX_PERSONA_FILE_BYTES:
        path = f"silt/{findings.source}/{path}"
    if path in findings.files and path not in PERSONA_FILES:
        text = f"{findings.files[path]}\n\n{text}"
    if len(text.encode()) >= MAX_NOTE_BYTES:
        findings.leave_out("large", path)
    elif text.strip():
        findings.files[make_encodable(path)] = text.strip()


def read_text(findings: Findings, path: Path) -> str:
    """Return a file's text. It is empty if the file is missing, or is left out for a reason that is then recorded."""
    with skip_if_unreadable(findings, path.name):
        if _is_unsafe_link(path):
            findings.leave_out("links", path.name)
            return ""
        if not path.is_file() or not _reserve_bytes(findings, path.name, path.stat().st_size, MAX_NOTE_BYTES):
            return ""
        text = path.read_text(encoding="utf-8-sig").strip()
        if "\0" in text:
            raise ValueError(path)
        if second_import.digest(text.encode()) not in TEMPLATE_DIGESTS:
            return text
        findings.leave_out("stock", path.name)
    return ""


def _add_standing_instructions(findings: Findings, instructions: str) -> None:
    """Put the text of AGENTS.md at the end of user.md, which groups do not hear, or into a note if that is too long."""
    if not instructions:
        return
    about_owner = findings.files.get("user.md") or files.default_text("user.md").strip()
    combined = f"{about_owner}\n\n{instructions}"
    if len(combined.encode()) < MAX_PERSONA_FILE_BYTES:
        add_file(findings, "user.md", combined)
    else:
        add_file(findings, f"silt/{findings.source}/AGENTS.md", instructions)


def _read_skill(findings: Findings, skill: Path, bundled: frozenset[str], workspace: Path) -> None:
    """Add one skill without its hidden files, since those, such as .env, may hold keys."""
    paths = [path for path in _walk_files(findings, skill) if not note_paths.is_ignored(path.name)]
    if skill.name in bundled:
        findings.leave_out("bundled", skill.name)
        return
    if skill.name in findings.skills or not skill.name.isprintable():
        findings.leave_out("unreadable", skill.name)
        return
    size = sum(path.stat().st_size for path in paths)
    if not _reserve_bytes(findings, skill.name, size, MAX_SKILL_BYTES):
        return
    if _is_outside(skill, workspace):
        findings.outside_paths.append(str(skill.resolve()))
    hidden_names = [f"{skill.name}/{path.name}" for path in skill.glob(".*")]
    findings.leave_out("dotted", *hidden_names)
    findings.skills[skill.name] = {
        str(path.relative_to(skill)): SkillFile(path.read_bytes(), path.stat().st_mode) for path in paths
    }


def _is_unsafe_link(path: Path) -> bool:
    """Tell whether the path is a link to anything but a Markdown file in its own folder or below, such as a key."""
    if not path.is_symlink():
        return False
    return path.resolve().suffix.lower() != ".md" or _is_outside(path, path.parent)


def _is_outside(path: Path, root: Path) -> bool:
    return not path.resolve().is_relative_to(root.resolve())


def _reserve_bytes(findings: Findings, name: str, size: int, limit: int) -> bool:
    """Count a file or a skill towards the total, and return True. If it is too large, leave it out instead."""
    if size >= limit or findings.bytes_read + size > MAX_TOTAL_BYTES:
        findings.leave_out("large", name)
        return False
    findings.bytes_read += size
    return True


def _walk_files(findings: Findings, folder: Path) -> Iterator[Path]:
    """Yield the files below a folder, in order. Links are listed and not followed, so that none leads to a key."""
    for parent, subfolders, file_names in os.walk(folder):
        # os.walk goes only into the folders that stay in this list.
        subfolders[:] = sorted(
            name for name in subfolders if not note_paths.is_ignored(name) and name not in GENERATED_FOLDERS
        )
        for name in sorted(file_names + subfolders):
            path = Path(parent, name)
            if path.is_symlink():
                findings.leave_out("links", path.name)
            elif path.is_file():
                yield path
