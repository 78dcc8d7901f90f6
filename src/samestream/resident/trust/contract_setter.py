"""This module gives a contract to the standing visit, to one line, or to a limited device."""

from contextlib import suppress

from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.core.api.trust import TrustRequest
from samestream.core.entries import Contract, Device, Visit
from samestream.core.trust import contracts, off_record, visits
from samestream.core.trust.visits import MAX_OPEN_VISITS, VisitState
from samestream.errors import RequestError, SamestreamError, TooManyRequestsError
from samestream.resident.identity.devices import limited_device_error
from samestream.resident.models.preferences import ModelPreferences
from samestream.resident.trust.default_contract import DefaultContract
from samestream.resident.trust.lanes import Lanes, NextVisit, limited_device_of
from samestream.resident.trust.off_record import OffRecord
from samestream.resident.trust.visit_manager import VisitManager


class ContractSetter:
    """This decides whether a request for a contract opens a visit, renews one, or can use the standing one."""

    def __init__(
        self,
        writer: LedgerWriter,
        lanes: Lanes,
        visit_manager: VisitManager,
        contract_source: DefaultContract,
        preferences: ModelPreferences,
        off_record: OffRecord,
    ) -> None:
        self._writer = writer
        self._lanes = lanes
        self._visit_manager = visit_manager
        self._contract_source = contract_source
        self._preferences = preferences
        self._off_record = off_record

    def grant(self, lane: int, request: TrustRequest, device: int) -> tuple[int, list[int]]:
        """Grant a contract. Return the line's lane from here on, and the held messages that this lets through."""
        source = self._contract_source
        contract = source.check(request.contract) if request.contract else source.default()
        changed_lane = 0 if request.to == "standing" else lane
        if self._means_going_back(changed_lane, request, contract):
            lane_before = self._off_record.end(changed_lane, lends_again=True) or 0
            return (lane if request.to == "standing" else lane_before), []
        if request.to != "own" and request.contract == contracts.PRESETS["instant"] and self._is_local(changed_lane):
            contract = replace(contract, local_only=True)  # Going off the record must not send the talk to a cloud.
        standing = None
        by_default = not request.contract
        with suppress(SamestreamError):  # A default that cannot be read must not keep the owner from setting another.
            standing = self._lanes.preview(0).state
            # The visit may as well follow the default, because no later default can be wider than this contract.
            if contract == contracts.PRESETS["continuity"] and contract == source.default():
                by_default = True
        if request.to == "standing":
            return lane, self._set_standing(contract, standing, by_default)
        self._require_free_slot()
        left_lane = self._lane_to_go_back_to(lane, contract) if request.to == "line" else None
        self._visit_manager.end_own_visit(lane, "replaced")
        if request.to == "line" and _can_serve(standing, contract) and contracts.keeps_bench(contract):
            return 0, []
        visit = Visit(contract, self._writer.next_seq, device=device, left_lane=left_lane)
        terms = NextVisit(visit, contract.manner, last=None)
        return self._visit_manager.open(terms, "owner").view.visit, []

    def go_back(self, lane: int) -> int:
        """Put a lane back on the record, and return the line's lane from here on. Raise if it is not off the record."""
        lane_before = self._off_record.end(lane)
        if lane_before is None:
            raise RequestError("request.on_record")
        return lane_before

    def grant_to_limited(self, lane: int, device_seq: int, device: Device, contract: Contract) -> int:
        """Open a limited device's visit in place of its `lane`. While the owner's own trust is revoked, so is this."""
        if not contracts.is_allowed_for_device(device, contract):
            raise limited_device_error(device)
        contract = self._contract_source.check(contract)
        self._require_free_slot(device_seq)
        revoked = any(self._lanes.preview(checked_lane).state.terms.revoked for checked_lane in {0, lane})
        self._visit_manager.end_own_visit(lane, "replaced")
        visit = Visit(
            contract, self._writer.next_seq, revoked=revoked, device=device_seq, limited=True, tool=device.tool
        )
        terms = NextVisit(visit, contract.manner, last=None)
        return self._visit_manager.open(terms, "tool" if device.tool else "owner").view.visit

    def _set_standing(self, contract: Contract, standing: VisitState | None, by_default: bool) -> list[int]:
        """Give the standing visit this contract, and return the held messages that this lets through."""
        if contract.model:
            self._preferences.clear(0)
        takes_over = False
        if standing and standing.requested_contract == contract:
            if standing.terms.by_default == by_default:
                return self._visit_manager.renew(0)
            takes_over = bool(visits.may_pass_on_bench(standing))
        left_lane = None if by_default else self._lane_to_go_back_to(0, contract)
        visit = Visit(contract, by_default=by_default, takes_over=takes_over, left_lane=left_lane)
        self._visit_manager.open(NextVisit(visit, contract.manner, standing), "owner")
        return []

    def _means_going_back(self, lane: int, request: TrustRequest, contract: Contract) -> bool:
        way_back = None if request.to == "own" else self._lanes.way_back(lane)
        if not way_back or contract.scope == "instant" or not off_record.means_going_back(contract, way_back.contract):
            return False
        # What one line sets moves that line alone, unless the talk of all its fellows went off the record with it.
        last = self._lanes.last_visit(lane)
        return request.to == "standing" or lane != 0 or bool(last and last.terms.off_record)

    def _is_local(self, lane: int) -> bool:
        return self._lanes.preview_or_main(lane).state.requested_contract.local_only

    def _lane_to_go_back_to(self, lane: int, contract: Contract) -> int | None:
        """Return the lane whose terms are to be remembered, if this contract takes that lane off the record."""
        if contract.scope != "instant":
            return None
        way_back = self._lanes.way_back(lane)
        if way_back:
            return way_back.lane
        with suppress(SamestreamError):  # Terms that cannot be read cannot be gone back to.
            state = self._lanes.preview(lane).state
            if state.contract.scope != "instant" and not state.terms.revoked:
                return lane
        return None

    def _require_free_slot(self, limited_device: int = 0) -> None:
        """Raise if too many visits are open. Each limited device has its own count, so none can use up the owner's."""
        count = 0
        for live_visit in self._lanes.owners_visits():
            belongs_to_line = live_visit.lane != 0 and not live_visit.state.terms.unattended
            if belongs_to_line and limited_device_of(live_visit.state) == limited_device:
                count += 1
        if count >= MAX_OPEN_VISITS:
            raise TooManyRequestsError("request.many_visits", limit=MAX_OPEN_VISITS)


def _can_serve(standing: VisitState | None, contract: Contract) -> bool:
    """Return whether the standing visit has this contract, and would answer a message at once."""
    return (
        standing is not None
        and standing.requested_contract == contract
        and not standing.terms.revoked
        and not standing.held
    )
