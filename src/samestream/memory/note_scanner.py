"""This module finds the notes and snapshots that may differ from their versions. It reads no file's text.

A *sweep* goes through a folder and compares the stamps of its files with the ledger, a few at a time. A small home is
swept at every look. A large one is swept once and watched from then on; where it cannot be watched, it is swept for
every search, and otherwise once a minute at most.
"""

import os
import time
from collections.abc import Iterator
from itertools import islice

from samestream.core.entries import Erase, MemoryCommit
from samestream.core.memory import note_paths
from samestream.core.text import make_encodable
from samestream.errors import FileError
from samestream.home.disk import Stamp
from samestream.home.folder import Home
from samestream.ledger import file_queries
from samestream.ledger.store import Ledger
from samestream.memory import files
from samestream.memory.clean_files import CleanFiles
from samestream.memory.folder_watcher import EVERYTHING, FolderWatcher

MAX_UNWATCHED_STEPS = 100  # A step is one file or folder. A home that has more is watched, if it can be.
MAX_STEPS_AT_EVERY_LOOK = 2000  # A home that has more, and cannot be watched, is not swept at every look.
STEPS_PER_SLICE = 2 * MAX_STEPS_AT_EVERY_LOOK + 100  # Each file is met twice: on the disk, and on the ledger.
SECONDS_BETWEEN_SWEEPS = 60


class NoteScanner:
    """This fills three queues of paths, which the caller empties. They are dicts, to keep their order."""

    def __init__(self, home: Home, ledger: Ledger, clean_files: CleanFiles) -> None:
        self._home = home
        self._ledger = ledger
        self._clean_files = clean_files
        self.recent: dict[str, None] = {}  # The watcher has reported these, so they come first.
        self.changed: dict[str, None] = {}  # A sweep has found these to be new or changed.
        self.missing: dict[str, None] = {}  # These are no longer on the disk.
        self.unreachable: dict[str, FileError] = {}  # These folders cannot be read, so their notes keep their versions.

        self._folders_to_sweep: dict[str, None] = {}
        self._sweep: Iterator[None] | None = None
        self._watcher: FolderWatcher | None = None
        self._may_watch = True
        self._top_folder_ids: list[tuple[int, int] | None] = []
        self._last_sweep_steps = 0
        self._last_sweep_time = 0.0
        # In a small home every file equalled its version when it had these stamps, and that entry was the last change.
        self._clean_state: tuple[dict[str, Stamp], int] | None = None

    @property
    def is_sweeping(self) -> bool:
        return bool(self._sweep or self._folders_to_sweep)

    @property
    def sees_every_change(self) -> bool:
        """Whether a plain look is sure to find every change, once its sweeps are done."""
        return bool(self._watcher) or self._last_sweep_steps <= MAX_STEPS_AT_EVERY_LOOK

    def look(self, thoroughly: bool) -> None:
        """Queue what has changed since the last look. A look that is made `thoroughly` misses nothing."""
        self.check_top_folders()
        if self._watcher:
            self._folders_to_sweep.update(dict.fromkeys(self.unreachable))
            self._queue_reported(self._watcher.take_changes())
            return
        is_due = time.monotonic() - self._last_sweep_time > SECONDS_BETWEEN_SWEEPS
        if thoroughly or (not self.is_sweeping and (self.sees_every_change or is_due)):
            self.sweep_everything()

    def sweep_everything(self) -> None:
        """Begin a sweep of all folders, in place of any that is under way."""
        self._sweep = None
        self._folders_to_sweep = {EVERYTHING: None}

    def start_over(self) -> None:
        """Forget all that was found, because it may no longer hold."""
        self.close()
        self._may_watch = True
        self._clean_state = None
        for queue in (self.recent, self.changed, self.missing):
            queue.clear()
        self.sweep_everything()

    def check_top_folders(self) -> None:
        """Start over if `silt/` or `snapshots/` is no longer the same folder, as when a disk is unplugged."""
        ids = [files.folder_id(self._home, folder) for folder in files.TOP_FOLDERS]
        if ids != self._top_folder_ids:
            self._top_folder_ids = ids
            self.start_over()

    def sweep_a_slice(self) -> None:
        """Go on with the sweeps for some milliseconds."""
        steps_left = STEPS_PER_SLICE
        while steps_left and self.is_sweeping:
            if not self._sweep:
                folder = next(iter(self._folders_to_sweep))
                del self._folders_to_sweep[folder]
                self._sweep = self._sweep_folder(folder)
            sweep = self._sweep
            self._sweep = None
            try:
                steps_left -= len(list(islice(sweep, steps_left)))
            except BaseException:
                self.sweep_everything()  # The sweep cannot go on, and what it had not reached must not be missed.
                raise
            if not steps_left:
                self._sweep = sweep

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()
        self._watcher = None

    def _queue_reported(self, changes: dict[str, bool]) -> None:
        if EVERYTHING in changes:
            # Events were lost, and among them may be a folder's move, so the watches are made anew too.
            self.close()
            self._may_watch = True
            self.sweep_everything()
        for path, is_there in changes.items():
            if path.endswith("/"):
                self._folders_to_sweep[path] = None
            elif note_paths.is_note(path) or note_paths.is_snapshot(path):
                queue = self.recent if is_there else self.missing
                queue[path] = None

    def _sweep_folder(self, folder: str) -> Iterator[None]:
        """Sweep one folder or `EVERYTHING`, and yield after each step."""
        folders = [folder] if folder else list(files.TOP_FOLDERS)
        stamps: dict[str, Stamp] = {}
        unreachable: dict[str, FileError] = {}
        step_count = 0
        for each_folder in folders:
            for _ in files.walk(self._home, each_folder, stamps, unreachable, self._watch):
                step_count += 1
                if step_count > MAX_UNWATCHED_STEPS and self._start_watching():
                    self.sweep_everything()  # The folders that have been read so far have no watch.
                    return
                yield
        if folder in (EVERYTHING, file_queries.SILT):
            unreachable |= self._unplugged_silt(stamps)
        others = {other: error for other, error in self.unreachable.items() if not other.startswith(folder)}
        self.unreachable = others | unreachable

        if folder:
            yield from self._compare_with_ledger(folders, stamps, set())
            return
        self._last_sweep_steps = step_count
        self._last_sweep_time = time.monotonic()
        yield from self._compare_everything(stamps)

    def _compare_everything(self, stamps: dict[str, Stamp]) -> Iterator[None]:
        """Compare the stamps of all files with the ledger, unless both are as they last were. Mostly they are."""
        last_change_seq = self._ledger.latest_seq([MemoryCommit, Erase])
        if self._clean_state == (stamps, last_change_seq):
            return
        stamps_to_keep = dict(stamps) if len(stamps) <= MAX_STEPS_AT_EVERY_LOOK else None
        matched: set[int] = set()
        yield from self._compare_with_ledger(list(files.TOP_FOLDERS), stamps, matched)

        self._clean_state = None
        if self.unreachable:
            return
        self._clean_files.keep_only(matched)
        if stamps_to_keep is not None and not (self.changed or self.missing):
            self._clean_state = (stamps_to_keep, last_change_seq)

    def _compare_with_ledger(self, folders: list[str], stamps: dict[str, Stamp], matched: set[int]) -> Iterator[None]:
        """Queue the files that are new, changed or missing. This empties `stamps`, and fills `matched`."""
        unreachable_folders = tuple(self.unreachable)
        # The ledger can hold nothing under a name that is not valid UTF-8.
        for folder in [folder for folder in folders if make_encodable(folder) == folder]:
            for page in file_queries.pages_under(self._ledger, folder):
                for path, version_seq in page.items():
                    stamp = stamps.pop(path, None)
                    fingerprint = self._clean_files.fingerprint(path, stamp, version_seq) if stamp else 0
                    if not stamp:
                        if not path.startswith(unreachable_folders):
                            self.missing[path] = None
                    elif fingerprint in self._clean_files:
                        matched.add(fingerprint)
                    else:
                        self.changed[path] = None
                    yield
        self.changed.update(dict.fromkeys(sorted(stamps)))

    def _unplugged_silt(self, stamps: dict[str, Stamp]) -> dict[str, FileError]:
        """Return the problem if `silt/` is the bare folder that an unmounted disk leaves. Else note its device."""
        silt_id = files.folder_id(self._home, file_queries.SILT)
        if not silt_id:
            return {}
        device, _ = silt_id
        has_other_device = self._clean_files.silt_device not in (None, device)
        is_bare = has_other_device and not any(path.startswith(file_queries.SILT) for path in stamps)
        if is_bare and file_queries.newest_notes(self._ledger, limit=1):
            return {file_queries.SILT: FileError("file.unplugged", path=os.path.realpath(self._home.silt))}
        self._clean_files.silt_device = device
        return {}

    def _start_watching(self) -> bool:
        """Try once to get a watcher, and return whether there is a new one."""
        if not self._may_watch:
            return False
        self._may_watch = False
        self._watcher = FolderWatcher.open_for([self._home.path / folder for folder in files.TOP_FOLDERS])
        return bool(self._watcher)

    def _watch(self, place: str, folder: str) -> None:
        """Watch a folder that is about to be read. At the system's limit give up, and leave its watches to others."""
        if not self._watcher:
            return
        self._watcher.watch(place, folder)
        if self._watcher.is_full:
            self.close()
            self._folders_to_sweep[EVERYTHING] = None  # The events that were not read yet are lost.
