"""This module compares folders with their saved snapshot, and makes the record from which an undo puts them back."""

import os
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from samestream.core.text import make_encodable
from samestream.home.folder import Home
from samestream.work.undo import copies, pending, restoration, store
from samestream.work.undo.pending import Listing, Pending
from samestream.work.undo.states import PathState, are_too_many, inodes_of, read_states
from samestream.work.undo.store import PathChange

MAX_NAMED_PATHS = 20


class RecordedChanges(NamedTuple):
    """This says what an order has changed. It has a record if any of that can be put back."""

    paths: tuple[str, ...] = ()  # These are the first few. That of a folder ends in a slash, and stands for all in it.
    path_count: int = 0
    record: str = ""
    is_lasting: bool = False  # Some or all of it cannot be put back.
    lost: tuple[str, ...] = ()  # These are the paths that cannot be put back, as far as they can be named.


def record_pending(home: Home, redact: Callable[[str], str]) -> RecordedChanges | None:
    """Turn the saved snapshot, if there is one, into a record. If this is cut off, it can be done again."""
    with store.LOCK:
        watched = pending.load(home)
        try:
            recorded = _record(home, watched, redact) if watched else None
        except OSError:
            # A full disk leaves no record.
            recorded = RecordedChanges(is_lasting=True)
        # What cannot be deleted now goes after a later order.
        with suppress(OSError):
            pending.discard(home)
            store.discard_old(home)
        return recorded


def recover(home: Home, order_seq: int, redact: Callable[[str], str]) -> RecordedChanges:
    """Return what an order had changed when it was cut off, before or after its record was made."""
    with store.LOCK:
        watched = pending.load(home)
        if watched and watched.order_seq == order_seq:
            return record_pending(home, redact) or RecordedChanges()
        record = store.find_record(home, order_seq)
        return _describe(record, store.read_changes(record) or []) if record else RecordedChanges()


def _record(home: Home, watched: Pending, redact: Callable[[str], str]) -> RecordedChanges:
    draft = pending.folder(home)
    closed_inodes = watched.closed_inodes | inodes_of(map(os.fsdecode, watched.closed))
    changes = []
    has_gaps = watched.has_unwatched
    for listing in watched.listings:
        before = listing.states_by_path()
        after = read_states(os.fsdecode(listing.top), closed_inodes, before)
        has_gaps |= are_too_many(after)
        has_gaps |= _take_out_unnamed(after, listing) != listing.unnamed
        folder = store.current_copies(home) / listing.copies
        for path in before.keys() | after.keys():
            old = before.get(path, PathState(mode=0))
            if before.get(path) == after.get(path):
                continue
            if old.is_locked or redact(path) != path:
                has_gaps = True
                continue
            copy_name = old.copy_name if stat.S_ISREG(old.mode) else ""
            if copy_name:
                _move_copy(folder / copy_name, draft / copy_name)
            target = os.fsencode(old.target)
            changes.append(
                PathChange(os.fsencode(path), copies.digest_of(path), old.mode, target, old.modified_at_ns, copy_name)
            )
        _discard_stale_copies(folder, after if os.path.isdir(listing.top) else {})

    if has_gaps:
        store.mark_gaps(draft)
    recorded = _describe(draft, changes)
    if not recorded.record:
        return recorded
    store.write_changes(draft, changes)
    size = sum(file.stat().st_size for file in draft.iterdir() if file.name != pending.LISTING_FILE)
    record = store.record_folder(home, store.name_record(watched.order_seq, size))
    record.parent.mkdir(exist_ok=True)
    draft.rename(record)
    (record / pending.LISTING_FILE).unlink()
    return recorded._replace(record=record.name)


def _take_out_unnamed(states: dict[str, PathState], listing: Listing) -> dict[str, str]:
    """Remove the paths that the listing has only as digests, and return their digests as they are now."""
    paths = [path for path in states if listing.unnamed and pending.digest_of(path) in listing.unnamed]
    return {pending.digest_of(path): pending.digest_of(states.pop(path)) for path in paths}


def _move_copy(copy: Path, place: Path) -> None:
    for source, destination in ((copies.holes_file_of(copy), copies.holes_file_of(place)), (copy, place)):
        if source.exists():
            source.rename(destination)


def _discard_stale_copies(folder: Path, states: dict[str, PathState]) -> None:
    """Delete the copies of what is no longer there. Those of a single file are not worth keeping."""
    needed = {state.copy_name for state in states.values()}
    # The folder could not be made, or an erase has deleted it.
    with suppress(FileNotFoundError, NotADirectoryError):
        for name in os.listdir(folder):
            if name.removesuffix(copies.HOLES_SUFFIX) not in needed:
                (folder / name).unlink()
        if not needed:
            folder.rmdir()


def _describe(record: Path, changes: Sequence[PathChange]) -> RecordedChanges:
    plan = restoration.plan_undo(record, changes)
    names = _name_changes(changes)
    name = record.name if plan.changes else ""
    return RecordedChanges(tuple(names[:MAX_NAMED_PATHS]), len(names), name, plan.is_partial, plan.lost)


def _name_changes(changes: Sequence[PathChange]) -> list[str]:
    """Return the changes as the owner is told of them. A folder that came or went stands for all that is in it."""
    whole_folders = set()
    names = []
    for change in sorted(changes, key=lambda change: change.path):
        path = os.fsdecode(change.path)
        is_folder = [stat.S_ISDIR(change.old_mode), change.after == "folder"]
        if any(is_folder) and not all(is_folder):
            whole_folders.add(path)
        if os.path.dirname(path) not in whole_folders:
            names.append(make_encodable(f"{path}/" if any(is_folder) else path))
    return names
