"""The owner's look at a bench: their line's own, another visit's, or one that would be if something were said."""

from typing import NamedTuple

from samestream.agent.ledger_writer import LiveVisit
from samestream.agent.models import requests
from samestream.agent.models.requester import ModelRequester
from samestream.agent.trust import carry_over
from samestream.agent.visit_context import VisitContext
from samestream.core.api.bench import MOST_POINTS, BenchChoice, BenchQuery, BenchReport, BenchSizePoint, BenchSizes
from samestream.core.entries import ModelRequest, Visit
from samestream.core.fold import Bench
from samestream.core.times import moment
from samestream.core.trust import contracts, visits
from samestream.core.trust.audiences import is_room
from samestream.core.trust.visits import VisitState
from samestream.errors import RequestError
from samestream.home.clock import now
from samestream.ledger import benches, history
from samestream.resident.identity.lines import OpenLine
from samestream.resident.resident import Resident

NEW_ROOM = "room"


class BenchSnapshot(NamedTuple):
    bench: Bench
    upto: int


def viewpoints(resident: Resident) -> list[BenchChoice]:
    rooms = [BenchChoice(str(c.room), f"{c.channel} {c.addresses[-1]}") for c in resident.chats.values() if c.room]
    visit_states = [
        live_visit.state for live_visit in resident.writer.live_visits.values() if not is_room(live_visit.view.audience)
    ]
    others = [
        BenchChoice(str(s.view.visit), f"#{s.view.visit} {s.contract.scope}") for s in visit_states if s.terms.lane
    ]
    presets = [BenchChoice(scope, contract=contract) for scope, contract in contracts.PRESETS.items()]
    return [*presets, BenchChoice(NEW_ROOM), *rooms, *others]


def sight(resident: Resident, line: OpenLine, asked: BenchQuery) -> BenchSnapshot:
    if asked.at is None:
        return BenchSnapshot(
            carry_over.supposed(_requester(resident, line, asked.view).context), resident.ledger.head.seq
        )
    entry, made, _ = requests.recorded(resident.ledger, asked.at)
    return BenchSnapshot(requests.bench_of(resident.ledger, entry, made), made.upto)


def context(resident: Resident, line: OpenLine, asked: BenchQuery) -> BenchReport:
    """Of a past request, or of the bench as the next would find it."""
    if asked.at is not None:
        return requests.accounted(resident.ledger, asked.at)
    resident.current()
    requester = _requester(resident, line, asked.view) if asked.view else resident.requester(line)
    transcript, target = requester.preview(carry_over.supposed(requester.context)), requester.context.model.target
    return requests.show(
        transcript, target, resident.ledger.head.seq, requester.token_gauge.estimate(transcript, target)
    )


def sizes(resident: Resident, line: OpenLine, asked: BenchQuery) -> BenchSizes:
    """Of the latest requests on that bench, or of those around a past one."""
    ledger, context = resident.ledger, _requester(resident, line, asked.view).context
    bench, last = context.live_visit.view.bench, ledger.head.seq
    if asked.at is not None:
        entry = requests.recorded(ledger, asked.at)[0]
        bench, last = entry.bench, min(last, entry.seq + MOST_POINTS * 2)
    found = history.requests(ledger, bench, last + 1, MOST_POINTS)[::-1]
    counted = history.counted(ledger, bench, found[0].seq, MOST_POINTS) if found else {}
    points = [
        BenchSizePoint(each.seq, moment(each.at), counted.get(each.seq) or each.body.estimate)
        for each in found
        if isinstance(each.body, ModelRequest) and not each.body.errand
    ]
    return BenchSizes(
        points, history.sleeps(ledger, bench, points[0].seq, last) if points else [], context.bench_target
    )


def _requester(resident: Resident, line: OpenLine, view: str) -> ModelRequester:
    if not view:
        return resident.view(line)
    if view.isdecimal() and len(view) < 19 and (visit_state := benches.visit_state_of(resident.ledger, int(view))):
        live_visit = resident.inbox.visit_manager.preview(visit_state.terms.lane)
    elif view == NEW_ROOM or view in contracts.NAMES:
        seq = resident.ledger.tip.seq + 1
        terms = Visit(contracts.ROOM if view == NEW_ROOM else contracts.PRESETS[contracts.NAMES[view]], seq)
        live_visit = LiveVisit(
            resident.writer, VisitState(visits.view_of(seq, terms, None, view == NEW_ROOM), terms, now())
        )
    else:
        raise RequestError("request.no_view")
    return ModelRequester(VisitContext(resident.services, live_visit))
