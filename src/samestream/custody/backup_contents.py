"""This module lists the files of a home that belong to the persona, and so go into a backup, a move or an export."""

import os
from collections.abc import Iterator
from pathlib import Path

from samestream.core.memory import note_paths
from samestream.custody.omissions import Omissions
from samestream.errors import FileError
from samestream.home.folder import Home

KEY_NAME = "keys/persona.key"
CONFIG_NAME = "config.toml"
FOLDERS = ("silt", "snapshots", "workspace", "skills")
SINGLE_FILES = (KEY_NAME, CONFIG_NAME, "device/written", "device/revoking")
CONTRACT_SUFFIXES = (".yaml", ".yml")
TOP_FILE_SUFFIXES = (*note_paths.NOTE_SUFFIXES, *CONTRACT_SUFFIXES)  # These are the persona files and the contracts.


def list_names(home: Home, omissions: Omissions | None = None) -> Iterator[str]:
    """Yield the names of the files that belong in a backup, and of the links among them.

    The names in `SINGLE_FILES` come whether or not those files exist. An empty folder is named too, with a slash
    at its end, because some programs need theirs. Git is one. A folder that cannot be read must not pass for empty, so
    it goes to `omissions`, or else raises. With `omissions`, so does a link to a disk that is not mounted.
    """

    def on_error(error: OSError) -> None:
        is_gone = isinstance(error, FileNotFoundError) and not (omissions and os.path.islink(error.filename))
        if not is_gone:
            (omissions or Omissions(fatal=True)).add(FileError("file.trouble", path=error.filename, why=error.strerror))

    top_names = {*SINGLE_FILES, *os.listdir(home.path)}
    yield from filter(is_bundled, sorted(top_names))

    for top in FOLDERS:
        for folder, subfolders, file_names in os.walk(home.path / top, onerror=on_error):
            folder_name = os.path.relpath(folder, home.path)
            linked_folders = [name for name in subfolders if os.path.islink(os.path.join(folder, name))]
            for name in sorted(file_names + linked_folders):
                yield f"{folder_name}/{name}"

            # A folder that holds only links to other folders will be empty in the backup, which leaves links out.
            is_empty = not file_names and linked_folders == subfolders
            if is_empty and folder_name != top:
                yield f"{folder_name}/"


def is_in_persona_folder(home: Home, path: Path) -> bool:
    """Return whether the path lies in one of the folders that a backup takes, wherever a link has put that folder."""
    real_path = path.resolve()
    return any(real_path.is_relative_to((home.path / top).resolve()) for top in FOLDERS)


def is_bundled(name: str) -> bool:
    """Return whether the home's file with this name goes into a bundle. No such name leads out of the home.

    Old backups are checked by this rule, so it may only grow, and `backup_format.FORMAT` must then be raised.
    """
    parts = name.removesuffix("/").split("/")
    if "\0" in name or any(part in ("", ".", "..") for part in parts):
        return False
    if name in SINGLE_FILES:
        return True
    if "/" in name:
        return parts[0] in FOLDERS
    return name.lower().endswith(TOP_FILE_SUFFIXES)
