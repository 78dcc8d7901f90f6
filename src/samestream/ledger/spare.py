"""This module keeps the spare copy: a second copy of the ledger in the home, in plain files and not in a database.

The ledger only grows, so the spare copy is brought up to date by adding to it, and it holds every earlier state too.
"""

import fcntl
import os
import shutil
import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count, pairwise
from pathlib import Path

from sqlalchemy import func, select

from samestream.core.entries import Entry, Erase, Header
from samestream.core.ledger import chain
from samestream.errors import SamestreamError
from samestream.home.disk import LOW_DISK_BYTES, explain_file_errors, write
from samestream.home.folder import Home
from samestream.i18n import Phrase
from samestream.ledger import spare_segments
from samestream.ledger.schema import bodies, entries
from samestream.ledger.spare_segments import HEADER_BYTES, MAX_SEGMENT_BYTES, SpareEntry
from samestream.ledger.store import Ledger

# The spare copy leaves this much of the disk to the ledger.
RESERVED_DISK_BYTES = 2 * LOW_DISK_BYTES
UPGRADE_RESERVED_DISK_BYTES = 20_000_000  # An upgrade cannot wait for room, so its copy leaves only this much.
# One step of an erase rewrites this many segments, or waits this long for the lock.
SEGMENTS_PER_STEP = 2
LOCK_POLL_SECONDS = 0.001
LOCK_POLLS_PER_STEP = 20


class Spare:
    """This is a home's spare copy. Threads and processes may each use one at the same time, with their own ledger."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = home.spare
        self._followed_file = home.spare / "erased"  # It has the seq and the hash of the last erase that was followed.
        self._upgrade_file = home.spare / "upgrade"  # It has the revision and the seq from before the last migration.

    def head(self) -> Header:
        """Return the last sound entry, or `BEFORE_FIRST` if there is none."""
        with explain_file_errors(self._folder):
            for start in reversed(spare_segments.list_starts(self._folder)):
                last = spare_segments.read_last(self._folder, start)
                if last:
                    return last.header
        return chain.BEFORE_FIRST

    def entries(self) -> Iterator[SpareEntry]:
        """Yield the sound entries in order. Where a segment is damaged, some are missing."""
        with explain_file_errors(self._folder):
            for start in spare_segments.list_starts(self._folder):
                yield from spare_segments.read(self._folder, start).entries

    def is_continued_by(self, ledger: Ledger) -> bool:
        """Return whether the ledger has all that the spare copy has."""
        return _has_entry(ledger, self.head())

    def copy_all(self, ledger: Ledger, reserved_bytes: int = RESERVED_DISK_BYTES) -> None:
        while self.copy_more(ledger, reserved_bytes):
            pass

    def copy_for_upgrade(self, ledger: Ledger) -> None:
        """Copy the ledger as an earlier release left it, and record that state. Begin only if all of it will fit."""
        needed_bytes = _bytes_after(ledger, self.head().seq) + UPGRADE_RESERVED_DISK_BYTES
        free_bytes = self._free_bytes()
        if free_bytes < needed_bytes:
            raise SamestreamError(
                "spare.no_room_to_upgrade", path=self._folder, needed=needed_bytes / 1e6, free=free_bytes / 1e6
            )
        self.copy_all(ledger, reserved_bytes=0)
        with self._locked():
            write(self._upgrade_file, f"{ledger.database.read_revision()} {ledger.head.seq}\n")

    def copy_more(self, ledger: Ledger, reserved_bytes: int = RESERVED_DISK_BYTES) -> bool:
        """Copy at most one segment's worth of new entries, and return whether there were any."""
        with self._locked():
            ledger.catch_up()
            head = self._head_within(ledger)
            if head.seq == ledger.head.seq:
                return False
            self.require_room(reserved_bytes)

            starts = spare_segments.list_starts(self._folder)
            while starts and starts[-1] > head.seq:  # Nothing in these segments can be read.
                spare_segments.path_of(self._folder, starts.pop()).unlink()
            if not starts:
                self._record_followed(ledger.latest(Erase))  # What is copied from now on is erased already.

            start = starts[-1] if starts else 1
            end = segment_end(ledger, start)
            if end <= head.seq:  # The last segment is full.
                start = head.seq + 1
                end = segment_end(ledger, start)
            self._copy_segment(ledger, start, end)
            return True

    def copy_key(self) -> None:
        """Keep the persona's key as it now is, since a ledger cannot go on without it."""
        with self._locked():
            key_text = self._home.persona_key.read_text(encoding="utf-8-sig")
            if _read_record(self._home.spare_key) != key_text.split():
                write(self._home.spare_key, key_text)

    def follow_erases(self, ledger: Ledger) -> None:
        for _ in self.erase_steps(ledger):
            pass

    def erase_steps(self, ledger: Ledger) -> Iterator[None]:
        """Take out the bodies that the ledger has erased since this was last done, and yield between short steps."""
        # A link to a disk that is not mounted raises below, since the bodies are still on that disk.
        while os.path.lexists(self._folder) and (erases := self._unfollowed_erases(ledger)):
            yield from self._wait_for_writers()
            with self._locked():
                spare_segments.remove_drafts(self._folder)
                self._head_within(ledger)
                seqs_by_start = _group_by_segment(erases, spare_segments.list_starts(self._folder))
            for number, (start, seqs) in enumerate(seqs_by_start.items(), 1):
                yield from self._wait_for_writers()
                with self._locked():
                    self._drop_bodies(start, seqs)
                if number % SEGMENTS_PER_STEP == 0:
                    yield
            with explain_file_errors(self._folder):
                self._record_followed(erases[-1])

    def spans(self) -> list[tuple[int, int]]:
        """Return the first and the last seq that each segment should hold."""
        with explain_file_errors(self._folder):
            last_seq = self.head().seq
            starts = {1, *spare_segments.list_starts(self._folder)}
        bounds = [*sorted(start for start in starts if start <= last_seq), last_seq + 1]
        return [(start, next_start - 1) for start, next_start in pairwise(bounds)]

    def is_sound(self, ledger: Ledger, start: int, end: int) -> bool:
        """Read a segment, and return whether it has each entry that the ledger has in its span."""
        seqs = {entry.header.seq for entry in spare_segments.read(self._folder, start).entries}
        return seqs.issuperset(ledger.seqs_where(entries.c.seq.between(start, end), newest=end - start + 1))

    def mend(self, ledger: Ledger, start: int, end: int) -> None:
        """Copy a span again. It may take several segments, if some were lost."""
        while start <= end:
            with self._locked():
                part_end = min(segment_end(ledger, start), end)
                self._copy_segment(ledger, start, part_end)
            start = part_end + 1

    def last_upgrade(self) -> tuple[str, int] | None:
        """Return the revision and the last seq of the ledger that `copy_for_upgrade` has copied."""
        match _read_record(self._upgrade_file):
            case [revision, seq] if seq.isdecimal():
                return revision, int(seq)
        return None

    def remove(self) -> None:
        if self._folder.exists():
            with self._locked():
                self._clear()
                with suppress(OSError):  # It is a link, or the owner keeps other things in it.
                    self._folder.rmdir()

    def _clear(self) -> None:
        """Delete the spare copy's own files. The folder may be a link to one in which the owner has others."""
        spare_segments.remove_drafts(self._folder)
        for start in spare_segments.list_starts(self._folder):
            spare_segments.path_of(self._folder, start).unlink()
        for path in (self._followed_file, self._upgrade_file, self._home.spare_key):
            path.unlink(missing_ok=True)

    def _head_within(self, ledger: Ledger) -> Header:
        """Return the head, which the ledger must have too.

        If a recovery has chosen another history, begin anew, because no erase could reach the entries of this one.
        """
        head = self.head()
        if _has_entry(ledger, head):
            return head
        if ledger.head.generation <= head.generation:
            raise SamestreamError("spare.diverged", path=self._folder)
        self._clear()
        return chain.BEFORE_FIRST

    def _copy_segment(self, ledger: Ledger, start: int, end: int) -> None:
        """Write a segment from the ledger. If the ledger is damaged there, raise and leave the segment as it is."""
        scanned = list(ledger.scan(start - 1, limit=end - start + 1))
        for entry, _, is_sound in scanned:
            if not is_sound:
                raise ledger.database.damaged(Phrase("flaw.digest", seq=entry.seq))
        copied = [SpareEntry(entry, entry.salt, content) for entry, content, _ in scanned if entry.seq <= end]
        # What is here already wins, so that nothing which the ledger has lost since is lost here too.
        kept = spare_segments.read(self._folder, start).entries
        by_seq = {entry.header.seq: entry for entry in (*copied, *kept)}
        spare_segments.write(self._folder, start, [by_seq[seq] for seq in sorted(by_seq)])

    def _drop_bodies(self, start: int, seqs: set[int]) -> None:
        """Rewrite a segment without these bodies, and without its damaged lines, which may be theirs."""
        segment = spare_segments.read(self._folder, start)
        if segment.is_damaged or any(content and header.seq in seqs for header, _, content in segment.entries):
            rest = [
                SpareEntry(entry.header, b"", None) if entry.header.seq in seqs else entry for entry in segment.entries
            ]
            spare_segments.write(self._folder, start, rest)

    def _unfollowed_erases(self, ledger: Ledger) -> list[Entry]:
        followed_seq = 0
        with explain_file_errors(self._folder):
            match _read_record(self._followed_file):
                # After a recovery, the seq alone may mean another entry.
                case [seq, entry_hash] if seq.isdecimal() and ledger.hash_at(int(seq)) == entry_hash:
                    followed_seq = int(seq)
        return ledger.where(entries.c.kind == "erase", entries.c.seq > followed_seq)

    def _record_followed(self, erase: Header | None) -> None:
        # If a crash loses this record, the erases are only followed a second time.
        if erase:
            write(self._followed_file, f"{erase.seq} {chain.hash_of(erase).hex()}\n", durable=False)

    def require_room(self, reserved_bytes: int = RESERVED_DISK_BYTES) -> None:
        """Raise if the disk has too little room for the spare copy to grow."""
        free_bytes = self._free_bytes()
        if free_bytes < reserved_bytes:
            raise SamestreamError("spare.no_room", path=self._folder, free=free_bytes / 1e6)

    def _free_bytes(self) -> int:
        return shutil.disk_usage(self._folder if self._folder.exists() else self._home.path).free

    def _wait_for_writers(self) -> Iterator[None]:
        """Yield now and then while another holds the lock, as for a large file, so that the caller is not held up."""
        for attempt in count(1):
            with self._opened() as descriptor, suppress(BlockingIOError):  # It is still held.
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            time.sleep(LOCK_POLL_SECONDS)
            if attempt % LOCK_POLLS_PER_STEP == 0:
                yield

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Keep other writers out. A copy reads the ledger under this lock, so it cannot put back what an erase took."""
        with self._opened() as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield

    @contextmanager
    def _opened(self) -> Iterator[int]:
        with explain_file_errors(self._folder):
            if not os.path.lexists(self._folder):
                self._folder.mkdir(mode=0o700, exist_ok=True)
            descriptor = os.open(self._folder, os.O_RDONLY)
            try:
                yield descriptor
            finally:
                os.close(descriptor)


def _group_by_segment(erases: list[Entry], starts: list[int]) -> dict[int, set[int]]:
    """Return the seqs that the erases cite, by the start of the segment that would hold them."""
    seqs_by_start: dict[int, set[int]] = defaultdict(set)
    for erase in erases:
        for seq in erase.cites:
            earlier_count = bisect_right(starts, seq)
            if earlier_count:
                seqs_by_start[starts[earlier_count - 1]].add(seq)
    return seqs_by_start


def segment_end(ledger: Ledger, start: int) -> int:
    """Return the last seq of a segment that begins there. It has at least one entry, however large that is."""
    query = (
        select(entries.c.seq, func.length(bodies.c.content))
        .outerjoin(bodies, bodies.c.seq == entries.c.seq)
        .where(entries.c.seq >= start)
        .order_by(entries.c.seq)
        .limit(MAX_SEGMENT_BYTES // HEADER_BYTES)
    )
    with ledger.database.reading() as connection:
        sizes = connection.execute(query).all()
    end = 0
    total_bytes = 0
    for seq, body_bytes in sizes:
        total_bytes += HEADER_BYTES + (body_bytes or 0)
        if end and total_bytes > MAX_SEGMENT_BYTES:
            break
        end = seq
    return max(end, start)


def _bytes_after(ledger: Ledger, seq: int) -> int:
    """Return about how much room the entries after this one take in the spare copy."""
    query = select(func.sum(func.length(bodies.c.content))).where(bodies.c.seq > seq)
    with ledger.database.reading() as connection:
        body_bytes = connection.scalar(query) or 0
    return int(body_bytes) + (ledger.head.seq - seq) * HEADER_BYTES


def _has_entry(ledger: Ledger, header: Header) -> bool:
    return not header.seq or ledger.hash_at(header.seq) == chain.hash_of(header).hex()


def _read_record(path: Path) -> list[str]:
    """Return the words in a small file. One that is missing or damaged has none that will do."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace").split()
    except FileNotFoundError:
        # Each record is optional.
        return []
