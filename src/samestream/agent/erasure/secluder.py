"""Making talk private after it was said. It leaves the benches, and the lines noted from it move to silt/private/."""

from collections.abc import Sequence

from samestream.agent.erasure.eraser import Eraser, erasure_marks
from samestream.agent.erasure.erasure_planner import PreparedErasure
from samestream.agent.memory.memory_files import FileChange, MemoryFiles
from samestream.core.api.erasure import ErasureRequest
from samestream.core.entries import EntryDraft, Forget, Seclusion
from samestream.core.memory import note_paths, versions
from samestream.core.memory.lineage import traces_of
from samestream.core.memory.note_format import line_key, line_keys
from samestream.core.trust import audiences
from samestream.ledger.store import Ledger

# These kinds reach a model by other ways than a bench or a search, so they are forgotten instead.
FORGOTTEN_KINDS = ("sign", "correction", "candidate")


class Secluder:
    """This takes all that a forget would, but leaves it in reach of the visits that may recall private notes."""

    def __init__(self, ledger: Ledger, memory_files: MemoryFiles, eraser: Eraser) -> None:
        self._ledger = ledger
        self._memory_files = memory_files
        self._eraser = eraser

    def carry_out(self, prepared: PreparedErasure, after: Sequence[EntryDraft]) -> None:
        """Copy the lines to private notes, and only then take them out of the others, so that a crash loses none."""
        prepared.texts = {path: text for path, text in prepared.texts.items() if not _is_private(path)}
        for path, text_left in prepared.texts.items():
            if not note_paths.is_snapshot(path):
                self._copy_to_private_note(path, text_left)

        taken = self._ledger.get_many(seq for seq, kind in prepared.plan.gone.items() if kind in FORGOTTEN_KINDS)
        wide_seqs = [entry.seq for entry in taken if not audiences.is_private(entry.audience)]
        forgets = erasure_marks(Forget(), "resident", wide_seqs)
        self._eraser.carry_out(ErasureRequest(), prepared, Seclusion(), [*forgets, *after])

    def _copy_to_private_note(self, path: str, text_left: str | None) -> None:
        """Add the lines that a file is about to lose to its namesake under silt/private/, with their sources."""
        private_path = audiences.narrowed_path(path, "private")
        private_text = self._memory_files.read(private_path)
        known_keys = {"", *line_keys(text_left), *line_keys(private_text)}
        whole = self._memory_files.read(path) or ""
        lines = [line for line in whole.splitlines() if line_key(line) not in known_keys]
        if not lines:
            return

        get = self._ledger.get
        traces = traces_of(self._ledger.version(path), get)
        moved = {key: trace for key, trace in traces.items() if key not in known_keys}
        sources = self._ledger.get_many(seq for trace in moved.values() for seq in trace.sources)
        # A version that is cited last would pass for the one before.
        cites = tuple(source.seq for source in sources if source.kind != "memory_commit")
        is_whole_note = text_left is None and private_text is None
        text = whole if is_whole_note else versions.apply_change(private_text, "", "\n".join(lines))
        all_traces = moved | traces_of(self._ledger.version(private_path), get)
        self._memory_files.commit(FileChange(private_path, text, "owner", cites, silent=True, traces=all_traces))


def _is_private(path: str) -> bool:
    return audiences.is_private(audiences.of_path(path))
