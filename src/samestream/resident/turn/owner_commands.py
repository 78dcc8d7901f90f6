"""What the owner asks for between turns, such as a sleep, and waiting for what came of it."""

from collections.abc import Collection
from functools import partial

from msgspec.structs import replace

from samestream.agent.imports import distiller
from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.models import second_opinions
from samestream.agent.models.requester import Emit
from samestream.agent.sleep.sleep_runner import SleepRunner
from samestream.core.api.imports import DistillResult
from samestream.core.bench import drops
from samestream.core.entries import Entry, Opinion, Setback, Sleep
from samestream.errors import RequestError, SamestreamError, VisitLapsedError
from samestream.i18n import Phrase, tell_cause
from samestream.resident.identity.lines import OpenLine
from samestream.resident.trust.visit_manager import which
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.operations import Operation


class OwnerCommands:
    def __init__(self, writer: LedgerWriter, inbox: Inbox) -> None:
        self._writer, self._inbox = writer, inbox

    async def sleep(self, line: OpenLine) -> list[Phrase]:
        """Gives what came of it."""
        sleep_runner = self._sleep_runner(line.lane)
        ledger, news, before = self._writer.ledger, self._writer.notices, self._writer.ledger.head.seq
        await self._inbox.add(
            Operation(partial(sleep_runner.sleep, "owner", ()), sleep_runner.requester.context.live_visit, line.id)
        ).finished()
        if ledger.latest_seq([Sleep]) > before:
            return news.take()
        if (failed := ledger.latest(Setback)) and failed.seq > before and isinstance(failed.body, Setback):
            news.strike([failed.seq])
            raise SamestreamError("notice.no_sleep", why=tell_cause(failed.body.cause, failed.body.detail))
        return [*news.take(), Phrase("notice.awake")]

    async def cross_check(self, line: OpenLine, name: str) -> Entry:
        requester = self._sleep_runner(line.lane).requester
        await self._inbox.add(
            Operation(partial(second_opinions.cross_check, requester, name), requester.context.live_visit, line.id)
        ).finished()
        opinion = self._writer.ledger.latest(Opinion)
        assert opinion
        return opinion

    async def distill(self, line: OpenLine) -> DistillResult:
        requester, done = self._sleep_runner(line.lane).requester, []

        async def work(emit: Emit) -> None:
            done.append(await distiller.step(requester, emit))

        await self._inbox.add(Operation(work, requester.context.live_visit, line.id)).finished()
        return done[0]

    async def drop(self, line: OpenLine, seqs: Collection[int]) -> None:
        """Between turns, since a request under way rests on the bench as it is."""

        async def work(_: Emit) -> None:
            live_visit = self._inbox.visit_manager.preview(line.lane)
            live_visit = (
                live_visit
                if live_visit in self._writer.live_visits.values() or live_visit.view.bench
                else self._writer.main
            )
            rows = drops.optional(live_visit.bench, ())
            if wrong := set(seqs) - {row.entry.seq for row in rows if row.entry.kind != "turn"}:
                raise RequestError("request.not_on_bench", seq=min(wrong))
            live_visit.append(replace(drops.let_go(rows, seqs, "owner"), actor="owner"))

        self._writer.require("write")
        await self._inbox.add(Operation(work, None, line.id)).finished()

    async def news(self, lane: int) -> list[Phrase]:
        """What the owner has not been told, once any sleep or closing under way has ended."""
        self._inbox.visit_manager.look()
        if operation := self._inbox.operations.urgent:
            await operation.done.wait()
        await self._inbox.closings(lane)
        return self._writer.notices.take()

    async def closed(self, lane: int | None, wait: bool = True) -> list[Phrase]:
        """The same, for an owner who has just closed a visit."""
        done = not wait or await self._inbox.closings(lane)
        return self._writer.notices.take() + [Phrase("closed.soon")] * (not done)

    def _sleep_runner(self, lane: int) -> SleepRunner:
        self._writer.require("write")
        if self._inbox.visit_manager.preview(lane).state.held:
            raise VisitLapsedError("trust.lapsed", which=which(lane))
        return self._inbox.sleep_runner(self._inbox.visit_manager.live_visit_for(lane))
