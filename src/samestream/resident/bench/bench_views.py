"""The owner's look at a bench: their line's own, another visit's, or one that would be if something were said."""

from collections.abc import Callable
from typing import NamedTuple

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.models import requests
from samestream.agent.visit_context import VisitContext
from samestream.core.api.bench import MOST_POINTS, BenchChoice, BenchQuery, BenchReport, BenchSizePoint, BenchSizes
from samestream.core.entries import ModelRequest, Visit
from samestream.core.fold import Bench
from samestream.core.times import moment
from samestream.core.trust import contracts, visits
from samestream.core.trust.visits import VisitState
from samestream.errors import RequestError
from samestream.home.clock import now
from samestream.ledger import benches, history
from samestream.ledger.store import Ledger
from samestream.resident.channels.chats import Chats
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.trust.lanes import Lanes
from samestream.resident.turn.visit_contexts import VisitContexts

NEW_ROOM = "room"


class BenchSnapshot(NamedTuple):
    bench: Bench
    upto: int


class BenchViews:
    def __init__(
        self,
        writer: LedgerWriter,
        ledger: Ledger,
        lanes: Lanes,
        contexts: VisitContexts,
        chats: Chats,
        sync_from_disk: Callable[[], None],
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._lanes = lanes
        self._contexts = contexts
        self._chats = chats
        self._sync_from_disk = sync_from_disk

    def choices(self) -> list[BenchChoice]:
        """List the benches that the owner can look at."""
        presets = [BenchChoice(scope, contract=contract) for scope, contract in contracts.PRESETS.items()]
        rooms = [BenchChoice(str(c.room), f"{c.channel} {c.addresses[-1]}") for c in self._chats.values() if c.room]
        others = [
            BenchChoice(str(each.view.visit), f"#{each.view.visit} {each.contract.scope}")
            for each in self._lanes.owners_visits()
            if each.lane
        ]
        return [*presets, BenchChoice(NEW_ROOM), *rooms, *others]

    def snapshot(self, line: OpenLine, asked: BenchQuery) -> BenchSnapshot:
        if asked.at is None:
            context = self._context_for(line, asked.view)
            return BenchSnapshot(context.carry_over.preview_bench(), self._ledger.head.seq)
        entry, request, _ = requests.find_request(self._ledger, asked.at)
        return BenchSnapshot(requests.bench_of(self._ledger, entry, request), request.upto)

    def report(self, line: OpenLine, asked: BenchQuery) -> BenchReport:
        """Report on a past request, or on the bench as the next would find it."""
        if asked.at is not None:
            return requests.replay_with_account(self._ledger, asked.at)
        self._sync_from_disk()
        context = self._context_for(line, asked.view) if asked.view else self._contexts.for_lane(line.lane)
        transcript = context.planner.preview(context.carry_over.preview_bench())
        tokens = context.selector.estimate_tokens(transcript)
        return requests.bench_report(transcript, context.selector.target, self._ledger.head.seq, tokens)

    def sizes(self, line: OpenLine, asked: BenchQuery) -> BenchSizes:
        """Return the sizes of the latest requests on that bench, or of those around a past one."""
        ledger = self._ledger
        context = self._context_for(line, asked.view)
        bench = context.live_visit.view.bench
        last = ledger.head.seq
        if asked.at is not None:
            entry = requests.find_request(ledger, asked.at)[0]
            bench = entry.bench
            last = min(last, entry.seq + MOST_POINTS * 2)
        found = history.requests(ledger, bench, last + 1, MOST_POINTS)[::-1]
        counted = history.counted(ledger, bench, found[0].seq, MOST_POINTS) if found else {}
        points = [
            BenchSizePoint(each.seq, moment(each.at), counted.get(each.seq) or each.body.estimate)
            for each in found
            if isinstance(each.body, ModelRequest) and not each.body.errand
        ]
        sleeps = history.sleeps(ledger, bench, points[0].seq, last) if points else []
        return BenchSizes(points, sleeps, context.selector.bench_target)

    def _context_for(self, line: OpenLine, view: str) -> VisitContext:
        if not view:
            return self._contexts.for_lane_or_main(line.lane)
        if view.isdecimal() and len(view) < 19 and (visit_state := benches.visit_state_of(self._ledger, int(view))):
            return self._contexts.new(self._lanes.preview(visit_state.terms.lane))
        if view != NEW_ROOM and view not in contracts.NAMES:
            raise RequestError("request.no_view")
        seq = self._writer.next_seq
        terms = Visit(contracts.ROOM if view == NEW_ROOM else contracts.PRESETS[contracts.NAMES[view]], seq)
        imagined = VisitState(visits.view_of(seq, terms, None, view == NEW_ROOM), terms, now())
        return self._contexts.new(self._writer.make_live_visit(imagined))
