"""This module learns from Linux which files have changed, so that a large vault need not be gone through.

The kernel queues an event before the call that changed the file returns. Reading that queue therefore finds every edit
that was saved before now, with no thread and no wait, and nothing runs between two readings. Other systems report
changes late, and a disk that other machines write to does not report theirs. There nothing is watched.
"""

import errno
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Self

from samestream.core.memory import note_paths

LOCAL_FILE_SYSTEMS = {
    *("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay", "ecryptfs"),
    *("vfat", "exfat", "ntfs3", "fuseblk"),
}
EVERYTHING = ""  # This stands for all folders.


class FolderWatcher:
    """This watches the folders that it is given, each without its subfolders."""

    def __init__(self) -> None:
        import inotify_simple  # Only a large vault needs it.

        self._flags = inotify_simple.flags
        self._queue = inotify_simple.INotify()
        self._folder_by_watch: dict[int, str] = {}
        self.is_full = False  # The system allows no more watches, so some folder has none.

    @classmethod
    def open_for(cls, top_folders: Collection[Path]) -> Self | None:
        """Return a watcher, or None if changes below these folders would not be reported reliably."""
        try:
            return cls() if all(map(_is_on_local_disks, top_folders)) else None
        except (ImportError, OSError):
            # Only Linux has the library, and it may allow no more watchers. The caller then reads the folders.
            return None

    def close(self) -> None:
        self._queue.close()

    def watch(self, place: str, folder: str) -> None:
        """Watch the folder that is at `place` on the disk. Call this before reading it, so that no change is missed."""
        flags = self._flags
        changes = flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB | flags.CREATE | flags.DELETE
        try:
            watch = self._queue.add_watch(place, changes | flags.MOVED_FROM | flags.MOVED_TO | flags.EXCL_UNLINK)
        except OSError as error:
            # A folder that is gone or may not be read fails again when the caller reads it.
            if error.errno in (errno.ENOSPC, errno.ENOMEM):
                self.is_full = True
            return
        self._folder_by_watch[watch] = folder

    def take_changes(self) -> dict[str, bool]:
        """Return the paths that have changed since the last call, each with whether it is still there.

        A folder ends in a slash, and anything below it may have changed.
        """
        flags = self._flags
        changes = {}
        for event in self._queue.read(timeout=0):
            folder = self._folder_by_watch.get(event.wd)
            if event.mask & flags.Q_OVERFLOW:
                changes[EVERYTHING] = True
            elif folder is None or note_paths.is_ignored(event.name):
                continue
            elif event.mask & flags.IGNORED:  # The folder was deleted, or its disk unmounted.
                changes[self._folder_by_watch.pop(event.wd)] = False
            elif event.name:
                path = folder + event.name + ("/" if event.mask & flags.ISDIR else "")
                changes[path] = not event.mask & (flags.DELETE | flags.MOVED_FROM)
                if event.mask & flags.ISDIR and event.mask & flags.MOVED_FROM:
                    self._stop_watching(path)
        return changes

    def _stop_watching(self, moved_folder: str) -> None:
        """Drop the watches of a folder and its subfolders, which would go on to report under their old names."""
        for watch, folder in list(self._folder_by_watch.items()):
            if folder.startswith(moved_folder):
                del self._folder_by_watch[watch]
                with suppress(OSError):  # The folder has been deleted since, and its watch with it.
                    self._queue.rm_watch(watch)


def _is_on_local_disks(folder: Path) -> bool:
    """Return whether the folder, and whatever is mounted below it, can be changed only through this machine."""
    import psutil  # Only a large vault needs it.

    real_folder = Path(os.path.realpath(folder))
    kind_by_mount = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    own_mount = next((place for place in (real_folder, *real_folder.parents) if place in kind_by_mount), None)
    mounts = [mount for mount in kind_by_mount if mount == own_mount or mount.is_relative_to(real_folder)]
    return own_mount is not None and all(kind_by_mount[mount] in LOCAL_FILE_SYSTEMS for mount in mounts)
