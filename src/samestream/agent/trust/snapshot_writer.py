"""Writing the snapshot of a visit that closes."""

from samestream.agent.live_updates import Emit
from samestream.agent.live_visit import LiveVisit
from samestream.agent.memory.memory_files import FileChange, MemoryFiles
from samestream.agent.settings import Settings
from samestream.agent.sleep.settler import Settler
from samestream.core.bench.transcript import ROW_KINDS
from samestream.core.entries import Entry
from samestream.core.erasure.plan import CONTENT
from samestream.core.times import dated
from samestream.core.trust import snapshots
from samestream.home.clock import now
from samestream.ledger.store import Ledger

# A snapshot cites what it saw, or an erase would miss its paraphrase. So a kind is a source unless it is listed here.
UNCITED = {"remark", "tool_call", "failure", "errand", "memory_commit", "gloss", "bulletin"}
SOURCES = (ROW_KINDS & CONTENT) - UNCITED


class SnapshotWriter:
    def __init__(
        self, live_visit: LiveVisit, ledger: Ledger, settings: Settings, settler: Settler, memory_files: MemoryFiles
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._settler = settler
        self._memory_files = memory_files

    async def write(self, ask_model: bool, emit: Emit) -> Entry:
        """Without `ask_model`, the file says only where to look."""
        state = self._live_visit.state
        path = snapshots.path_of(state, dated(state.began, self._settings.zone).date())
        if version := self._ledger.version(path):  # It was written before a crash.
            return version
        before = self._ledger.tip.seq
        answer = await self._settler.sum_up(emit) if ask_model else None
        errands = [
            entry for entry in self._ledger.after(before) if entry.kind == "errand"
        ]  # They cite the notes shown.
        shown = [row.entry for row in self._live_visit.bench.rows if row.entry.kind in SOURCES]
        own = [entry.seq for entry in shown if entry.visit == state.view.visit and entry.kind in ("message", "sleep")]
        text = snapshots.text_of(state, now(), answer, own)
        sources = (state.view.visit, *sorted(entry.seq for entry in (*shown, *errands)))
        change = FileChange(path, text, "agent" if answer else "resident", sources, silent=True)
        return self._memory_files.commit(change, self._live_visit)
