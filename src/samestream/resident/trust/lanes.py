"""Finding a line's visit. A line keeps to one *lane*: a visit, and those that follow it. Lane 0 is the standing one."""

from typing import NamedTuple

from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_visit import LiveVisit
from samestream.core.api.trust import TrustInfo
from samestream.core.entries import Revocation, Visit
from samestream.core.trust import visits
from samestream.core.trust.audiences import is_room
from samestream.core.trust.visits import VisitState
from samestream.errors import NotFoundError
from samestream.home.clock import now
from samestream.ledger import benches
from samestream.ledger.store import Ledger
from samestream.resident.trust.contract_source import ContractSource
from samestream.resident.trust.visit_expiry import VisitExpiry


class NextVisit(NamedTuple):
    visit: Visit
    manner: str
    last: VisitState | None  # the lane's visit before it


class Lanes:
    def __init__(
        self, writer: LedgerWriter, ledger: Ledger, contract_source: ContractSource, expiry: VisitExpiry
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._contract_source = contract_source
        self._expiry = expiry

    def lane_of(self, visit: int, device: int | None = None) -> int:
        """With `device`, the visit must be that one's, or for 0 no limited device's."""
        if not visit:
            return 0
        state = benches.visit_state_of(self._ledger, visit)
        if not state or is_room(state.view.audience) or device not in (None, limited_device_of(state)):
            raise NotFoundError("request.no_visit", visit=visit)
        return state.terms.lane

    def owners_visits(self) -> list[LiveVisit]:
        """Return the visits that are not yet closed, other than those of groups."""
        return [live_visit for live_visit in self._writer.live_visits.values() if not is_room(live_visit.view.audience)]

    def open_visit(self, lane: int) -> LiveVisit | None:
        live_visits = self._writer.live_visits.values()
        return next((each for each in live_visits if each.lane == lane and each.state.is_open), None)

    def usable_visit(self, lane: int) -> LiveVisit | None:
        """Return the open visit, unless it has run out or the default that it follows has changed."""
        self._expiry.check()
        live_visit = self.open_visit(lane)
        if not live_visit or not live_visit.state.terms.by_default:
            return live_visit
        return live_visit if self._contract_source.default() == live_visit.state.asked else None

    def preview(self, lane: int) -> LiveVisit:
        """Return the visit that would take the lane's next message. If none is open, it is not on the ledger."""
        if live_visit := self.usable_visit(lane):
            return live_visit
        terms, manner, last = self.next_visit(lane)
        view = visits.view_of(self._writer.next_seq, terms, last.view if last else None)
        state = VisitState(view, terms, now(), "CLOSED" if last else "IDLE", terms.held, manner=manner)
        return self._writer.make_live_visit(state)

    def last_visit(self, lane: int) -> VisitState | None:
        visit = benches.last_of(self._ledger, lane)
        live_visit = self._writer.live_visits.get(visit)
        return live_visit.state if live_visit else benches.visit_state_of(self._ledger, visit)

    def next_visit(self, lane: int) -> NextVisit:
        """Return the terms on which the lane's next visit would open."""
        last = self.last_visit(lane)
        if lane and not last:
            raise NotFoundError("request.no_visit", visit=lane)
        in_room = bool(last and is_room(last.view.audience))
        revoked = not in_room and self._ledger.latest_seq([Revocation]) > (last.view.visit if last else 0)
        must_ask = self._contract_source.renewal == "ask" and not in_room
        following = visits.successor(last, revoked, must_ask) if last else None
        if last and following and not following.by_default:
            return NextVisit(following, last.manner, last)
        default = self._contract_source.default()
        if not following or following.contract != replace(default, manner=""):
            following = Visit(default, by_default=True, revoked=following.revoked if following else revoked)
        return NextVisit(following, default.manner, last)

    def describe(self, lane: int) -> TrustInfo:
        live_visit = self.preview(lane)
        info = visits.described(live_visit.state, self._writer.is_on_ledger(live_visit), now())
        in_lane = [each for each in self.owners_visits() if each.lane == lane]
        if in_lane and not live_visit.state.is_open:  # The lane's last visit is still closing.
            info = replace(info, state=in_lane[0].state.phase)
        others = [each for each in self.owners_visits() if each is not live_visit and each.lane != lane]
        return replace(info, others=tuple(visits.described(each.state, True, now()) for each in others))


def lane_argument(lane: int) -> str:
    """Return what `trust renew` needs after it to mean this lane."""
    return f" {lane}" if lane else ""


def limited_device_of(visit_state: VisitState) -> int:
    """Return the limited device that the visit belongs to, or 0."""
    return visit_state.terms.device if visit_state.terms.limited else 0
