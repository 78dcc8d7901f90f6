"""This module shows the owner a bench: their line's own, another visit's, or that of a visit not yet opened."""

from collections.abc import Callable
from typing import NamedTuple

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.models import past_requests
from samestream.agent.visit_context import VisitContext
from samestream.core.api.bench import MAX_SIZE_POINTS, BenchChoice, BenchQuery, BenchReport, BenchSizePoint, BenchSizes
from samestream.core.entries import ModelRequest, Visit
from samestream.core.fold import Bench
from samestream.core.timestamps import to_iso_time
from samestream.core.trust import contracts, visits
from samestream.core.trust.visits import VisitState
from samestream.errors import RequestError
from samestream.home.clock import now
from samestream.ledger import history
from samestream.ledger.store import Ledger
from samestream.ledger.visits import visit_state_of
from samestream.resident.channels.chats import Chats
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.trust.lanes import Lanes
from samestream.resident.turn.visit_contexts import VisitContexts

NEW_ROOM = "room"  # This view stands for a group that has not spoken yet.
MAX_SEQ_DIGITS = 18  # A longer number may not fit in the database's integers.


class BenchSnapshot(NamedTuple):
    """This is a bench as it stood once the entry `upto` had been folded."""

    bench: Bench
    upto: int


class BenchViews:
    """This answers questions about benches without opening a visit or asking a model."""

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
        rooms = [
            BenchChoice(str(chat.room), f"{chat.channel} {chat.addresses[-1]}")
            for chat in self._chats.values()
            if chat.room
        ]
        other_visits = [
            BenchChoice(str(live_visit.view.visit), f"#{live_visit.view.visit} {live_visit.contract.scope}")
            for live_visit in self._lanes.owners_visits()
            if live_visit.lane
        ]
        return [*presets, BenchChoice(NEW_ROOM), *rooms, *other_visits]

    def snapshot(self, line: OpenLine, query: BenchQuery) -> BenchSnapshot:
        """Return the bench of a past request, or the bench as the next request would find it."""
        if query.at is None:
            context = self._context_for(line, query.view)
            return BenchSnapshot(context.carry_over.preview_bench(), self._ledger.head.seq)
        entry, request, _ = past_requests.find_request(self._ledger, query.at)
        return BenchSnapshot(past_requests.bench_of(self._ledger, entry, request), request.upto)

    def report(self, line: OpenLine, query: BenchQuery) -> BenchReport:
        """Report on a past request, or on the bench as the next would find it."""
        if query.at is not None:
            return past_requests.replay_with_account(self._ledger, query.at)
        self._sync_from_disk()
        context = self._context_for(line, query.view) if query.view else self._contexts.for_lane(line.lane)
        transcript = context.planner.preview(context.carry_over.preview_bench())
        tokens = context.selector.estimate_tokens(transcript)
        return past_requests.bench_report(transcript, context.selector.target, self._ledger.head.seq, tokens)

    def sizes(self, line: OpenLine, query: BenchQuery) -> BenchSizes:
        """Return the sizes of the latest requests on that bench, or of those around a past one."""
        ledger = self._ledger
        context = self._context_for(line, query.view)
        bench = context.live_visit.view.bench
        last_seq = ledger.head.seq
        if query.at is not None:
            entry = past_requests.find_request(ledger, query.at)[0]
            bench = entry.bench
            last_seq = min(last_seq, entry.seq + MAX_SIZE_POINTS * 2)
        request_entries = history.requests(ledger, bench, last_seq + 1, MAX_SIZE_POINTS)[::-1]
        reported_tokens: dict[int, int] = {}
        if request_entries:
            reported_tokens = history.reported_input_tokens(ledger, bench, request_entries[0].seq, MAX_SIZE_POINTS)
        points = []
        for entry in request_entries:
            if isinstance(entry.body, ModelRequest) and not entry.body.errand:
                tokens = reported_tokens.get(entry.seq) or entry.body.estimate
                points.append(BenchSizePoint(entry.seq, to_iso_time(entry.at), tokens))
        sleeps = history.sleeps(ledger, bench, points[0].seq, last_seq) if points else []
        return BenchSizes(points, sleeps, context.selector.bench_target)

    def _context_for(self, line: OpenLine, view: str) -> VisitContext:
        """Return the context for a view: a visit's number, a contract's name, `NEW_ROOM`, or "" for the line's own."""
        if not view:
            return self._contexts.for_lane_or_main(line.lane)
        if view.isdecimal() and len(view) <= MAX_SEQ_DIGITS:
            visit_state = visit_state_of(self._ledger, int(view))
            if visit_state:
                return self._contexts.new(self._lanes.preview(visit_state.terms.lane))
        is_room = view == NEW_ROOM
        if not is_room and view not in contracts.SCOPE_BY_NAME:
            raise RequestError("request.no_view")

        # Make up the visit that would open next under that contract. It never reaches the ledger.
        seq = self._writer.next_seq
        contract = contracts.ROOM_CONTRACT if is_room else contracts.PRESETS[contracts.SCOPE_BY_NAME[view]]
        terms = Visit(contract, seq)
        visit_state = VisitState(visits.view_of(seq, terms, None, room=is_room), terms, now())
        return self._contexts.new(self._writer.make_live_visit(visit_state))
