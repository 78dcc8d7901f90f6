"""This module remembers folders as they are before an order runs, and then records what the order has changed.

Nobody knows beforehand which files will change, so each has a copy. A copy is named after its file's stamp and is kept
for the next order. Where little changes, an order thus costs two listings of the folder, and reads no other file.
"""

import hashlib
import os
import shutil
import stat
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from samestream.core.text import make_encodable
from samestream.home import disk
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.work.undo import copies, store
from samestream.work.undo.store import PathChange

MAX_WATCHED_PATHS = 500_000
# The smallest files are copied first, up to this much, and never so much that the disk is left with less than half
# its free room.
MAX_COPIED_BYTES = 2_000_000_000
MAX_NAMED_PATHS = 20
# A disk whose times are all multiples of this keeps them coarsely.
COARSE_TIME_NS = 10_000_000


class PathState(NamedTuple):
    """This holds the facts that show whether a path has changed, without reading it. A folder has only its mode."""

    mode: int
    size: int = 0
    changed_at_ns: int = 0
    modified_at_ns: int = 0
    inode: int = 0
    device: int = 0
    target: str = ""
    is_locked: bool = False  # It is a folder that cannot be looked into, so what it holds is not known.

    @property
    def copy_name(self) -> str:
        return f"{self.device}-{self.inode}-{self.changed_at_ns}-{self.modified_at_ns}-{self.size}"


class RecordedChanges(NamedTuple):
    """This says what an order has changed. An undo is all or nothing, so changes that are lasting have no record."""

    paths: tuple[str, ...] = ()  # These are the first few. That of a folder ends in a slash, and stands for all in it.
    path_count: int = 0
    record: str = ""
    is_lasting: bool = False


class Snapshot:
    """This watches some folders or files, which need not be there yet. What lies in `closed` is passed over."""

    def __init__(self, home: Home, secrets: Secrets, tops: Sequence[Path], closed: Sequence[Path] = ()) -> None:
        self._home = home
        self._redact = secrets.redact
        self._spellings = copies.spellings_of(secrets.known_values)
        self._tops = tops
        # They are known by their inodes, since a command can rename a folder above one.
        self._closed = {(status.st_dev, status.st_ino) for status in map(os.stat, filter(os.path.exists, closed))}
        self._before = {top: self._read_states(top) for top in tops}
        for top, states in self._before.items():
            # Without copies the order still runs, and its changes count as lasting.
            with suppress(OSError):
                self._bring_copies_up_to_date(top, states)
            _wait_for_coarse_clock(states.values())

    def record_changes(self, order_seq: int) -> RecordedChanges:
        """Compare the folders with the snapshot, and keep what an undo needs."""
        after = {top: self._read_states(top, self._before[top]) for top in self._tops}
        changed = {
            path: top
            for top, before in self._before.items()
            for path in before.keys() | after[top].keys()
            if before.get(path) != after[top].get(path)
        }
        is_too_large = any(len(states) > MAX_WATCHED_PATHS for states in (*self._before.values(), *after.values()))
        record = ""
        # A full disk, or an erase that came meanwhile, leaves no record.
        with suppress(OSError):
            if changed and not is_too_large:
                record = self._write_record(order_seq, changed)
            store.discard_old(self._home)
        for top, states in after.items():
            self._discard_stale_copies(top, states)
        if is_too_large:
            return RecordedChanges(is_lasting=True)
        names = self._name_changes(changed, after)
        return RecordedChanges(tuple(names[:MAX_NAMED_PATHS]), len(names), record, bool(changed) and not record)

    def _copies_of(self, top: Path) -> Path:
        """Return the folder of a top's copies. A new secret gives a new one, since the old copies may hold it."""
        return store.current_copies(self._home) / f"{_short_digest(os.fsencode(top))}-{self._secrets_digest}"

    @property
    def _secrets_digest(self) -> str:
        return _short_digest(" ".join(sorted(self._spellings)).encode())

    def _bring_copies_up_to_date(self, top: Path, states: dict[str, PathState]) -> None:
        folder = self._copies_of(top)
        for other in folder.parent.glob("*"):
            if not other.name.endswith(self._secrets_digest):
                shutil.rmtree(other)
        folder.mkdir(parents=True, exist_ok=True)
        folder.touch()
        if len(states) > MAX_WATCHED_PATHS:
            return
        existing = set(os.listdir(folder))
        room = shutil.disk_usage(folder).free // 2
        total_bytes = 0
        for path, state in sorted(states.items(), key=lambda item: item[1].size):
            total_bytes += state.size
            if not stat.S_ISREG(state.mode) or state.copy_name in existing:
                continue
            room -= state.size
            if total_bytes > MAX_COPIED_BYTES or room < 0:
                break
            # It is unreadable, or another program has just removed it. A change to it then counts as lasting.
            with suppress(OSError):
                copies.make_copy(path, folder / state.copy_name, self._spellings)

    def _discard_stale_copies(self, top: Path, states: dict[str, PathState]) -> None:
        """Delete the copies of what is no longer there. Those of a single file are not worth keeping."""
        folder = self._copies_of(top)
        needed = {state.copy_name for state in states.values()} if top.is_dir() else set()
        # An erase may have deleted them all.
        with suppress(FileNotFoundError):
            for name in os.listdir(folder):
                if name.removesuffix(copies.HOLES_SUFFIX) not in needed:
                    (folder / name).unlink()
            if not needed:
                folder.rmdir()

    def _write_record(self, order_seq: int, changed: dict[str, Path]) -> str:
        """Move the old contents to a new record, and return its name. Return "" if any cannot be kept."""
        changes = []
        old_copies = {}
        size = 0
        for path, top in sorted(changed.items()):
            old = self._before[top].get(path, PathState(mode=0))
            copy_name = old.copy_name if stat.S_ISREG(old.mode) else ""
            if copy_name:
                old_copies[copy_name] = self._copies_of(top)
            if old.is_locked or self._redact(path + old.target) != path + old.target:
                return ""
            after = copies.digest_of(path)
            changes.append(
                PathChange(os.fsencode(path), after, old.mode, os.fsencode(old.target), old.modified_at_ns, copy_name)
            )
            size += old.size + len(path)
        if not all((folder / name).exists() for name, folder in old_copies.items()):
            return ""

        record = store.record_folder(self._home, store.name_record(order_seq, size))
        record.mkdir(parents=True)
        for name, folder in old_copies.items():
            (folder / name).rename(record / name)
            if copies.holes_file_of(folder / name).exists():
                copies.holes_file_of(folder / name).rename(copies.holes_file_of(record / name))
        store.write_changes(record, changes)
        return record.name

    def _name_changes(self, changed: dict[str, Path], after: dict[Path, dict[str, PathState]]) -> list[str]:
        """Return the changes as the owner is told of them. A folder that came or went stands for all that is in it."""
        whole_folders = set()
        names = []
        for path, top in sorted(changed.items()):
            states = [side.get(path) for side in (self._before[top], after[top])]
            is_folder = [state is not None and stat.S_ISDIR(state.mode) for state in states]
            if any(is_folder) and not all(is_folder):
                whole_folders.add(path)
            if os.path.dirname(path) not in whole_folders:
                names.append(self._redact(make_encodable(f"{path}/" if any(is_folder) else path)))
        return names

    def _read_states(self, top: Path, before: dict[str, PathState] | None = None) -> dict[str, PathState]:
        """Return the states by path. It stops soon after there are more than can be watched.

        A folder that has been locked since `before` is opened to its owner again, or its changes could not be seen.
        """
        states: dict[str, PathState] = {}
        waiting = [str(top)]
        while waiting and len(states) <= MAX_WATCHED_PATHS:
            path = waiting.pop()
            # It is not there, or it cannot be listed.
            with suppress(OSError):
                status = os.lstat(path)
                if (status.st_dev, status.st_ino) in self._closed:
                    continue
                states[path] = _state_of(path, status)
                if states[path].is_locked and before is not None and not (path in before and before[path].is_locked):
                    os.chmod(path, status.st_mode | stat.S_IRUSR | stat.S_IXUSR)
                    states[path] = _state_of(path, os.lstat(path))
                if stat.S_ISDIR(status.st_mode):
                    waiting += [f"{path}/{name}" for name in os.listdir(path)]
        return states


def _state_of(path: str, status: os.stat_result) -> PathState:
    if stat.S_ISLNK(status.st_mode):
        return PathState(status.st_mode, target=os.readlink(path))
    if stat.S_ISDIR(status.st_mode) and not os.access(path, os.R_OK | os.X_OK):
        return PathState(status.st_mode, changed_at_ns=status.st_ctime_ns, is_locked=True)
    if not stat.S_ISREG(status.st_mode):
        return PathState(status.st_mode)
    return PathState(
        status.st_mode, status.st_size, status.st_ctime_ns, status.st_mtime_ns, status.st_ino, status.st_dev
    )


def _wait_for_coarse_clock(states: Iterable[PathState]) -> None:
    """On a disk with coarse times, wait until the next change to the newest file is sure to give it another stamp."""
    newest_ns = max((state.changed_at_ns for state in states), default=0)
    age_ns = time.time_ns() - newest_ns
    if newest_ns % COARSE_TIME_NS == 0 and 0 <= age_ns < disk.TIME_RESOLUTION_NS:
        time.sleep((disk.TIME_RESOLUTION_NS - age_ns) / 1e9)


def _short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
