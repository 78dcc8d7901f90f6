"""What the owner chooses by naming a note: its versions, those of the notes that were merged into it, and its lines."""

from collections.abc import Iterator

from samestream.core.entries import AnyBody, Candidate, Correction, Entry
from samestream.core.erasure.followed_lines import FollowedLines
from samestream.core.memory.batches import VersionLog, moved_to
from samestream.core.memory.note_format import claim_lines, line_keys
from samestream.core.memory.versions import path_of, text_of
from samestream.ledger.store import Ledger, seq_pages
from samestream.memory.version_chain import versions_since, walk_versions


class ChosenNote:
    """This is a note with its whole past, under any name that it has had. `current` is its newest version."""

    def __init__(self, ledger: Ledger, current: Entry) -> None:
        self._ledger = ledger
        self._current = current
        by_seq = {version.seq: version for version in self._past_of(current, versions_since(ledger, 0))}
        self._versions = [by_seq[seq] for seq in sorted(by_seq)]
        self.seqs = set(by_seq)
        self._paths = {path_of(version) for version in self._versions} - {""}

    def is_changed_by(self, body: AnyBody) -> bool:
        """Return whether a body is a candidate or a correction for the note."""
        if isinstance(body, Candidate):
            return body.path in self._paths or body.to in self._paths
        return isinstance(body, Correction) and body.path in self._paths

    def add_lines_to(self, followed: FollowedLines) -> None:
        followed.add_note(self._versions, self._ledger.get, self._copied_lines())

    def _past_of(self, newest: Entry, log: VersionLog) -> Iterator[Entry]:
        """Yield the versions of a file and of the notes merged into it, but not of an earlier note at its path."""
        waiting = [newest]
        while waiting:
            start = waiting.pop()
            for version in walk_versions(self._ledger, start):
                has_left = version is not start and (moved_to(version) or log.arrival_of(version))
                if has_left and not log.is_undone(version):
                    break
                yield version
                if text_of(version) is not None and not log.is_undone(version):
                    waiting += [half for half in log.with_other_halves(version) if _is_merged_into(half, version, log)]

    def _copied_lines(self) -> set[str]:
        """Return the note's present lines that another file has too."""
        keys = set(claim_lines(text_of(self._current) or ""))
        other_seqs = [seq for seq in self._ledger.files().values() if seq != self._current.seq] if keys else []
        copied: set[str] = set()
        for page in seq_pages(other_seqs):
            for version in self._ledger.get_many(page):
                copied.update(keys.intersection(line_keys(text_of(version))))
        return copied


def _is_merged_into(deletion: Entry, version: Entry, log: VersionLog) -> bool:
    """Return whether a version is the deletion of another note, and not only of the path that this one has left."""
    return text_of(deletion) is None and deletion.cites[-1:] != version.cites[-1:] and not log.is_undone(deletion)
