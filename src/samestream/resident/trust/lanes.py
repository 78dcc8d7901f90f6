"""This module finds the visit that a line's next message goes to.

When a visit closes, the line's next message opens another. Such a series of visits is a lane, and a line remembers
its lane rather than any one visit. Lane 0 holds the standing visit, which all lines without a visit of their own share.
"""

from typing import NamedTuple

from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_visit import LiveVisit
from samestream.core.api.trust import TrustInfo
from samestream.core.entries import MAIN, Contract, Revocation, Visit
from samestream.core.trust import visits
from samestream.core.trust.audiences import is_room
from samestream.core.trust.visits import VisitState
from samestream.errors import NotFoundError, SamestreamError
from samestream.home.clock import now
from samestream.ledger.store import Ledger
from samestream.ledger.visits import last_visit_of_lane, visit_state_of
from samestream.resident.trust.default_contract import DefaultContract
from samestream.resident.trust.expiry_timer import ExpiryTimer


class NextVisit(NamedTuple):
    """This holds the terms on which a lane's next visit would open."""

    visit: Visit
    manner: str
    last: VisitState | None  # This is the lane's visit before it.


class WayBack(NamedTuple):
    """This says where a lane that is off the record goes back to."""

    lane: int
    contract: Contract
    earlier: VisitState | None  # This visit is gone on with. With None, the line only joins the standing visit.


class Lanes:
    """This finds a lane's open visit, or works out the terms of its next one. Only `VisitManager` opens visits."""

    def __init__(
        self, writer: LedgerWriter, ledger: Ledger, contract_source: DefaultContract, expiry: ExpiryTimer
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._contract_source = contract_source
        self._expiry = expiry

    def lane_of(self, visit: int, device: int | None = None) -> int:
        """Return a visit's lane.

        If `device` names a limited device, the visit must belong to it. If it is 0, the visit must belong to no
        limited device. If it is None, the visit may be any device's.
        """
        if not visit:
            return 0
        state = visit_state_of(self._ledger, visit)
        if not state or is_room(state.view.audience) or device not in (None, limited_device_of(state)):
            raise NotFoundError("request.no_visit", visit=visit)
        return state.terms.lane

    def owners_visits(self) -> list[LiveVisit]:
        """Return the visits that are not yet closed, other than those of groups."""
        return [live_visit for live_visit in self._writer.live_visits.values() if not is_room(live_visit.view.audience)]

    def find_open_visit(self, lane: int) -> LiveVisit | None:
        """Return the lane's visit that is open, if it has one."""
        for live_visit in self._writer.live_visits.values():
            if live_visit.lane == lane and live_visit.state.is_open:
                return live_visit
        return None

    def usable_visit(self, lane: int) -> LiveVisit | None:
        """Return the open visit, unless it has run out or the default that it follows has changed."""
        self._expiry.check()
        live_visit = self.find_open_visit(lane)
        if not live_visit or not live_visit.state.terms.by_default:
            return live_visit
        return live_visit if self._contract_source.default() == live_visit.state.requested_contract else None

    def preview(self, lane: int) -> LiveVisit:
        """Return the visit that would take the lane's next message.

        If no open visit can take it, the result only shows what would be opened. Nothing is written for it.
        """
        live_visit = self.usable_visit(lane)
        if live_visit:
            return live_visit
        terms, manner, last = self.next_visit(lane)
        view = visits.view_of(self._writer.next_seq, terms, last.view if last else None)
        state = VisitState(
            view, terms, began_at=now(), phase="CLOSED" if last else "IDLE", held=terms.held, manner=manner
        )
        return self._writer.make_live_visit(state)

    def preview_or_main(self, lane: int) -> LiveVisit:
        """Return the visit that would take the lane's next message, or the main bench's if it would take none."""
        try:
            return self.preview(lane)
        except SamestreamError:
            # The caller only reports on the lane, and a message to it would still get this refusal.
            return self._writer.main

    def last_visit(self, lane: int) -> VisitState | None:
        """Return the state of the lane's latest visit, whether or not it has closed."""
        visit = last_visit_of_lane(self._ledger, lane)
        live_visit = self._writer.live_visits.get(visit)
        return live_visit.state if live_visit else visit_state_of(self._ledger, visit)

    def next_visit(self, lane: int) -> NextVisit:
        """Return the terms on which the lane's next visit would open."""
        last = self.last_visit(lane)
        if lane and not last:
            raise NotFoundError("request.no_visit", visit=lane)
        in_room = last is not None and is_room(last.view.audience)
        last_seq = last.view.visit if last else 0
        revoked = not in_room and self._ledger.latest_seq([Revocation]) > last_seq
        must_ask = self._contract_source.renewal == "ask" and not in_room
        successor = visits.next_terms(last, revoked, must_ask) if last else None
        if last and successor and not successor.by_default:
            return NextVisit(successor, last.manner, last)

        # The lane follows the default, which may have changed since its last visit.
        default = self._contract_source.default()
        if not successor or successor.contract != replace(default, manner=""):
            successor = Visit(default, by_default=True, revoked=successor.revoked if successor else revoked)
        return NextVisit(successor, default.manner, last)

    def way_back(self, lane: int) -> WayBack | None:
        """Return what the lane had before it went off the record, or None if it is not off the record."""
        last = self.last_visit(lane)
        if not last:
            return None
        left_lane = lane if last.terms.off_record else last.terms.left_lane
        if left_lane is None:
            return None
        if lane and not left_lane:  # The line has only stepped out of the standing visit, which has gone on.
            return WayBack(0, self.preview_or_main(0).state.requested_contract, earlier=None)
        earlier_seq = last.terms.off_record or last_visit_of_lane(self._ledger, left_lane, on_record=True)
        earlier = visit_state_of(self._ledger, earlier_seq)
        if not earlier and not left_lane:  # No standing visit had been opened, so the default was in force.
            terms = Visit(self._contract_source.default(), by_default=True)
            earlier = VisitState(MAIN, terms, began_at=now(), manner=terms.contract.manner)
        return WayBack(left_lane, earlier.requested_contract, earlier) if earlier else None

    def describe(self, lane: int) -> TrustInfo:
        """Describe the trust that the lane's next message would have, and the owner's visits in other lanes."""
        live_visit = self.preview(lane)
        info = visits.describe(live_visit.state, self._writer.is_on_ledger(live_visit), now())
        in_lane = [other for other in self.owners_visits() if other.lane == lane]
        if in_lane and not live_visit.state.is_open:  # The lane's last visit is still closing.
            info = replace(info, state=in_lane[0].state.phase)
        others = [other for other in self.owners_visits() if other is not live_visit and other.lane != lane]
        other_infos = tuple(visits.describe(other.state, real=True, now=now()) for other in others)
        way_back = self.way_back(lane) if info.off_record else None
        return replace(info, others=other_infos, returns_to=way_back.contract if way_back else None)


def lane_argument(lane: int) -> str:
    """Return the text to add to the command `trust renew` so that it names this lane. Lane 0 needs none."""
    return f" {lane}" if lane else ""


def limited_device_of(visit_state: VisitState) -> int:
    """Return the limited device that the visit belongs to, or 0."""
    return visit_state.terms.device if visit_state.terms.limited else 0
