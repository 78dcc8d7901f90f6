"""This module carries out what the owner asks for between turns, such as a sleep."""

from collections.abc import Collection
from functools import partial

from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_updates import Emit
from samestream.agent.turn.notices import PendingNotices
from samestream.agent.visit_context import VisitContext
from samestream.core.api.imports import DistillResult
from samestream.core.bench import drops
from samestream.core.entries import Entry, Opinion, Setback, Sleep
from samestream.errors import RequestError, SamestreamError, VisitLapsedError
from samestream.i18n import Phrase, tell_cause
from samestream.ledger.store import Ledger
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.trust.lanes import Lanes, lane_argument
from samestream.resident.trust.visit_manager import VisitManager
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.operations import Operation
from samestream.resident.turn.visit_contexts import VisitContexts


class OwnerCommands:
    """Each command queues an operation in the inbox, and waits for what comes of it."""

    def __init__(
        self,
        writer: LedgerWriter,
        ledger: Ledger,
        notices: PendingNotices,
        lanes: Lanes,
        visit_manager: VisitManager,
        contexts: VisitContexts,
        inbox: Inbox,
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._notices = notices
        self._lanes = lanes
        self._visit_manager = visit_manager
        self._contexts = contexts
        self._inbox = inbox

    async def sleep(self, line: OpenLine) -> list[Phrase]:
        """Run a sleep, and return what the owner is told of it."""
        context = self._context_for(line.lane)
        seq_before = self._ledger.head.seq
        work = partial(context.sleep_runner.sleep, "owner", ())
        await self._inbox.add(Operation(work, context.live_visit, line.id)).wait()
        summary = self._ledger.latest(Sleep)
        if summary and summary.seq > seq_before and summary.actor == "agent":
            return self._notices.take()
        setback = self._ledger.latest(Setback)
        if setback and setback.seq > seq_before and isinstance(setback.body, Setback):
            self._notices.discard([setback.seq])
            raise SamestreamError("notice.no_sleep", why=tell_cause(setback.body.cause, setback.body.detail))
        return [*self._notices.take(), Phrase("notice.awake")]

    async def cross_check(self, line: OpenLine, name: str) -> Entry:
        """Have the named model give a second opinion, and return its entry."""
        context = self._context_for(line.lane)
        work = partial(context.second_opinions.cross_check, name)
        await self._inbox.add(Operation(work, context.live_visit, line.id)).wait()
        opinion = self._ledger.latest(Opinion)
        assert opinion
        return opinion

    async def distill(self, line: OpenLine) -> DistillResult:
        """Distill one batch of imported history."""
        context = self._context_for(line.lane)
        results = []

        async def work(emit: Emit) -> None:
            results.append(await context.distiller().distill_batch(emit))

        await self._inbox.add(Operation(work, context.live_visit, line.id)).wait()
        return results[0]

    async def drop(self, line: OpenLine, seqs: Collection[int]) -> None:
        """Take entries off the bench. It waits for any turn, whose requests rest on the bench as it is."""

        async def work(_: Emit) -> None:
            self._drop_now(line.lane, seqs)

        self._writer.require("write")
        await self._inbox.add(Operation(work, line=line.id)).wait()

    def _drop_now(self, lane: int, seqs: Collection[int]) -> None:
        """Record the drop. Raise if any of the entries is not on the bench, or must stay there."""
        live_visit = self._lanes.preview(lane)
        if not self._writer.is_on_ledger(live_visit) and not live_visit.view.bench:
            live_visit = self._writer.main  # The next visit would use the main bench, so none has to be opened.
        rows = drops.droppable_rows(live_visit.bench, ())
        droppable_seqs = {row.entry.seq for row in rows if row.entry.kind != "turn"}
        refused_seqs = set(seqs) - droppable_seqs
        if refused_seqs:
            raise RequestError("request.not_on_bench", seq=min(refused_seqs))
        drop = drops.drop_chosen(rows, seqs, "owner")
        live_visit.append(replace(drop, actor="owner"))

    def _context_for(self, lane: int) -> VisitContext:
        """Return the context of the lane's visit, which is opened if need be. Raise if it must first be renewed."""
        self._writer.require("write")
        if self._lanes.preview(lane).state.held:
            raise VisitLapsedError("trust.lapsed", which=lane_argument(lane))
        return self._contexts.of(self._visit_manager.ensure_visit(lane))
