"""This module gets the resident ready for each turn or operation."""

from collections.abc import Callable

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_updates import Emit
from samestream.agent.settings import Settings
from samestream.agent.tools.registry import ORDERING_TOOL_NAMES
from samestream.core.entries import EntryDraft, ToolResult, Usage
from samestream.core.fold import Bench
from samestream.core.turn.cut_off_calls import NOT_STARTED, answer_open_calls, declined, find_open_calls, still_waits
from samestream.ledger import history
from samestream.ledger.store import Ledger
from samestream.ledger.work import reason_for_declining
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
        withdraw_order: Callable[[int], None],
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._settings = settings
        self._tree = tree
        self._reloader = reloader
        self._finish_last_turn = finish_last_turn
        self._withdraw_order = withdraw_order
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
        """Close what a crash has left open. A full disk leaves the same things open.

        A background task finishes its own calls, and a request that it sent since this start may be under way.
        """
        self._tree.finish_last_write(self._settings.secrets)
        for request in history.open_requests(self._ledger):
            if request.epoch < self._ledger.head.epoch or not self._writer.is_in_task(request):
                self._writer.append(request.view, [EntryDraft(Usage(cause="crashed"), cites=(request.seq,))])
        if self._ledger.unanswered_messages():
            for live_visit in self._writer.live_visits.values():
                if live_visit.task:
                    continue
                known = self._settle_orders(live_visit.bench)
                live_visit.append(*answer_open_calls(live_visit.bench, ORDERING_TOOL_NAMES, known))
        self._finish_last_turn()

    def _settle_orders(self, bench: Bench) -> dict[int, ToolResult]:
        """Withdraw what a cut-off turn held back, which would now begin out of turn. Return the results that are known.

        The owner's approval stands if no unanswered call comes before its order.
        """
        calls = [call.seq for call in find_open_calls(bench) if call.visit == bench.view.visit]
        if not calls:
            return {}
        known = {}
        for order in self._writer.work_items.since(calls[0]):
            call = order.entry.cites[0] if order.entry.cites else None
            if call is None or call not in calls:
                continue
            if order.state == "approved" and (order.needed_no_answer or call != calls[0]):
                self._withdraw_order(order.seq)
                known[call] = NOT_STARTED
            elif order.state == "withdrawn":
                known[call] = NOT_STARTED
            elif order.state == "declined":
                known[call] = declined(order.seq, reason_for_declining(self._ledger, order))
            elif order.state == "waiting":
                known[call] = still_waits(order.seq)
        return known
