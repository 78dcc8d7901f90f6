"""Making talk private after it was said. It leaves the benches, and the lines noted from it move to silt/private/."""

from collections.abc import Sequence

from samestream.agent.erasure.eraser import Eraser, erasure_marks
from samestream.agent.erasure.preparation import PreparedErasure
from samestream.agent.memory.memory_files import FileChange, MemoryFiles
from samestream.agent.memory.note_moves import NoteMoves
from samestream.core.api.erasure import ErasureRequest
from samestream.core.entries import EntryDraft, Forget, Seclusion
from samestream.core.memory import note_paths, private_parts, versions
from samestream.core.memory.lineage import Traces, inherit, traces_of
from samestream.core.memory.note_format import front_matter_of, line_keys
from samestream.core.trust import audiences
from samestream.ledger.store import Ledger

# These kinds reach a model by other ways than a bench or a search, so they are forgotten instead.
FORGOTTEN_KINDS = ("sign", "correction", "candidate")


class Secluder:
    """This takes all that a forget would, but leaves it in reach of the visits that may recall private notes."""

    def __init__(self, ledger: Ledger, memory_files: MemoryFiles, note_moves: NoteMoves, eraser: Eraser) -> None:
        self._ledger = ledger
        self._memory_files = memory_files
        self._note_moves = note_moves
        self._eraser = eraser

    def carry_out(self, prepared: PreparedErasure, after: Sequence[EntryDraft]) -> None:
        """Put the lines in private notes, and only then take them out of the others, so that a crash loses none."""
        prepared.texts = {path: text for path, text in prepared.texts.items() if self._is_present_and_wide(path)}
        for path in list(prepared.texts):
            if note_paths.is_note(path) and private_parts.goes_whole(prepared.texts[path]):
                self._move_to_private_folder(path, prepared)
        for path, text_left in prepared.texts.items():
            if not note_paths.is_snapshot(path):
                self._copy_to_private_note(path, text_left or "")

        taken = self._ledger.get_many(seq for seq, kind in prepared.plan.gone.items() if kind in FORGOTTEN_KINDS)
        wide_seqs = [entry.seq for entry in taken if not audiences.is_private(entry.audience)]
        forgets = erasure_marks(Forget(), "resident", wide_seqs)
        self._eraser.carry_out(ErasureRequest(), prepared, Seclusion(), [*forgets, *after])

    def _is_present_and_wide(self, path: str) -> bool:
        is_present = versions.text_of(self._ledger.version(path)) is not None
        return is_present and not audiences.is_private(audiences.of_path(path))

    def _move_to_private_folder(self, path: str, prepared: PreparedErasure) -> None:
        """Move a whole note and mend the links to it. The plan is brought up to date with that."""
        private_path = self._note_moves.free_path(audiences.narrowed_path(path, "private"))
        changes = self._note_moves.changes_for(path, private_path)
        del prepared.texts[path]
        for change in changes:
            text_left = prepared.texts.get(change.path)
            if text_left and change.text:
                old_text = self._memory_files.read(change.path) or ""
                prepared.texts[change.path] = private_parts.with_same_changes(text_left, old_text, change.text)

        # No model is told of the move, nor of a mended file that still holds private lines.
        hidden_paths = {path, private_path, *prepared.texts}
        changes = [change._replace(silent=change.silent or change.path in hidden_paths) for change in changes]
        for version in self._memory_files.commit_all(changes):
            if versions.path_of(version) in hidden_paths:
                prepared.plan.gone[version.seq] = version.kind

    def _copy_to_private_note(self, path: str, text_left: str) -> None:
        """Add the lines that a file is about to lose to its namesake under silt/private/, with their sources."""
        private_path = audiences.narrowed_path(path, "private")
        old_text = self._memory_files.read(path) or ""
        text, traces = self._note_moves.as_if_moved(path, private_path)
        part = private_parts.private_part(text, private_parts.with_same_changes(text_left, old_text, text))
        if not part:
            return
        if front_matter_of(part):
            private_path = self._note_moves.free_path(private_path)  # A note can have only one front matter.
        self._add_part(private_path, part, {key: traces[key] for key in line_keys(part) if key in traces})

    def _add_part(self, private_path: str, part: str, part_traces: Traces) -> None:
        text = private_parts.with_part(self._memory_files.read(private_path), part)
        traces = dict(traces_of(self._ledger.version(private_path), self._ledger.get))
        for key, trace in part_traces.items():
            traces[key] = inherit(traces.get(key, trace), [trace])

        sources = self._ledger.get_many(seq for trace in part_traces.values() for seq in trace.sources)
        # A version that is cited last would pass for the one before.
        cites = tuple(source.seq for source in sources if source.kind != "memory_commit")
        self._memory_files.commit(FileChange(private_path, text, "owner", cites, silent=True, traces=traces))
