"""This module carries an erase to the copies for undo. It takes each that may hold the words, and leaves the others."""

import os
import shutil
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from samestream.home.disk import explain_file_errors
from samestream.home.folder import Home
from samestream.work.undo import copies, pending, store
from samestream.work.undo.pending import Pending
from samestream.work.undo.states import PathState, state_of

# An erase reads this much old content, the newest first. It deletes what it has not read.
MAX_SEARCHED_BYTES = 20_000_000


def erase_from(home: Home, gone_seqs: Collection[int], holds: Callable[[str], bool]) -> None:
    """Delete all that belongs to the erased orders, and whatever else may hold the words."""
    with store.LOCK, explain_file_errors(home.undo):
        store.discard_records_of(home, gone_seqs)
        search = _Search(holds)
        watched = pending.load(home)
        kept = set()
        if watched and watched.order_seq not in gone_seqs:
            kept = _clean_pending(home, watched, search, holds)
        else:
            pending.discard(home)
        for folder in store.current_copies(home).glob("*"):
            _keep_only(folder, kept)
        for record in store.records_newest_first(home):
            _clean_record(record, search, holds)


def look_ahead(home: Home, holds: Callable[[str], bool]) -> None:
    """Ask `holds` of the copies that `erase_from` will ask it of, and change nothing. It may keep its answers."""
    search = _Search(holds)
    with suppress(OSError):  # A command may be changing the records, and `erase_from` asks again in any case.
        for record in store.records_newest_first(home):
            search.clean_among(record / change.copy for change in store.read_changes(record) or [] if change.copy)


class _Search:
    """This reads copies until it has read as much as one erase may."""

    def __init__(self, holds: Callable[[str], bool]) -> None:
        self._holds = holds
        self._bytes_left = MAX_SEARCHED_BYTES

    def clean_among(self, files: Iterable[Path], *, if_unsure: bool = False) -> set[Path]:
        """Return the files that do not hold the words. The smallest are read first."""
        sizes = {file: file.stat().st_size for file in files if file.is_file()}
        return {file for file in sorted(sizes, key=sizes.__getitem__) if self._is_clean(file, sizes[file], if_unsure)}

    def _is_clean(self, file: Path, size: int, if_unsure: bool) -> bool:
        if size > self._bytes_left:
            return if_unsure
        self._bytes_left -= size
        content = file.read_bytes()
        text = content.replace(b"\0", b"").decode(errors="ignore")
        # What is not plain text may hold the words in a form that cannot be seen.
        is_plain = text.encode() == content
        return (is_plain or if_unsure) and not self._holds(text)


def _clean_pending(home: Home, watched: Pending, search: _Search, holds: Callable[[str], bool]) -> set[Path]:
    """Take the words from the snapshot of the order that is under way, and return the copies that it may keep."""
    watched.closed = [path for path in watched.closed if not holds(os.fsdecode(path))]
    listings = [listing for listing in watched.listings if not holds(os.fsdecode(listing.top))]
    watched.has_unwatched |= listings != watched.listings
    watched.listings = listings
    changed = []
    unchanged = []
    for listing in listings:
        listing.leave_unnamed(holds)
        for path, state in listing.states_by_path().items():
            copy = store.current_copies(home) / listing.copies / state.copy_name
            if _is_unchanged(path, state):
                unchanged.append(copy)
            else:
                # A crash may have come when the copy was already on its way to the record.
                changed += [copy, pending.folder(home) / state.copy_name]
    # The copy of a file that is still there adds nothing to the disk, so it goes only if it shows the words.
    kept = search.clean_among(changed) | search.clean_among(unchanged, if_unsure=True)
    _keep_only(pending.folder(home), kept | {pending.folder(home) / pending.LISTING_FILE})
    pending.save(home, watched)
    return kept


def _is_unchanged(path: str, state: PathState) -> bool:
    # The command may have deleted it.
    with suppress(OSError):
        return state_of(path, os.lstat(path)) == state
    return False


def _clean_record(record: Path, search: _Search, holds: Callable[[str], bool]) -> None:
    status = record.stat()
    changes = store.read_changes(record) or []
    names = [os.fsdecode(change.path + b" " + change.old_target) for change in changes]
    if holds("\n".join(names)):
        changes = [change for change, name in zip(changes, names, strict=True) if not holds(name)]
        store.mark_gaps(record)
        store.write_changes(record, changes)
    kept = search.clean_among(record / change.copy for change in changes if change.copy)
    _keep_only(record, kept | {record / store.CHANGES_FILE, record / store.GAPS_FILE} if changes else set())
    if record.exists():
        # Its age decides when it goes.
        os.utime(record, ns=(status.st_atime_ns, status.st_mtime_ns))


def _keep_only(folder: Path, kept: set[Path]) -> None:
    """Delete all else in a folder, and the folder itself if nothing stays."""
    files = set(folder.iterdir())
    if files.isdisjoint(kept):
        shutil.rmtree(folder)
        return
    for file in files - kept - {copies.holes_file_of(copy) for copy in files & kept}:
        file.unlink()
