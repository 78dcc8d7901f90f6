"""This module reads, writes and lists the persona files, the notes and the snapshots on the disk.

A file's `name` is its path within the home, as the ledger has it.
"""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from samestream.core.memory import note_paths
from samestream.core.memory.links import fold_name
from samestream.core.memory.note_format import MAX_NOTE_BYTES
from samestream.core.memory.persona_files import MAX_PERSONA_FILE_BYTES, PERSONA_FILES
from samestream.core.secrets.placeholders import placeholders_in
from samestream.core.text import make_encodable
from samestream.errors import FileError
from samestream.home import disk
from samestream.home.disk import FileFormat, Stamp, explain_file_errors, read_text
from samestream.home.folder import Home
from samestream.home.keys import restore_keys

MAX_FOLDER_DEPTH = 32  # Files that lie in more folders than this are not seen.
TOP_FOLDERS = ("silt/", "snapshots/")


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
    """Return the way in which a file is saved, or None if there is no such file."""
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
    """Write the text with one line break at its end, or delete the file if the text is None.

    A version has placeholders for the file's keys, so those are put back.
    """
    path = locate(home, name)
    if text and placeholders_in(text):
        text = restore_keys(text, [read(home, name) or ""])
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
    while "/" in name:
        if os.path.islink(f"{home.path}/{name}"):
            return True
        name = name.rpartition("/")[0]
    return False


def note_stamps(home: Home) -> dict[str, Stamp]:
    """Return the stamp of every note and snapshot, by its name.

    A folder that cannot be read is an error, since its files would otherwise pass for deleted.
    """
    stamps: dict[str, Stamp] = {}
    unreachable: dict[str, FileError] = {}
    for folder in TOP_FOLDERS:
        for _ in walk(home, folder, stamps, unreachable):
            pass
    if unreachable:
        raise next(iter(unreachable.values()))
    return stamps


def note_stamp(home: Home, name: str) -> Stamp | None:
    """Return the stamp of a note or a snapshot. There is none if something else, such as a link, is in its place."""
    place = f"{home.path}/{name}"
    try:
        status = os.lstat(place)
    except (FileNotFoundError, NotADirectoryError):
        # The caller takes the note for deleted.
        return None
    except OSError as error:
        raise FileError("file.trouble", path=place, why=error.strerror) from error
    if not stat.S_ISREG(status.st_mode) or name.count("/") > MAX_FOLDER_DEPTH or is_linked(home, name):
        return None
    return disk.stamp_of(status)


def is_gone(home: Home, name: str) -> bool:
    """Return whether there is surely no such note, not even on a disk that finds it under a name in other case."""
    try:
        if not note_stamp(home, name):
            return True
        parts = name.split("/")
        return any(
            part not in os.listdir(home.path.joinpath(*parts[:depth])) for depth, part in enumerate(parts) if depth
        )
    except (OSError, FileError):
        # What cannot be looked at may well be there.
        return False


def folder_id(home: Home, folder: str) -> tuple[int, int] | None:
    """Return the device and the inode to which a folder's name leads, or None if it leads nowhere."""
    try:
        status = os.stat(f"{home.path}/{folder}")
    except OSError:
        # A walk of the folder reports what is wrong.
        return None
    return status.st_dev, status.st_ino


def walk(
    home: Home,
    folder: str,
    stamps: dict[str, Stamp],
    unreachable: dict[str, FileError],
    before_reading: Callable[[str, str], None] | None = None,
) -> Iterator[None]:
    """Add the files below a folder to `stamps`, and the folders that cannot be read to `unreachable`.

    This yields after each file and folder, so that the caller can pause. Links are not followed. `before_reading` is
    given each folder's place on the disk and its name. It all keeps to strings, which are much faster than `Path`.
    """
    suffixes = note_paths.NOTE_SUFFIXES if folder.startswith("silt/") else (".yaml",)
    folders = [] if is_linked(home, folder.rstrip("/")) else [folder]
    while folders:
        folder = folders.pop()
        place = f"{home.path}/{folder.rstrip('/')}"
        if folder.count("/") > MAX_FOLDER_DEPTH:
            continue
        if before_reading:
            before_reading(place, folder)
        try:
            yield from _read_folder(place, folder, suffixes, stamps, folders)
        except OSError as error:
            # A top folder that is a link to nowhere is a disk that is not mounted. Any other has been deleted.
            is_deleted = isinstance(error, FileNotFoundError | NotADirectoryError)
            if not is_deleted or (folder in TOP_FOLDERS and os.path.lexists(place)):
                unreachable[folder] = FileError("file.trouble", path=make_encodable(place), why=error.strerror)
        yield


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


def _read_folder(
    place: str, folder: str, suffixes: tuple[str, ...], stamps: dict[str, Stamp], subfolders: list[str]
) -> Iterator[None]:
    """Add one folder's files to `stamps` and its folders to `subfolders`, and yield after each file."""
    with os.scandir(place) as listing:
        for child in listing:
            if note_paths.is_ignored(child.name):
                continue
            try:
                if child.is_dir(follow_symlinks=False):
                    subfolders.append(f"{folder}{child.name}/")
                    continue
                if child.name.lower().endswith(suffixes) and child.is_file(follow_symlinks=False):
                    stamps[folder + child.name] = disk.stamp_of(child.stat())
            except FileNotFoundError:
                continue  # It was deleted while the folder was being read.
            yield
