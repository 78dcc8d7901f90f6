"""This module carries an erase to the places in the home that are neither the ledger nor the notes.

Throughout, `holds` tells whether a text has the words that are being erased.
"""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from samestream.home import disk
from samestream.home.disk import explain_file_errors
from samestream.home.folder import Home
from samestream.memory import files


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


def look_ahead(home: Home, holds: Callable[[str], bool]) -> None:
    """Ask `holds` of the logs, as `wipe_traces` will, and change nothing. It may keep its answers."""
    for log in (home.log, home.model_log):
        with suppress(OSError):  # There may be no such log, and `wipe_traces` reports anything else.
            holds(log.read_text(errors="replace"))


def delete_from_workspace(home: Home, names: Iterable[str]) -> None:
    for name in names:
        with explain_file_errors(home.path / name):
            (home.path / name).unlink(missing_ok=True)
        files.remove_empty_folders(home, name)  # The words may be in a folder's name.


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
