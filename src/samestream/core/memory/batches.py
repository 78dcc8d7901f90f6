"""Batches: the versions that one turn or sleep has made, which the owner is shown together and undoes together.

A batch is known by the number in `MemoryCommit.batch`. A version that has none is a batch by itself, under its seq.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from samestream.core.entries import Entry, MemoryCommit
from samestream.core.memory.versions import diff, path_of, text_of


class NoteChange(NamedTuple):
    """This is what some versions in a row have done to one file, taken together."""

    before: Entry | None  # The first of them replaced this version. It is None for a new file, and may be erased.
    versions: tuple[Entry, ...]

    @property
    def after(self) -> Entry:
        return self.versions[-1]

    @property
    def path(self) -> str:
        return path_of(self.after)

    @property
    def is_deletion(self) -> bool:
        return text_of(self.after) is None

    @property
    def moved_from(self) -> str:
        """The path that the file had before, if that was another."""
        is_moved = text_of(self.before) is not None and path_of(self.before) != self.path
        return path_of(self.before) if is_moved else ""

    @property
    def diff(self) -> str:
        return diff(text_of(self.before), text_of(self.after))

    @property
    def is_noticeable(self) -> bool:
        """Whether the owner could tell the difference. A version may change nothing but the traces of its lines."""
        if text_of(self.before) != text_of(self.after) or self.moved_from:
            return True
        return not self.is_deletion and self.before is not None and self.before.audience != self.after.audience


def batch_of(version: Entry) -> int:
    return (version.body.batch if isinstance(version.body, MemoryCommit) else 0) or version.seq


def base_seq_of(version: Entry) -> int:
    """Return a version's last citation. That is the version before it, unless it is its file's first."""
    return version.cites[-1] if version.cites else 0


def undone_by(version: Entry) -> int:
    """Return the version or the batch that this version takes back, or 0."""
    return version.body.undoes if isinstance(version.body, MemoryCommit) else 0


def moved_to(version: Entry) -> str:
    return version.body.moved_to if isinstance(version.body, MemoryCommit) else ""


class VersionLog:
    """This holds the versions from some point of the ledger on, in order. `get` fetches an earlier entry by its seq."""

    def __init__(self, versions: Sequence[Entry], get: Callable[[int], Entry | None]) -> None:
        self.erased = [version for version in versions if not version.body]
        self._get = get
        self._batches: dict[int, list[Entry]] = defaultdict(list)
        self._successors: dict[int, list[Entry]] = defaultdict(list)
        for version in versions:
            self._successors[base_seq_of(version)].append(version)
            if version.body:
                self._batches[batch_of(version)].append(version)

        self._undone_numbers: set[int] = set()
        for version in reversed(versions):
            if undone_by(version) and not self.is_undone(version) and not self._moved_version(version):
                self._undone_numbers.add(undone_by(version))

    def is_undone(self, version: Entry) -> bool:
        """Return whether a version has been taken back, and that undo has not been taken back in its turn."""
        return version.seq in self._undone_numbers or batch_of(version) in self._undone_numbers

    def base_of(self, version: Entry) -> Entry | None:
        cited = self._get(base_seq_of(version)) if version.cites else None
        return cited if cited and cited.kind == "memory_commit" else None

    def versions_numbered(self, number: int) -> list[Entry]:
        """Return the batch with that number. If there is none, return the version and the rest of its move or merge."""
        entry = self._get(number)
        if entry and isinstance(entry.body, MemoryCommit) and entry.body.batch != number:
            return self.with_other_halves(entry)
        return list(self._batches.get(number, ()))

    def with_other_halves(self, version: Entry) -> list[Entry]:
        """Return a version with the other halves of its move or merge, if it is part of one."""
        arrival = self.arrival_of(version) or version
        siblings = self._successors.get(base_seq_of(arrival), []) if arrival.cites else []
        deletions = [
            other
            for other in (*siblings, *self._batches.get(batch_of(arrival), ()))
            if self.arrival_of(other) == arrival
        ]
        by_seq = {half.seq: half for half in (*deletions, arrival) if half.body}
        return [by_seq[seq] for seq in sorted(by_seq)]

    def arrival_of(self, deletion: Entry) -> Entry | None:
        """Return the version in which a deleted file's lines went on, if it was moved or merged."""
        if not deletion.body or text_of(deletion) is not None:
            return None
        moved = self._moved_version(deletion)
        if moved or not moved_to(deletion):
            return moved
        batch = self._batches.get(batch_of(deletion), ())
        targets = [other for other in batch if path_of(other) == moved_to(deletion) and text_of(other) is not None]
        return min(targets, key=lambda target: (target.at != deletion.at, abs(target.seq - deletion.seq)), default=None)

    def later_versions(self, version: Entry) -> list[Entry]:
        """Return the versions of a file after this one, oldest first. They follow it through moves, but not merges."""
        later = []
        while successors := self._successors.get(version.seq):
            # A move gives a version two successors, of which one only deletes the old path.
            version = next((other for other in successors if text_of(other) is not None), successors[-1])
            later.append(version)
        return later

    def changes_of(self, versions: Iterable[Entry]) -> list[NoteChange]:
        """Return what these versions have done to each file. A move is one change, and one of traces is none."""
        changes: dict[int, NoteChange] = {}  # Each is listed under its last version so far.
        for version in versions:
            if self._moved_version(version):
                continue
            earlier = changes.pop(base_seq_of(version), None)
            if earlier:
                changes[version.seq] = NoteChange(earlier.before, (*earlier.versions, version))
            else:
                changes[version.seq] = NoteChange(self.base_of(version), (version,))
        return [change for change in changes.values() if change.is_noticeable]

    def _moved_version(self, deletion: Entry) -> Entry | None:
        """Return the version that goes on with a deleted file under another path, if the deletion is half a move."""
        if text_of(deletion) is not None or not deletion.cites:
            return None
        siblings = self._successors.get(base_seq_of(deletion), ())
        return next((other for other in siblings if text_of(other) is not None), None)
