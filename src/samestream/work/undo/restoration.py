"""This module puts files, links and folders back as a record says that they were."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from samestream.core.text import make_encodable
from samestream.errors import RequestError
from samestream.work.undo import copies, states, store
from samestream.work.undo.store import PathChange


class UndoPlan(NamedTuple):
    """This says which of an order's changes an undo takes back."""

    changes: list[PathChange]
    is_partial: bool = False
    lost: tuple[str, ...] = ()  # These paths cannot be put back.


def plan_undo(record: Path, changes: Sequence[PathChange]) -> UndoPlan:
    """Return all the changes if there is a copy for each, and otherwise those that are safe to take back.

    What the order made then stays, since it may be all that is left of a file that was moved or packed.
    """
    missing = {change.copy for change in changes if change.copy and not (record / change.copy).exists()}
    if not missing and not (record / store.GAPS_FILE).exists():
        return UndoPlan(list(changes))
    by_path = _by_path(changes)
    new_paths = {path for path, change in by_path.items() if not change.old_mode}
    folders_with_new = {os.path.dirname(path) for path in new_paths}
    restorable = []
    lost: dict[str, None] = {}
    for path, change in by_path.items():
        if path in new_paths:
            continue
        is_taken = path in folders_with_new and not stat.S_ISDIR(change.old_mode)
        if change.copy in missing or is_taken or os.path.dirname(path) in lost or states.is_moved_from(path, missing):
            lost[path] = None
        else:
            restorable.append(change)
    return UndoPlan(restorable, is_partial=True, lost=tuple(map(make_encodable, lost)))


def require_unchanged(digests_by_path: Iterable[tuple[str, str]]) -> None:
    """Refuse an undo unless each path is still as the order left it."""
    expected = dict(digests_by_path)
    plain_folders = set()
    for path, digest in expected.items():
        folder = os.path.dirname(path)
        # What lay in a folder that the order has replaced is judged with that folder.
        if expected.get(folder, "folder") != "folder":
            continue
        # A folder that has become a link would lead the undo somewhere else.
        if copies.digest_of(path) != digest or not (folder in plain_folders or os.path.realpath(folder) == folder):
            raise RequestError("request.moved_on", path=make_encodable(path))
        plain_folders.add(folder)


def has_lost_secret(record: Path, changes: Sequence[PathChange], spellings: dict[str, bytes]) -> bool:
    """Say whether an old file held a secret that is no longer known."""
    holes = [hole for change in changes if change.copy for hole in copies.holes_of(record / change.copy)]
    return any(hole.digest not in spellings for hole in holes)


def restore(record: Path, changes: Sequence[PathChange], spellings: dict[str, bytes]) -> None:
    """Undo changes that have just been found restorable. A new folder that has since gained files stays."""
    by_path = _by_path(changes)
    with _opened_folders(by_path):
        for path, change in reversed(by_path.items()):
            _remove(path, change)
        for path, change in by_path.items():
            _make(path, change, record, spellings)
    for path, change in reversed(by_path.items()):
        if stat.S_ISDIR(change.old_mode):
            os.chmod(path, stat.S_IMODE(change.old_mode))


def require_restorable(changes: Sequence[PathChange]) -> None:
    """Refuse if a path has changed again, or if a folder stands where a file must go and has since gained something."""
    by_path = _by_path(changes)
    require_unchanged((path, change.after) for path, change in by_path.items())
    for path, change in by_path.items():
        if change.after == "folder" and change.old_mode and not stat.S_ISDIR(change.old_mode):
            for inner in Path(path).rglob("*"):
                if str(inner) not in by_path:
                    raise RequestError("request.moved_on", path=make_encodable(str(inner)))


def _by_path(changes: Sequence[PathChange]) -> dict[str, PathChange]:
    """Return the changes in an order in which a folder comes before all that is in it."""
    return {os.fsdecode(change.path): change for change in sorted(changes, key=lambda change: change.path)}


@contextmanager
def _opened_folders(by_path: dict[str, PathChange]) -> Iterator[None]:
    """Let the owner write in the folders of these paths during the block. Some programs make theirs read-only."""
    old_modes = {}
    for folder in sorted({os.path.dirname(path) for path in by_path}):
        if os.path.isdir(folder) and os.path.realpath(folder) == folder and not os.access(folder, os.W_OK | os.X_OK):
            old_modes[folder] = os.stat(folder).st_mode
            os.chmod(folder, old_modes[folder] | stat.S_IRWXU)
    try:
        yield
    finally:
        for folder, mode in reversed(old_modes.items()):
            if os.path.isdir(folder) and not os.path.islink(folder):
                os.chmod(folder, mode)


def _remove(path: str, change: PathChange) -> None:
    """Take away what the order left at a path, unless it is a folder that was there before."""
    folder = os.path.dirname(path)
    if not os.path.lexists(path) or os.path.realpath(folder) != folder:
        return
    if change.after != "folder":
        os.unlink(path)
    elif not stat.S_ISDIR(change.old_mode):
        # It has files that came later, and so it stays.
        with suppress(OSError):
            os.rmdir(path)


def _make(path: str, change: PathChange, record: Path, spellings: dict[str, bytes]) -> None:
    """Make again what was at a path. A pipe or a socket had no content, and is left to its program."""
    if stat.S_ISDIR(change.old_mode):
        os.makedirs(path, exist_ok=True)
    elif stat.S_ISLNK(change.old_mode):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        os.symlink(os.fsdecode(change.old_target), path)
    elif change.copy:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        copies.put_back(record / change.copy, path, spellings)
        os.chmod(path, stat.S_IMODE(change.old_mode))
        os.utime(path, ns=(change.old_modified_at_ns, change.old_modified_at_ns))
