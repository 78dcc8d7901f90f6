"""Writing the snapshot of a visit that closes."""

from samestream.agent.live_updates import Emit
from samestream.agent.live_visit import LiveVisit
from samestream.agent.memory.memory_files import FileChange, MemoryFiles
from samestream.agent.settings import Settings
from samestream.agent.sleep.settler import Settler
from samestream.core.bench.steps import ROW_KINDS
from samestream.core.entries import Entry
from samestream.core.erasure.text_matches import ERASABLE_KINDS
from samestream.core.timestamps import to_datetime
from samestream.core.trust import snapshots
from samestream.home.clock import now
from samestream.ledger.store import Ledger

# A snapshot cites what it saw, or an erase would miss its paraphrase. So a kind is a source unless it is listed here.
UNCITED_KINDS = {"remark", "tool_call", "failure", "errand", "memory_commit", "gloss", "bulletin"}
CITED_KINDS = (ROW_KINDS & ERASABLE_KINDS) - UNCITED_KINDS


class SnapshotWriter:
    """This saves a short account of a visit in snapshots/, for the next visit to start from."""

    def __init__(
        self, live_visit: LiveVisit, ledger: Ledger, settings: Settings, settler: Settler, memory_files: MemoryFiles
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._settler = settler
        self._memory_files = memory_files

    async def write(self, ask_model: bool, emit: Emit) -> Entry:
        """Commit the snapshot and return its version. Without `ask_model`, it only says where to look."""
        state = self._live_visit.state
        path = snapshots.path_of(state, to_datetime(state.began_at, self._settings.zone).date())
        existing = self._ledger.version(path)
        if existing:  # It was written before a crash.
            return existing

        seq_before = self._ledger.tip.seq
        answer = await self._settler.sum_up(emit) if ask_model else None
        # The questions are sources too, because they cite the notes that the model was shown.
        questions = [entry for entry in self._ledger.after(seq_before) if entry.kind == "errand"]
        shown = [row.entry for row in self._live_visit.bench.rows if row.entry.kind in CITED_KINDS]
        of_this_visit = [entry for entry in shown if entry.visit == state.view.visit]
        own_seqs = [entry.seq for entry in of_this_visit if entry.kind in ("message", "sleep")]

        text = snapshots.text_of(state, now(), answer, own_seqs)
        sources = (state.view.visit, *sorted(entry.seq for entry in (*shown, *questions)))
        change = FileChange(path, text, "agent" if answer else "resident", sources, silent=True)
        return self._memory_files.commit(change, self._live_visit)
