"""What the owner asks for between turns, such as a sleep. Each method waits for what came of it."""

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
        """Return what the owner is told of it."""
        context = self._context_for(line.lane)
        before = self._ledger.head.seq
        work = partial(context.sleep_runner.sleep, "owner", ())
        await self._inbox.add(Operation(work, context.live_visit, line.id)).wait()
        if self._ledger.latest_seq([Sleep]) > before:
            return self._notices.take()
        failed = self._ledger.latest(Setback)
        if failed and failed.seq > before and isinstance(failed.body, Setback):
            self._notices.discard([failed.seq])
            raise SamestreamError("notice.no_sleep", why=tell_cause(failed.body.cause, failed.body.detail))
        return [*self._notices.take(), Phrase("notice.awake")]

    async def cross_check(self, line: OpenLine, name: str) -> Entry:
        context = self._context_for(line.lane)
        work = partial(context.second_opinions.cross_check, name)
        await self._inbox.add(Operation(work, context.live_visit, line.id)).wait()
        opinion = self._ledger.latest(Opinion)
        assert opinion
        return opinion

    async def distill(self, line: OpenLine) -> DistillResult:
        context = self._context_for(line.lane)
        results = []

        async def work(emit: Emit) -> None:
            results.append(await context.distiller().distill_batch(emit))

        await self._inbox.add(Operation(work, context.live_visit, line.id)).wait()
        return results[0]

    async def drop(self, line: OpenLine, seqs: Collection[int]) -> None:
        """It runs between turns, because a request under way rests on the bench as it is."""

        async def work(_: Emit) -> None:
            live_visit = self._lanes.preview(line.lane)
            if not self._writer.is_on_ledger(live_visit) and not live_visit.view.bench:
                live_visit = self._writer.main
            rows = drops.optional(live_visit.bench, ())
            if wrong := set(seqs) - {row.entry.seq for row in rows if row.entry.kind != "turn"}:
                raise RequestError("request.not_on_bench", seq=min(wrong))
            live_visit.append(replace(drops.let_go(rows, seqs, "owner"), actor="owner"))

        self._writer.require("write")
        await self._inbox.add(Operation(work, None, line.id)).wait()

    def _context_for(self, lane: int) -> VisitContext:
        self._writer.require("write")
        if self._lanes.preview(lane).state.held:
            raise VisitLapsedError("trust.lapsed", which=lane_argument(lane))
        return self._contexts.of(self._visit_manager.ensure_visit(lane))
