"""Words that lie in the home outside the ledger and the notes."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from samestream.core.memory import notes
from samestream.core.text import encodable
from samestream.home import disk
from samestream.home.disk import explained
from samestream.home.folder import Home

LARGEST = 5_000_000  # bytes of a file that is looked into
MOST = 5000  # files


def wipe(home: Home, holds: Callable[[str], bool], typed: Iterable[str], deleted: Iterable[str]) -> None:
    """From the chat's input history and the logs; and the folders that deleted notes leave empty."""
    exact = {text.strip() for text in typed}
    if home.history.exists():
        with explained(home.history):
            whole = home.history.read_bytes().decode(errors="replace")
            records = {
                record: "\n".join(line[1:] for line in record.split("\n") if line[:1] == "+")
                for record in re.split(r"(?=\n# )", whole)
            }
            kept = [record for record, text in records.items() if text.strip() not in exact and not holds(text)]
            disk.write(home.history, "".join(kept))
    for log in (home.log, home.model_log):
        with explained(log):
            if log.exists() and holds(log.read_text(errors="replace")):
                os.truncate(log, 0)
    for path in deleted:
        for parent in (home.path / path).parents[: max(path.count("/") - 1, 0)]:
            with suppress(OSError):
                if parent != home.silt / "private":
                    parent.rmdir()


def holding(home: Home, holds: Callable[[str], bool]) -> list[str]:
    """The owner's own files that hold the words, and copies of the ledger, which may. They are not ours to change."""
    found, looked = [f"{path.name}/" for path in sorted(home.path.glob("damaged-*"))], 0
    found += ["`samestream move release`"] * home.former.exists()
    for top in ("workspace", "skills", "silt", "snapshots"):
        for place, folders, names in os.walk(home.path / top):
            found += [os.path.relpath(f"{place}/.git", home.path) + "/"] * (".git" in folders)
            folders[:] = [name for name in folders if name != ".git"]
            for name in (os.path.relpath(os.path.join(place, each), home.path) for each in names):
                path = home.path / name
                if not (notes.is_note(name) or notes.is_snapshot(name)) and (looked := looked + 1) <= MOST:
                    with suppress(OSError):
                        readable = not path.is_symlink() and path.is_file() and path.stat().st_size <= LARGEST
                        found += [name] * (readable and holds(f"{name} {path.read_text('utf-8', 'replace')}"))
    return list(map(encodable, found))
