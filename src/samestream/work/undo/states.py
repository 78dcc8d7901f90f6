"""This module lists a folder with the facts that show later whether anything in it has changed."""

import os
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

MAX_WATCHED_PATHS = 500_000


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


def inodes_of(paths: Iterable[str]) -> set[tuple[int, int]]:
    return {(status.st_dev, status.st_ino) for status in map(os.stat, filter(os.path.exists, paths))}


def read_states(
    top: str, closed_inodes: Collection[tuple[int, int]], before: dict[str, PathState] | None = None
) -> dict[str, PathState]:
    """Return the states by path. Once there are too many, it goes on only with the paths in `before`.

    A folder that has been locked since `before` is opened to its owner again, or its changes could not be seen.
    """
    states: dict[str, PathState] = {}
    waiting = [top]
    while waiting:
        path = waiting.pop()
        if are_too_many(states) and path not in (before or ()):
            continue
        # It is not there, or it cannot be listed.
        with suppress(OSError):
            status = os.lstat(path)
            if (status.st_dev, status.st_ino) in closed_inodes:
                continue
            states[path] = state_of(path, status)
            if states[path].is_locked and before is not None and not (path in before and before[path].is_locked):
                os.chmod(path, status.st_mode | stat.S_IRUSR | stat.S_IXUSR)
                states[path] = state_of(path, os.lstat(path))
            if stat.S_ISDIR(status.st_mode):
                waiting += [f"{path}/{name}" for name in os.listdir(path)]
    return states


def are_too_many(states: dict[str, PathState]) -> bool:
    return len(states) > MAX_WATCHED_PATHS


def is_moved_from(path: str, copy_names: Collection[str]) -> bool:
    """Say whether the file at a path is one of those that these copies are named after, under a new name."""
    if not os.path.isfile(path):
        return False
    state = state_of(path, os.lstat(path))
    # A move changes only the time in the middle of the name.
    start = f"{state.device}-{state.inode}-"
    end = f"-{state.modified_at_ns}-{state.size}"
    return any(name.startswith(start) and name.endswith(end) for name in copy_names)


def state_of(path: str, status: os.stat_result) -> PathState:
    if stat.S_ISLNK(status.st_mode):
        return PathState(status.st_mode, target=os.readlink(path))
    if stat.S_ISDIR(status.st_mode) and not os.access(path, os.R_OK | os.X_OK):
        return PathState(status.st_mode, changed_at_ns=status.st_ctime_ns, is_locked=True)
    if not stat.S_ISREG(status.st_mode):
        return PathState(status.st_mode)
    return PathState(
        status.st_mode, status.st_size, status.st_ctime_ns, status.st_mtime_ns, status.st_ino, status.st_dev
    )
