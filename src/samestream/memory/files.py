"""This module reads, writes and lists the persona files, the notes and the snapshots on the disk.

A file's `name` is its path within the home, as the ledger has it.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from samestream.core.memory import note_paths
from samestream.core.memory.links import fold_name
from samestream.core.memory.note_format import MAX_NOTE_BYTES
from samestream.core.memory.persona_files import MAX_PERSONA_FILE_BYTES, PERSONA_FILES
from samestream.errors import FileError
from samestream.home import disk
from samestream.home.disk import FileFormat, Stamp, explain_file_errors, read_text
from samestream.home.folder import Home

MAX_FOLDER_DEPTH = 32  # Files that lie in more folders than this are not seen.


@cache
def default_text(name: str) -> str:
    """Return the text with which a new home starts that persona file."""
    return (Path(__file__).with_name("defaults") / name).read_text(encoding="utf-8")


def create_missing(home: Home) -> None:
    """Write the default text of each persona file that the home does not have in any letter case."""
    existing_names = {path.name.lower() for path in home.path.iterdir()}
    for name in PERSONA_FILES.keys() - existing_names:
        with explain_file_errors(home.path / name):
            disk.write(home.path / name, default_text(name), keep=True)


def locate(home: Home, name: str) -> Path:
    """Return where a file is or would be. A persona file may be in any letter case, as other agents write SOUL.md."""
    if name not in PERSONA_FILES:
        return home.path / name
    paths = [home.path / spelling for spelling in sorted(os.listdir(home.path)) if spelling.lower() == name]
    if len(paths) > 1:
        raise FileError("file.twice", first=paths[0], second=paths[1])
    return paths[0] if paths else home.path / name


def can_hold_note(home: Home, name: str) -> bool:
    """Return whether a note can be saved at this path, which the owner has given."""
    parts = name.split("/")
    return (
        name.replace("\u3000", " ").isprintable()
        and len(parts) <= MAX_FOLDER_DEPTH
        and all(0 < len(part.encode()) <= note_paths.MAX_NAME_PART_BYTES for part in parts)
        and note_paths.is_note(name)
        and not any(map(os.path.isfile, (home.path / name).parents))
    )


def as_on_disk(home: Home, name: str) -> str:
    """Return a path with its folders as the disk spells them. That differs only on a disk that ignores letter case."""
    *folder_names, file_name = name.split("/")
    folder = home.path
    for folder_name in folder_names:
        with explain_file_errors(folder):
            spellings = os.listdir(folder) if (folder / folder_name).is_dir() else []
        other_spellings = [spelling for spelling in spellings if fold_name(spelling) == fold_name(folder_name)]
        folder /= other_spellings[0] if other_spellings and folder_name not in spellings else folder_name
    return (folder / file_name).relative_to(home.path).as_posix()


def format_of(home: Home, name: str) -> FileFormat | None:
    """Return a file's mode and kind of line ending, or None if there is no such file."""
    path = locate(home, name)
    with explain_file_errors(path):
        return disk.format_of(path)


def max_bytes(name: str) -> int:
    return MAX_PERSONA_FILE_BYTES if name in PERSONA_FILES else MAX_NOTE_BYTES


def read(home: Home, name: str) -> str | None:
    """Return a file's text, or None if there is no such file. One that is not text or is too large is an error."""
    path = locate(home, name)
    with explain_file_errors(path):
        if not path.exists():
            return None
        if _is_link_to_home_data(home, path) or not path.is_file():
            raise FileError("file.not_text", path=path)
        if path.stat().st_size > max_bytes(name):
            raise FileError("file.too_large", path=path, limit=max_bytes(name))

    text = read_text(path) or ""
    if "\0" in text:
        raise FileError("file.encoding", path=path)
    return text


def write(home: Home, name: str, text: str | None, file_format: FileFormat | None = None) -> None:
    """Write the text with one line break at its end, or delete the file if the text is None."""
    path = locate(home, name)
    with explain_file_errors(path):
        if text is None:
            path.unlink(missing_ok=True)
        else:
            disk.save_keeping_format(path, text.rstrip("\n") + "\n", file_format)


def remove_empty_folders(home: Home, deleted_path: str) -> None:
    """Remove the empty folders above a deleted file, innermost first. The top folder and `silt/private` stay."""
    inner_folder_count = max(deleted_path.count("/") - 1, 0)
    for folder in (home.path / deleted_path).parents[:inner_folder_count]:
        if folder != home.silt / "private":
            with suppress(OSError):  # A folder that still holds anything is meant to stay.
                folder.rmdir()


def is_linked(home: Home, name: str) -> bool:
    """Return whether a note or a snapshot is a link, or lies in a folder that is one.

    The top folder does not count: `silt/` itself may be a link, for example into an Obsidian vault. Within it links
    are not followed, so that none can lead to a key.
    """
    if name in PERSONA_FILES:
        return False
    path = home.path / name
    below_top_folder = [path, *path.parents][: name.count("/")]
    return any(map(os.path.islink, below_top_folder))


def note_stamps(home: Home) -> dict[str, Stamp]:
    """Return the stamp of every note and snapshot, by its name.

    A folder that cannot be read is an error, since its files would otherwise pass for deleted.
    """
    stamp_by_name: dict[str, Stamp] = {}
    for folder, suffixes in ((home.silt, note_paths.NOTE_SUFFIXES), (home.snapshots, (".yaml",))):
        with explain_file_errors(folder):
            if os.path.lexists(folder):
                stamp_by_name.update(_walk(str(folder), f"{folder.name}/", suffixes))
    return stamp_by_name


def persona_stamps(home: Home) -> dict[str, Stamp]:
    """Return the stamps of the persona files, by their names as the disk spells them. A link has its target's stamp."""
    try:
        with os.scandir(home.path) as listing:
            return {child.name: disk.stamp_of(child.stat()) for child in listing if child.name.lower() in PERSONA_FILES}
    except OSError:
        # Without stamps the caller reads the files, and that reports what is wrong.
        return {}


def _is_link_to_home_data(home: Home, path: Path) -> bool:
    """Return whether the path is a link to something in the home that is not Markdown, such as a key."""
    if not path.is_symlink():
        return False
    target = path.resolve()
    return target.is_relative_to(home.path) and target.suffix.lower() != ".md"


def _walk(folder: str, prefix: str, suffixes: tuple[str, ...]) -> Iterator[tuple[str, Stamp]]:
    """Yield the name and stamp of each file below the folder, whose own name is `prefix`. Links are not followed.

    This runs before every request, so it keeps to strings and `scandir`, which are much faster than `Path`.
    """
    with os.scandir(folder) as listing:
        children = [child for child in listing if not note_paths.is_ignored(child.name)]
    for child in children:
        try:
            if child.is_dir(follow_symlinks=False):
                if prefix.count("/") < MAX_FOLDER_DEPTH:
                    yield from _walk(child.path, f"{prefix}{child.name}/", suffixes)
            elif child.name.lower().endswith(suffixes) and child.is_file(follow_symlinks=False):
                yield prefix + child.name, disk.stamp_of(child.stat())
        except FileNotFoundError:
            continue  # It was deleted while the folder was being read.
        except PermissionError as error:
            raise FileError("file.trouble", path=child.path, why=error.strerror) from error
