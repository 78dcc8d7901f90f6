"""This module carries an erase to the places in the home that are neither the ledger nor the notes.

It wipes those that are the program's own, and lists those that are the owner's. In both functions `holds` tells
whether a text has the words that are being erased.
"""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from samestream.core.memory import note_paths
from samestream.core.text import make_encodable
from samestream.home import disk
from samestream.home.disk import explain_file_errors
from samestream.home.folder import Home
from samestream.memory import files

SEARCHED_FOLDERS = ("workspace", "skills", "silt", "snapshots")
MAX_SEARCHED_FILES = 5000
MAX_SEARCHED_FILE_BYTES = 5_000_000


def wipe_traces(home: Home, holds: Callable[[str], bool], typed: Iterable[str], deleted: Iterable[str]) -> None:
    """Remove the words from the chat's input history and the logs.

    `typed` has the texts of the erased messages, and `deleted` the paths of the notes that the erase has deleted. The
    folders that those leave empty go too, since a folder's name can tell what was in it.
    """
    _wipe_input_history(home.input_history, holds, {text.strip() for text in typed})
    for log in (home.log, home.model_log):
        with explain_file_errors(log):
            if log.exists() and holds(log.read_text(errors="replace")):
                os.truncate(log, 0)
    for path in deleted:
        files.remove_empty_folders(home, path)


def remaining_copies(home: Home, holds: Callable[[str], bool]) -> list[str]:
    """List what may still hold the words, and is not the program's to change.

    That is the owner's own files that hold them, and any Git repositories and old copies of the ledger, which are
    listed without being searched.
    """
    places = [f"{path.name}/" for path in sorted(home.path.glob("damaged-*"))]
    if home.former_ledgers.exists():
        # A change of engine has left a copy behind, which this command deletes.
        places.append("`samestream move release`")

    files_searched = 0
    for top in SEARCHED_FOLDERS:
        for folder, subfolders, file_names in os.walk(home.path / top):
            if ".git" in subfolders:
                places.append(os.path.relpath(f"{folder}/.git", home.path) + "/")
                subfolders.remove(".git")
            for file_name in file_names:
                name = os.path.relpath(os.path.join(folder, file_name), home.path)
                if note_paths.is_note(name) or note_paths.is_snapshot(name):
                    continue  # The erase itself rewrites these.
                files_searched += 1
                if files_searched <= MAX_SEARCHED_FILES and _file_holds(home, name, holds):
                    places.append(name)
    return [make_encodable(place) for place in places]


def _wipe_input_history(history: Path, holds: Callable[[str], bool], erased_messages: set[str]) -> None:
    """Rewrite the history without the inputs that are erased messages or that hold the words.

    The file is prompt_toolkit's. Each record is a line that begins with "# ", and then the input's lines after a "+".
    """
    if not history.exists():
        return
    with explain_file_errors(history):
        content = history.read_bytes().decode(errors="replace")
        kept_records = []
        for record in dict.fromkeys(re.split(r"(?=\n# )", content)):
            text = "\n".join(line[1:] for line in record.split("\n") if line.startswith("+"))
            if text.strip() not in erased_messages and not holds(text):
                kept_records.append(record)
        disk.write(history, "".join(kept_records))


def _file_holds(home: Home, name: str, holds: Callable[[str], bool]) -> bool:
    """Return whether a file's name or text has the words. Links and large files are not looked into."""
    path = home.path / name
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_SEARCHED_FILE_BYTES:
            return False
        text = path.read_text(encoding="utf-8", errors="replace")
        return holds(f"{name} {text}")
    except OSError:
        # The list is only advice to the owner, so a file that cannot be read must not stop the erase.
        return False
