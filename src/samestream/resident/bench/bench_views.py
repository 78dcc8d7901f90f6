"""The owner's look at a bench: their line's own, another visit's, or one that would be if something were said."""

from typing import NamedTuple

from samestream.agent.ledger_writer import Seat
from samestream.agent.models import requests
from samestream.agent.models.requester import Asker
from samestream.agent.trust import carry_over
from samestream.agent.visit_context import Setting
from samestream.core.api.history import POINTS, Looking, Point, Sizes, Viewpoint
from samestream.core.api.turn import Context
from samestream.core.entries import ModelRequest, Visit
from samestream.core.fold import Bench
from samestream.core.times import moment
from samestream.core.trust import contracts, visits
from samestream.core.trust.audiences import is_room
from samestream.core.trust.visits import Stay
from samestream.home.clock import now
from samestream.i18n import SamestreamError
from samestream.ledger import benches, history
from samestream.resident.identity.lines import OpenLine
from samestream.resident.resident import Resident

NEW_ROOM = "room"


class Sight(NamedTuple):
    bench: Bench
    upto: int


def viewpoints(resident: Resident) -> list[Viewpoint]:
    rooms = [Viewpoint(str(c.room), f"{c.channel} {c.addresses[-1]}") for c in resident.chats.values() if c.room]
    stays = [seat.stay for seat in resident.stream.seats.values() if not is_room(seat.view.audience)]
    others = [Viewpoint(str(s.view.visit), f"#{s.view.visit} {s.contract.scope}") for s in stays if s.terms.lane]
    presets = [Viewpoint(scope, contract=contract) for scope, contract in contracts.PRESETS.items()]
    return [*presets, Viewpoint(NEW_ROOM), *rooms, *others]


def sight(resident: Resident, line: OpenLine, asked: Looking) -> Sight:
    if asked.at is None:
        return Sight(carry_over.supposed(_asker(resident, line, asked.view).setting), resident.ledger.head.seq)
    entry, made, _ = requests.recorded(resident.ledger, asked.at)
    return Sight(requests.bench_of(resident.ledger, entry, made), made.upto)


def context(resident: Resident, line: OpenLine, asked: Looking) -> Context:
    """Of a past request, or of the bench as the next would find it."""
    if asked.at is not None:
        return requests.accounted(resident.ledger, asked.at)
    resident.current()
    asker = _asker(resident, line, asked.view) if asked.view else resident.asker(line)
    transcript, target = asker.preview(carry_over.supposed(asker.setting)), asker.setting.model.target
    return requests.show(transcript, target, resident.ledger.head.seq, asker.gauge.estimate(transcript, target))


def sizes(resident: Resident, line: OpenLine, asked: Looking) -> Sizes:
    """Of the latest requests on that bench, or of those around a past one."""
    ledger, setting = resident.ledger, _asker(resident, line, asked.view).setting
    bench, last = setting.seat.view.bench, ledger.head.seq
    if asked.at is not None:
        entry = requests.recorded(ledger, asked.at)[0]
        bench, last = entry.bench, min(last, entry.seq + POINTS * 2)
    found = history.requests(ledger, bench, last + 1, POINTS)[::-1]
    counted = history.counted(ledger, bench, found[0].seq, POINTS) if found else {}
    points = [
        Point(each.seq, moment(each.at), counted.get(each.seq) or each.body.estimate)
        for each in found
        if isinstance(each.body, ModelRequest) and not each.body.errand
    ]
    return Sizes(points, history.sleeps(ledger, bench, points[0].seq, last) if points else [], setting.bench_target)


def _asker(resident: Resident, line: OpenLine, view: str) -> Asker:
    if not view:
        return resident.view(line)
    if view.isdecimal() and len(view) < 19 and (stay := benches.stay_of(resident.ledger, int(view))):
        seat = resident.inbox.trustee.preview(stay.terms.lane)
    elif view == NEW_ROOM or view in contracts.NAMES:
        seq = resident.ledger.tip.seq + 1
        terms = Visit(contracts.ROOM if view == NEW_ROOM else contracts.PRESETS[contracts.NAMES[view]], seq)
        seat = Seat(resident.stream, Stay(visits.view_of(seq, terms, None, view == NEW_ROOM), terms, now()))
    else:
        raise SamestreamError("request.no_view")
    return Asker(Setting(resident.house, seat))
