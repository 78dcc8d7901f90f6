"""Finding what already repeats talk that becomes narrower. It goes by the plan that a forget of that talk has."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from samestream.agent.erasure.preparation import Preparation, ShortenedSummary
from samestream.agent.erasure.selections import LastSearch
from samestream.agent.settings import Settings
from samestream.agent.trust.narrowed_talk import wider_among
from samestream.core.api.erasure import ErasureRequest
from samestream.core.entries import Audience, Entry
from samestream.core.memory import note_paths, versions
from samestream.core.trust import audiences
from samestream.ledger.derived_entries import TALK_KINDS
from samestream.ledger.store import Ledger
from samestream.memory.working_tree import WorkingTree


class Repeats(NamedTuple):
    """These repeat some talk, and can be heard more widely than that is to be."""

    entries: Sequence[Entry] = ()  # These are lookups, the answers that drew on them, summaries and snapshots.
    summaries: Sequence[ShortenedSummary] = ()  # Of those, these are on a bench, and are issued again.
    snapshots: Sequence[tuple[str, str | None]] = ()  # The files at these paths change to these texts.
    notes: Sequence[str] = ()  # These have lines that rest on the talk, though perhaps on another part of it.


class RepeatFinder:
    """This only reads."""

    def __init__(self, ledger: Ledger, settings: Settings, tree: WorkingTree) -> None:
        self._ledger = ledger
        self._settings = settings
        self._tree = tree

    def find(self, talk: Collection[Entry], audience: Audience, running_tasks: Collection[int]) -> Repeats:
        """Return what must follow the talk into that audience. A waiting message and a running task are left out."""
        said = tuple(entry.seq for entry in talk if entry.kind in ("message", "reply"))
        if not said or audience not in audiences.NARROW_AUDIENCES:
            return Repeats()
        preparation = Preparation(self._ledger, self._settings, self._tree.unreadable_paths, LastSearch())
        prepared = preparation.run([ErasureRequest(seqs=said)], with_leftovers=False)
        plan = prepared.plan

        left_out = {*self._ledger.unanswered_messages(), *(entry.seq for entry in talk)}
        seqs = [seq for seq, kind in plan.gone.items() if kind in TALK_KINDS or seq in plan.struck]
        found = wider_among(self._ledger, self._ledger.get_many(set(seqs) - left_out), audience)
        found = [entry for entry in found if entry.visit not in running_tasks or entry.kind == "memory_commit"]
        copies = {entry.seq: entry for entry in found if not _is_version_of_note(entry)}

        wider_seqs = {entry.seq for entry in found}
        changed = {path: text for path, text in prepared.texts.items() if self._current_seq(path) in wider_seqs}
        writable = {path: text for path, text in changed.items() if path not in prepared.postponed}
        return Repeats(
            entries=list(copies.values()),
            summaries=[summary for summary in prepared.summaries if summary.entry.seq in copies],
            snapshots=[(path, text) for path, text in writable.items() if note_paths.is_snapshot(path)],
            notes=[path for path in changed if not note_paths.is_snapshot(path)],
        )

    def _current_seq(self, path: str) -> int:
        version = self._ledger.version(path)
        return version.seq if version else 0


def _is_version_of_note(entry: Entry) -> bool:
    """A persona file counts as a note here."""
    return entry.kind == "memory_commit" and not note_paths.is_snapshot(versions.path_of(entry))
