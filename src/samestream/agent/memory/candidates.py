"""Changes that are made from a stored candidate: one that the owner accepts, or a sentence that a model has picked."""

from collections.abc import Sequence

from samestream.agent.live_visit import LiveVisit
from samestream.agent.memory.memory_files import MemoryFiles
from samestream.agent.memory.note_drafts import NoteDrafts
from samestream.agent.settings import Settings
from samestream.core.entries import Candidate, Decision, Entry, EntryDraft
from samestream.core.memory import rewrites, versions
from samestream.core.memory.lineage import LineTrace
from samestream.core.memory.merges import Intent
from samestream.errors import FileChangedError, NotFoundError
from samestream.ledger.store import Ledger


class CandidateDecisions:
    """This carries out the owner's answers to the changes that wait. The caller commits hand edits first."""

    def __init__(self, main: LiveVisit, ledger: Ledger, settings: Settings, memory_files: MemoryFiles) -> None:
        self._main = main
        self._ledger = ledger
        self._settings = settings
        self._memory_files = memory_files

    def decide(self, seq: int, accept: bool) -> list[Entry]:
        """Accept or reject a waiting candidate. Return the new versions, with that of its own file last."""
        entry = next((pending for pending in self._ledger.pending_candidates() if pending.seq == seq), None)
        if not entry or not isinstance(entry.body, Candidate):
            raise NotFoundError("request.no_candidate", seq=seq)
        drafts = NoteDrafts(self._main, self._ledger, self._settings, self._memory_files, batch=seq)
        cause = drafts.record(EntryDraft(Decision(accept), "owner", (seq,)), sources=entry.cites)
        if accept:
            # A coding tool's proposal cites nothing, so the candidate itself is what its line rests on.
            apply_candidate(drafts, entry.body, entry.cites or (seq,), cause)
        own_path = entry.body.to or entry.body.path
        return sorted(drafts.commit(), key=lambda version: versions.path_of(version) == own_path)


def apply_candidate(drafts: NoteDrafts, candidate: Candidate, sources: Sequence[int], cause: int) -> None:
    """Make a candidate's change to its file as that is now, or raise if what it changes is no longer there."""
    path = candidate.path
    before = drafts.file(path)
    if candidate.to:
        if before.text is None:
            raise FileChangedError("file.changed", path=path)
        drafts.move(path, candidate.to, cause)
        return

    text = versions.apply_change(before.text, candidate.old, candidate.text)
    if text is None:
        raise FileChangedError("file.changed", path=path)
    grounds = LineTrace(frozenset(sources), origin=candidate.origin)
    change = rewrites.rewrite(before, text, grounds, elsewhere={}, is_tidying=False)
    drafts.require_writable(path, change)
    drafts.write(path, change, cause, Intent())
