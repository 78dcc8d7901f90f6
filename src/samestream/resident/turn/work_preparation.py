"""This module gets the resident ready for each turn or operation."""

from collections.abc import Callable

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_updates import Emit
from samestream.agent.settings import Settings
from samestream.agent.tools.registry import ORDERING_TOOL_NAMES
from samestream.core.entries import EntryDraft, ModelRequest, Usage
from samestream.core.turn.cut_off_calls import answer_open_calls
from samestream.ledger.store import Ledger
from samestream.memory.working_tree import WorkingTree
from samestream.resident.config_reloader import ConfigReloader


class WorkPreparation:
    """Whoever runs a piece of work sets `needs_repair` if it fails, and the repair comes before the next."""

    def __init__(
        self,
        writer: LedgerWriter,
        ledger: Ledger,
        settings: Settings,
        tree: WorkingTree,
        reloader: ConfigReloader,
        finish_last_turn: Callable[[], None],
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._settings = settings
        self._tree = tree
        self._reloader = reloader
        self._finish_last_turn = finish_last_turn
        self.needs_repair = False  # The last work failed, and may have left things open.

    async def prepare(self, emit: Emit) -> None:
        """Take up changes to the config, and repair what the last work left open."""
        needs_repair = self.needs_repair
        problem = await self._reloader.reload_and_apply()
        if problem:
            emit(problem)
        if needs_repair:
            self.repair()

    def repair(self) -> None:
        """Close what a crash has left open. A full disk leaves the same things open."""
        self._tree.finish_last_write(self._settings.secrets)
        request = self._ledger.latest(ModelRequest)
        usage = self._ledger.latest(Usage)
        # Each request is followed by its usage, so one that has none was cut off.
        if request and (not usage or usage.seq < request.seq):
            self._writer.append(request.view, [EntryDraft(Usage(cause="crashed"), cites=(request.seq,))])
        if self._ledger.unanswered_messages():
            for live_visit in self._writer.live_visits.values():
                live_visit.append(*answer_open_calls(live_visit.bench, ORDERING_TOOL_NAMES))
        self._finish_last_turn()
