"""This module remembers folders as they are before an order runs, and says what has no copy.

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

from samestream.home import disk
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.work.undo import copies, pending, recording, store
from samestream.work.undo.pending import Listing, Pending
from samestream.work.undo.recording import RecordedChanges
from samestream.work.undo.states import PathState, are_too_many, inodes_of, read_states

# The smallest files are copied first, up to this much, and never so much that the disk is left with less than half
# its free room.
MAX_COPIED_BYTES = 2_000_000_000
# With more paths than this that have no copy, all of a guarded folder is read-only.
MAX_READ_ONLY_PATHS = 50
# A disk whose times are all multiples of this keeps them coarsely.
COARSE_TIME_NS = 10_000_000


class Snapshot:
    """This watches some folders or files, which need not be there yet. What lies in `closed` is passed over.

    In the tops that are `guarded`, the order may change only what can be put back. `read_only` names the rest.
    """

    def __init__(
        self,
        home: Home,
        secrets: Secrets,
        order_seq: int,
        tops: Sequence[Path],
        closed: Sequence[Path] = (),
        guarded: Sequence[Path] = (),
    ) -> None:
        self._home = home
        self._redact = secrets.redact
        self._spellings = copies.spellings_of(secrets.known_values)
        self._tops = tops
        self.read_only: list[Path] = []
        with store.LOCK:
            # An order that was cut off still needs the copies that are about to be replaced.
            recording.record_pending(home, self._redact)
            watched = Pending(order_seq, [], list(map(os.fsencode, closed)), inodes_of(map(str, closed)))
            for top in tops:
                self._add(watched, top, is_guarded=top in guarded)
            try:
                pending.save(home, watched)
            except OSError:
                # Without the listing nothing could be put back.
                self.read_only = list(guarded)

    def record_changes(self) -> RecordedChanges:
        """Compare the folders with the snapshot, and keep what an undo needs."""
        could_change = any(top not in self.read_only for top in self._tops)
        return recording.record_pending(self._home, self._redact) or RecordedChanges(is_lasting=could_change)

    def _add(self, watched: Pending, top: Path, *, is_guarded: bool) -> None:
        """Copy a top, and add its listing unless it is too large or all of it is to be read-only."""
        states = read_states(str(top), watched.closed_inodes)
        if are_too_many(states):
            if is_guarded:
                self.read_only.append(top)
            else:
                watched.has_unwatched = True
            return

        copied: set[str] = set()
        # Without copies the order still runs. Its changes are then refused, or count as lasting.
        with suppress(OSError):
            self._bring_copies_up_to_date(top, states)
            copied = set(os.listdir(self._copies_of(top)))
        _wait_for_coarse_clock(states.values())
        listing = Listing(os.fsencode(top), self._copies_of(top).name, pending.packed(states))
        unnamed = listing.leave_unnamed(lambda text: self._redact(text) != text)
        if is_guarded:
            unsaved = [path for path, state in states.items() if _lacks_copy(state, copied)] + unnamed
            # A link cannot be made read-only, but its folder can.
            paths = {Path(path).parent if states[path].target else Path(path) for path in unsaved}
            self.read_only += [top] if top in paths or len(paths) > MAX_READ_ONLY_PATHS else sorted(paths)
        watched.listings.append(listing)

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
            # It is unreadable, or another program has just removed it.
            with suppress(OSError):
                copies.make_copy(path, folder / state.copy_name, self._spellings)


def _lacks_copy(state: PathState, copied: set[str]) -> bool:
    return state.is_locked or (stat.S_ISREG(state.mode) and state.copy_name not in copied)


def _wait_for_coarse_clock(states: Iterable[PathState]) -> None:
    """On a disk with coarse times, wait until the next change to the newest file is sure to give it another stamp."""
    newest_ns = max((state.changed_at_ns for state in states), default=0)
    age_ns = time.time_ns() - newest_ns
    if newest_ns % COARSE_TIME_NS == 0 and 0 <= age_ns < disk.TIME_RESOLUTION_NS:
        time.sleep((disk.TIME_RESOLUTION_NS - age_ns) / 1e9)


def _short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
