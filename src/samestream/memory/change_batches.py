"""This module finds the batch of changes that the owner means, and describes it."""

from collections.abc import Sequence
from typing import NamedTuple

from samestream.core.api.memory_changes import BatchCause, ChangeBatch, ChangedNote, ChangeKind
from samestream.core.entries import Entry, Errand
from samestream.core.memory import note_paths
from samestream.core.memory.batches import NoteChange, VersionLog, batch_of, moved_to, undone_by
from samestream.core.memory.versions import path_of, text_of
from samestream.core.timestamps import to_iso_time
from samestream.errors import NotFoundError
from samestream.ledger import file_queries
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger
from samestream.memory import provenance
from samestream.memory.version_chain import previous_version, versions_since, walk_versions

MAX_SEQ_CHARS = 18  # A longer number might not fit the database's integers.
RECENT_VERSIONS_SEARCHED = 500  # The agent's last batch is sought among this many of its newest versions.


class Batch(NamedTuple):
    """These are some versions that are shown and undone together. `log` also has all that came after them."""

    number: int
    versions: list[Entry]
    log: VersionLog

    @property
    def began(self) -> int:
        """The seq at which the turn, the sleep or the edit that made the versions began."""
        return min(map(batch_of, self.versions))

    @property
    def changes(self) -> list[NoteChange]:
        return self.log.changes_of(self.versions)

    @property
    def standing_changes(self) -> list[NoteChange]:
        """The changes that have not been undone."""
        return self.log.changes_of(version for version in self.versions if not self.log.is_undone(version))


def find_batch(ledger: Ledger, name: str) -> Batch:
    """Return the batch or the version with that number, that file's last change, or else the agent's last batch.

    A note whose name is a number wins over the number, unless that has "#" before it.
    """
    if not name:
        return _agents_last_batch(ledger)
    digits = name.removeprefix("#")
    is_number = digits.isdecimal() and len(name) <= MAX_SEQ_CHARS
    if is_number and (digits != name or not file_queries.paths_named(ledger, name)):
        return batch_numbered(ledger, int(digits))
    return _last_change_to(ledger, provenance.find_version(ledger, name, deleted=True))


def batch_numbered(ledger: Ledger, number: int) -> Batch:
    """Return the batch with that number, or else the version with that seq and the rest of its move or merge."""
    log = versions_since(ledger, number)
    batch = Batch(number, log.versions_numbered(number), log)
    if not batch.changes:
        raise NotFoundError("request.no_change")
    return batch


def describe_batch(ledger: Ledger, batch: Batch) -> ChangeBatch:
    last_version = batch.versions[-1]
    return ChangeBatch(
        number=batch.number,
        at=to_iso_time(last_version.at),
        actor=last_version.actor,
        cause=cause_of(ledger.get(batch.number)),
        undone=not batch.standing_changes,
        changes=[_describe_change(change, batch.log) for change in batch.changes],
    )


def describe_versions(ledger: Ledger, versions: Sequence[Entry]) -> list[ChangedNote]:
    """Describe what the versions of one batch have done to each file, whatever has happened since."""
    log = VersionLog(versions, ledger.get)
    return [_describe_change(change, log) for change in log.changes_of(versions)]


def _describe_change(change: NoteChange, log: VersionLog) -> ChangedNote:
    kind = _kind_of(change)
    return ChangedNote(
        seq=change.after.seq,
        path=change.path,
        kind=kind,
        diff=change.diff,
        moved_from=change.moved_from or None,
        merged_into=moved_to(change.after) if kind == "merged" else None,
        undone=log.is_undone(change.after),
    )


def cause_of(opening: Entry | None) -> BatchCause:
    """Return what a batch comes from, given the entry that it is numbered after."""
    if opening and opening.kind == "message":
        return "turn"
    if not opening or not isinstance(opening.body, Errand):
        return "other"
    purpose = opening.body.purpose
    return purpose if purpose in ("sleep", "distill") else "settle"


def _kind_of(change: NoteChange) -> ChangeKind:
    if change.is_deletion:
        return "merged" if moved_to(change.after) else "deleted"
    if change.moved_from:
        return "moved"
    is_new = change.before is None or (change.before.body is not None and text_of(change.before) is None)
    return "created" if is_new else "edited"


def _agents_last_batch(ledger: Ledger) -> Batch:
    """Return the agent's newest batch of which anything still stands. A snapshot is no change that it chose to make."""
    conditions = (entries.c.kind == "memory_commit", entries.c.actor == "agent")
    recent = ledger.where(*conditions, newest=RECENT_VERSIONS_SEARCHED)
    numbers = [batch_of(version) for version in recent if version.body and not note_paths.is_snapshot(path_of(version))]
    for number in dict.fromkeys(numbers):
        log = versions_since(ledger, number)
        batch = Batch(number, log.versions_numbered(number), log)
        if batch.standing_changes:
            return batch
    raise NotFoundError("request.no_change")


def _last_change_to(ledger: Ledger, current: Entry) -> Batch:
    """Return a file's newest change that is no undo and has not been undone. It must have been made at its path."""
    for version in walk_versions(ledger, current):
        if undone_by(version) or not NoteChange(previous_version(ledger, version), (version,)).is_noticeable:
            continue
        log = versions_since(ledger, version.seq)
        if log.is_undone(version) or log.is_undone(log.arrival_of(version) or version):
            continue
        if path_of(version) != path_of(current):
            break
        return Batch(version.seq, log.with_other_halves(version), log)
    raise NotFoundError("request.no_change")
