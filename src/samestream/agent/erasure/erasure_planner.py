"""Working out what a forget or an erase would take away, while the resident goes on with its other work."""

import asyncio
from collections.abc import Sequence

from msgspec.structs import replace

from samestream.agent.erasure.preparation import Preparation, PreparedErasure
from samestream.agent.erasure.selections import LastSearch, check_request
from samestream.agent.settings import Settings
from samestream.agent.symbols.symbol_commands import find_symbol
from samestream.core.api.erasure import ErasureRequest
from samestream.ledger import erasure_queries
from samestream.ledger.file_queries import SILT
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger
from samestream.ledger.symbols import SymbolStore
from samestream.ledger.tasks import is_in_task
from samestream.memory.working_tree import WorkingTree

MAX_TRIES_IN_THREAD = 3


class ErasurePlanner:
    """This turns the owner's request into a plan, which can be shown before it is carried out.

    Any requests after the first choose further entries or notes.
    """

    def __init__(self, ledger: Ledger, settings: Settings, tree: WorkingTree, symbol_store: SymbolStore) -> None:
        self._ledger = ledger
        self._settings = settings
        self._tree = tree
        self._symbol_store = symbol_store
        self._last_search = LastSearch()

    async def preview(self, *requests: ErasureRequest) -> PreparedErasure:
        """Make a plan to be shown. The ledger may have grown by the time that it is ready."""
        checked = self._checked(requests)
        preparation = self._new_preparation()
        try:
            prepared = await asyncio.to_thread(self._run_apart, preparation, checked)
        finally:
            preparation.abandoned.set()  # If this was cancelled, the thread is still at work.
        preparation.abandoned.clear()
        preparation.ledger = self._ledger
        return self._unless_refused(checked[0], prepared)

    async def prepare(self, *requests: ErasureRequest) -> PreparedErasure:
        """Make a plan to be carried out before anything else is awaited."""
        for _ in range(MAX_TRIES_IN_THREAD):
            prepared = await self.preview(*requests)
            if self.is_current(prepared):
                return prepared
        # Background work keeps adding to what goes, and only a plan that does not give way to it can be final.
        return self.prepare_at_once(*requests, with_leftovers=True)

    def prepare_at_once(self, *requests: ErasureRequest, with_leftovers: bool = False) -> PreparedErasure:
        """Make a plan without giving way to other work. This is for one that is known to be small."""
        checked = self._checked(requests)
        return self._unless_refused(checked[0], self._new_preparation().run(checked, with_leftovers=with_leftovers))

    def is_current(self, prepared: PreparedErasure) -> bool:
        """Return whether nothing has been added to the ledger that could be a part of the plan."""
        if self._ledger.head.seq == prepared.upto:
            return True
        is_new = entries.c.seq > prepared.upto
        if erasure_queries.seqs_where(self._ledger, is_new, entries.c.kind.in_(("memory_commit", "erase", "reply"))):
            return False
        gone = prepared.plan.gone
        for entry in self._ledger.where(is_new, entries.c.kind != "file"):
            may_go = not gone.keys().isdisjoint(entry.cites) or prepared.plan.words.is_text_in_entry(entry)
            if may_go and entry.seq not in gone:
                return False
        in_tasks = self._ledger.where(is_new, is_in_task(), entries.c.kind.in_(("remark", "tool_call", "tool_result")))
        return not any(prepared.plan.has_part_of_task(entry.visit) for entry in in_tasks if entry.seq not in gone)

    def _checked(self, requests: Sequence[ErasureRequest]) -> list[ErasureRequest]:
        for request in requests:
            check_request(request)
        first, *others = requests
        if first.symbol is not None:
            first = replace(first, symbol=find_symbol(self._symbol_store, first.symbol).form)
        return [first, *others]

    def _new_preparation(self) -> Preparation:
        return Preparation(self._ledger, self._settings, self._tree.unreadable_paths, self._last_search)

    def _run_apart(self, preparation: Preparation, requests: Sequence[ErasureRequest]) -> PreparedErasure:
        with Ledger(self._ledger.database.open_reader()) as ledger:
            preparation.ledger = ledger
            return preparation.run(requests, with_leftovers=True)

    def _unless_refused(self, request: ErasureRequest, prepared: PreparedErasure) -> PreparedErasure:
        """Only an erase goes on without the notes of a disk that is unplugged. Any other removal can wait for them."""
        if not request.erase:
            self._tree.require_reachable([*prepared.texts, SILT] if request.text else prepared.texts)
        return prepared
