"""This module finds out what a command did to the files that it could reach, and puts them back for an undo."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from samestream.core.entries import Changed, File
from samestream.core.media import attachments
from samestream.errors import RequestError

# These bound what is watched, and what is held in memory while the command runs.
MAX_WATCHED_FILES = 50_000
MAX_HELD_BYTES = 50_000_000
# These bound what goes on the ledger. A command that changes more cannot be undone.
MAX_CHANGED_FILES = 200
MAX_STORED_BYTES = 5_000_000

DIGEST_CHARS = 32


class FileStamp(NamedTuple):
    """This holds the facts about a file that show whether it has changed, without reading it."""

    size: int
    mode: int
    changed_at_ns: int
    inode: int


class FileChange(NamedTuple):
    """This holds the record of one changed file, and its old content. A file that is new has none."""

    record: Changed
    old_copy: File | None


class FolderChanges(NamedTuple):
    """This holds the files that a command changed.

    An undo is all or nothing, so a change that is lasting lists none.
    """

    files: list[FileChange]
    is_lasting: bool


class FolderSnapshot:
    """This remembers some folders as they were before a command ran.

    Nobody knows beforehand which files will change, so it holds as many in memory as fit, the smallest first.
    """

    def __init__(self, folders: Sequence[Path], hidden: Sequence[Path] = ()) -> None:
        self._folders = folders
        self._hidden = set(hidden)
        self._stamps_before = self._read_stamps()
        self._old_contents = _read_smallest_files(self._stamps_before)

    def find_changes(self, redact: Callable[[str], str]) -> FolderChanges:
        """Compare the folders with the snapshot. `redact` removes secrets from a text, as none may reach the ledger."""
        before = self._stamps_before
        after = self._read_stamps()
        paths = sorted(path for path in before | after if before.get(path) != after.get(path))
        lasting = FolderChanges([], is_lasting=True)
        if len(paths) > MAX_CHANGED_FILES or max(len(before), len(after)) > MAX_WATCHED_FILES:
            return lasting
        changes = []
        for path in paths:
            change = self._record_change(path, redact)
            if change is None:
                return lasting
            changes.append(change)
        stored_bytes = sum(len(self._old_contents.get(path, b"")) for path in paths)
        if stored_bytes > MAX_STORED_BYTES:
            return lasting
        return FolderChanges(changes, is_lasting=False)

    def _record_change(self, path: str, redact: Callable[[str], str]) -> FileChange | None:
        """Return what an undo needs for one file, or None if its path or old content cannot be stored exactly."""
        if not path.isprintable() or redact(path) != path:
            return None
        old_stamp = self._stamps_before.get(path)
        if old_stamp is None:
            return FileChange(Changed(path, after=digest(path)), old_copy=None)
        old_content = self._old_contents.get(path)
        if old_content is None:
            return None
        old_copy = attachments.file_to_keep(os.path.basename(path), old_content, "", redact)
        # The copy of a file that holds a secret is redacted, and so would not restore it.
        if not old_copy or attachments.bytes_of(old_copy) != old_content:
            return None
        return FileChange(Changed(path, after=digest(path), mode=old_stamp.mode), old_copy)

    def _read_stamps(self) -> dict[str, FileStamp]:
        """Return the stamps by path. It stops at one more than can be watched, which shows that there are too many."""
        stamps = {}
        for folder in self._folders:
            for path in self._walk(folder):
                # Another program may have just removed it.
                with suppress(OSError):
                    status = os.lstat(path)
                    stamps[path] = FileStamp(status.st_size, status.st_mode, status.st_ctime_ns, status.st_ino)
                if len(stamps) > MAX_WATCHED_FILES:
                    return stamps
        return stamps

    def _walk(self, top: Path) -> Iterator[str]:
        """Yield the path of each file that is not hidden. A link to a folder counts as a file, and is not followed."""
        for parent, folder_names, file_names in os.walk(top):
            # Changing the list in place keeps `os.walk` out of the hidden folders.
            folder_names[:] = [name for name in folder_names if Path(parent, name) not in self._hidden]
            link_names = [name for name in folder_names if os.path.islink(os.path.join(parent, name))]
            for name in file_names + link_names:
                if Path(parent, name) not in self._hidden:
                    yield os.path.join(parent, name)


def digest(path: str) -> str:
    """Return a digest of a file's content. It is "" if nothing is there, and "other" for all but a readable file."""
    if os.path.isfile(path) and not os.path.islink(path):
        # A file that cannot be read is treated below like a link or a folder.
        with suppress(OSError), open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_CHARS]
    return "other" if os.path.lexists(path) else ""


def require_unchanged(records: Sequence[Changed]) -> None:
    """Refuse an undo unless each file is still as the command left it."""
    for record in records:
        folder = Path(record.path).parent
        # A folder that has become a link would lead the undo somewhere else.
        if digest(record.path) != record.after or os.path.realpath(folder) != str(folder):
            raise RequestError("request.moved_on", path=record.path)


def restore(change: FileChange) -> None:
    """Put back a file's old content and mode, or delete the file if it was new."""
    path = Path(change.record.path)
    path.unlink(missing_ok=True)
    if change.old_copy:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(attachments.bytes_of(change.old_copy))
        path.chmod(stat.S_IMODE(change.record.mode))


def _read_smallest_files(stamps: dict[str, FileStamp]) -> dict[str, bytes]:
    """Return the contents of as many of the regular files as can be held, by path."""
    contents = {}
    total_bytes = 0
    for path in sorted(stamps, key=lambda path: stamps[path].size):
        if not stat.S_ISREG(stamps[path].mode):
            continue
        total_bytes += stamps[path].size
        if total_bytes > MAX_HELD_BYTES:
            break
        # It is unreadable, or another program has just removed it. A change to it then counts as lasting.
        with suppress(OSError):
            contents[path] = Path(path).read_bytes()
    return contents
