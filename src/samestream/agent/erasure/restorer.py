"""Undoing a forget: what it took is in reach again, and the lines that it took out of notes come back."""

from collections.abc import Sequence
from typing import NamedTuple

from samestream.agent.erasure.eraser import MAX_CITES_PER_ENTRY
from samestream.agent.erasure.restored_jobs import restored_jobs
from samestream.agent.erasure.restored_rows import restored_rows
from samestream.agent.memory.memory_files import FileChange, MemoryFiles
from samestream.core.entries import Entry, EntryDraft, Forget, Restoration
from samestream.core.memory import versions
from samestream.core.memory.lineage import LineTrace, Traces, stored_traces, traces_of
from samestream.core.memory.note_format import line_key
from samestream.core.memory.undo import undo_change
from samestream.errors import ConflictError, NotFoundError
from samestream.ledger.retractions import is_carried_out, standing_forgets
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger
from samestream.memory.version_chain import previous_version


class PreparedRestoration(NamedTuple):
    """This is all that the undo of a forget would change."""

    forget: int
    entries: list[Entry]
    changes: list[FileChange]
    rows: list[EntryDraft]  # These show the talk to the model again, and set the jobs again.
    erased_count: int  # So many of the forget's entries have been erased since, and stay away.


class Restorer:
    """This undoes the owner's forgets. What another forget covers too stays forgotten, and what is erased is gone."""

    def __init__(self, ledger: Ledger, memory_files: MemoryFiles) -> None:
        self._ledger = ledger
        self._memory_files = memory_files

    def undoable_forgets(self) -> list[list[Entry]]:
        """Return the entries of each forget that can be undone, oldest first."""
        return [run for run in standing_forgets(self._ledger) if run[0].actor == "owner" and run[0].body == Forget()]

    def prepare(self, seq: int) -> PreparedRestoration:
        """Work out what the undo of the forget with this number would bring back.

        With 0, take the last one. With the number of a forgotten entry, take the last one that took it.
        """
        undoable = self.undoable_forgets()
        runs = [run for run in undoable if seq in (0, run[0].seq) or any(seq in mark.cites for mark in run)]
        if not runs:
            raise NotFoundError("request.no_forget")
        run = runs[-1]
        taken = self._ledger.get_many(cited for mark in run for cited in mark.cites)
        other_marks = [mark for other in standing_forgets(self._ledger) if other != run for mark in other]
        still_forgotten = {cited for mark in other_marks for cited in mark.cites}

        rewrites = self._rewrites_by(run[0], taken)
        changes = [self._change_undoing(version, run[0].seq, still_forgotten) for version in rewrites]
        restored = [entry for entry in taken if entry.body and entry.seq not in still_forgotten]
        rows = [*restored_rows(self._ledger, run, restored), *restored_jobs(self._ledger, restored)]
        erased_count = sum(entry.body is None for entry in taken)
        return PreparedRestoration(run[0].seq, restored, [change for change in changes if change], rows, erased_count)

    def carry_out(self, prepared: PreparedRestoration) -> None:
        # The forget's own number stands in if nothing is left to cite.
        seqs = [entry.seq for entry in prepared.entries] or [prepared.forget]
        marks = []
        for start in range(0, len(seqs), MAX_CITES_PER_ENTRY):
            cites = tuple(seqs[start : start + MAX_CITES_PER_ENTRY])
            marks.append(EntryDraft(Restoration(prepared.forget), "owner", cites, "shared"))
        self._memory_files.commit_all(prepared.changes, before=[*marks, *prepared.rows])

    def _rewrites_by(self, forget: Entry, taken: Sequence[Entry]) -> list[Entry]:
        """Return the version of each file in which a forget took lines out of it.

        Those come before it in the same commit. But if a crash cut a retraction short once its files had changed, the
        next start has recorded them as edits by hand.
        """
        taken_seqs = {entry.seq for entry in taken}
        is_rewrite = entries.c.at == forget.at
        start = self._ledger.latest(Forget, before=forget.seq)
        retractions = [entry for entry in taken if entry.kind == "retraction"]
        if retractions and not is_carried_out(self._ledger, retractions[-1], before=forget.seq):
            is_rewrite |= entries.c.epoch > retractions[-1].epoch

        is_between = entries.c.seq.between(start.seq if start else 0, forget.seq)
        rewrite_by_path: dict[str, Entry] = {}
        for version in self._ledger.where(entries.c.kind == "memory_commit", is_between, is_rewrite):
            if version.actor == "owner" and version.cites and version.cites[-1] in taken_seqs:
                rewrite_by_path.setdefault(versions.path_of(version), version)
        return list(rewrite_by_path.values())

    def _change_undoing(self, rewrite: Entry, forget: int, still_forgotten: set[int]) -> FileChange | None:
        """Return the change that puts a file's lines back with their sources, and keeps what was written since."""
        base = previous_version(self._ledger, rewrite)
        old_text = versions.text_of(base)
        if not base or old_text is None or not rewrite.body:
            return None  # The lines have been erased since.
        path = versions.path_of(rewrite)
        old_traces = traces_of(base, self._ledger.get)

        def may_return(line: str) -> bool:
            trace = old_traces.get(line_key(line), LineTrace())
            return trace.by_hand or trace.sources.isdisjoint(still_forgotten)

        kept_lines = set((versions.text_of(rewrite) or "").splitlines())
        lines = [line for line in old_text.splitlines() if line in kept_lines or may_return(line)]
        returning = [old_traces.get(line_key(line), LineTrace()) for line in set(lines) - kept_lines]
        if base.seq in still_forgotten and any(trace.by_hand for trace in returning):
            self._refuse_for_other_forget(base, forget)
        lines += _lines_that_stay_back(rewrite, old_traces, still_forgotten)
        text: str | None = "\n".join(lines)
        on_disk = self._memory_files.read(path)
        if versions.differs_from_version(rewrite, on_disk):
            text = undo_change(text, versions.text_of(rewrite), on_disk or "")
        if not text or text == on_disk:
            return None
        traces = old_traces | traces_of(self._ledger.version(path), self._ledger.get)
        return FileChange(path, text, "owner", undoes=rewrite.seq, traces=traces)

    def _refuse_for_other_forget(self, base: Entry, forget: int) -> None:
        """A forget does not record its text, so nothing tells which of the owner's own lines a later one meant."""
        for run in reversed(self.undoable_forgets()):
            if run[0].seq > forget and any(base.seq in mark.cites for mark in run):
                raise ConflictError("request.later_forget", seq=run[0].seq)


def _lines_that_stay_back(rewrite: Entry, old_traces: Traces, still_forgotten: set[int]) -> list[str]:
    """Return the older lines that a forget put back, if the lines that had replaced them are still forgotten."""
    successors = [trace for trace in old_traces.values() if not trace.sources.isdisjoint(still_forgotten)]
    keys = {
        key
        for key, trace in (stored_traces(rewrite) or {}).items()
        if key not in old_traces and any(trace.sources < successor.sources for successor in successors)
    }
    return [line for line in (versions.text_of(rewrite) or "").splitlines() if line_key(line) in keys]
