"""This module opens, renews and ends visits."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_visit import LiveVisit
from samestream.agent.turn.notices import PendingNotices
from samestream.core.entries import (
    MAIN,
    Actor,
    CloseReason,
    Closing,
    Contract,
    Entry,
    EntryDraft,
    Manner,
    Origin,
    Renewal,
    Revocation,
    Visit,
)
from samestream.core.trust import contracts, visits
from samestream.core.trust.audiences import is_room
from samestream.errors import SamestreamError
from samestream.i18n import Phrase
from samestream.resident.trust.default_contract import DefaultContract
from samestream.resident.trust.expiry_timer import ExpiryTimer
from samestream.resident.trust.lanes import Lanes, NextVisit, lane_argument


class VisitManager:
    """This writes the entries that change visits. `on_closing` is called when a visit has begun to close."""

    def __init__(
        self,
        writer: LedgerWriter,
        notices: PendingNotices,
        lanes: Lanes,
        contract_source: DefaultContract,
        expiry: ExpiryTimer,
        on_closing: Callable[[], None],
    ) -> None:
        self._writer = writer
        self._notices = notices
        self._lanes = lanes
        self._contract_source = contract_source
        self._expiry = expiry
        self._on_closing = on_closing

    def ensure_visit(self, lane: int) -> LiveVisit:
        """Return the visit that takes the lane's next message, and open it if need be."""
        self._contract_source.require_readable()
        live_visit = self._lanes.usable_visit(lane)
        if live_visit:
            self._contract_source.check(live_visit.contract)  # Its model may have left the config.
            if live_visit.state.held and self._contract_source.renewal == "auto":
                self.renew(lane)
            return live_visit
        terms = self._lanes.next_visit(lane)
        self._contract_source.check(terms.visit.contract)
        live_visit = self.open(terms, "resident")

        last = terms.last
        follows_lapse = last is not None and last.close_reason in visits.LAPSE_REASONS
        if terms.visit.revoked:
            self._notices.add(Phrase("trust.still_revoked", which=lane_argument(lane)))
        elif last and last.terms.contract != live_visit.state.terms.contract:
            self._notices.add(Phrase("trust.followed", scope=live_visit.contract.scope))
        elif terms.visit.off_record and not terms.visit.held:
            self._notices.add(Phrase("retraction.still_off_record"))
        elif follows_lapse and not terms.visit.held and not is_room(live_visit.view.audience):
            self._notices.add(Phrase("trust.renewed", scope=live_visit.contract.scope))
        return live_visit

    def resume_visit_of(self, origin: Origin) -> LiveVisit | None:
        """Return the visit in which the owner asked for something, or its successor if that has the same terms."""
        if origin.principal != "owner" or (origin.lane and not self._lanes.find_open_visit(origin.lane)):
            return None
        with suppress(SamestreamError):  # The caller then opens an unattended visit.
            if self._lanes.preview(origin.lane).contract == origin.contract:
                return self.ensure_visit(origin.lane)
        return None

    def open(self, terms: NextVisit, actor: Actor, room: bool = False) -> LiveVisit:
        """Open a visit. The lane's open visit, if it has one, begins to close in the same commit."""
        old_visit = self._lanes.find_open_visit(terms.visit.lane)
        drafts = [EntryDraft(Closing("replaced"), actor, view=old_visit.view)] if old_visit else []
        last_view = terms.last.view if terms.last else None
        view = visits.view_of(self._writer.next_seq + len(drafts), terms.visit, last_view, room)
        # The manner is the owner's own text, so it has an entry of its own, which can be erased.
        bare_contract = replace(terms.visit.contract, manner="")
        drafts.append(EntryDraft(replace(terms.visit, contract=bare_contract), actor))
        if terms.manner:
            drafts.append(EntryDraft(Manner(terms.manner), "owner"))
        self._writer.append(view, drafts)
        live_visit = self._writer.live_visits[view.visit]
        self._expiry.check_soon()
        if old_visit:
            if old_visit.held_messages():
                self._notices.add(Phrase("trust.unsent"))
            self._on_closing()
        return live_visit

    def open_room(self) -> int:
        """Open a group's standing visit. Return its lane, for the channel to keep."""
        terms = NextVisit(Visit(contracts.ROOM_CONTRACT, self._writer.next_seq), manner="", last=None)
        return self.open(terms, "owner", room=True).view.visit

    def open_unattended(
        self, contract: Contract, before: Sequence[EntryDraft], within: Sequence[EntryDraft]
    ) -> list[Entry]:
        """In one commit, open a visit that closes once it has answered the message among the entries `within` it."""
        seq = self._writer.next_seq + len(before)
        # A job's contract can hold a manner. No erase reaches a `Visit`, so the owner's words must stay out of it.
        terms = Visit(replace(contract, manner=""), seq, unattended=True)
        drafts = [*before, EntryDraft(terms), *within, EntryDraft(Closing("hang_up"))]
        return self._writer.append(visits.view_of(seq, terms, None), drafts)

    def renew(self, lane: int) -> list[int]:
        """Restart the visit's time and budget, and lend again what was revoked. Return the messages that were held."""
        live_visit = self._lanes.usable_visit(lane)
        if live_visit and not live_visit.state.terms.revoked:
            held = live_visit.held_messages()
            live_visit.append(EntryDraft(Renewal(), "owner"))
            self._expiry.check()
            return held
        terms = self._lanes.next_visit(lane)
        self.open(terms._replace(visit=replace(terms.visit, revoked=False, held=False)), "owner")
        return []

    def revoke(self, lane: int | None) -> None:
        """Revoke a lane's trust. With no lane, revoke all the owner's visits, and the next of any that has lapsed."""
        drafts = [
            EntryDraft(Closing("revoked"), "owner", view=live_visit.view)
            for live_visit in self._lanes.owners_visits()
            if lane in (None, live_visit.lane) and live_visit.state.close_reason != "revoked"
        ]
        if lane is None:
            drafts.append(EntryDraft(Revocation(), "owner"))
        elif not drafts:  # The lane has no visit to close, but its next one must still be revoked.
            last = self._lanes.last_visit(lane)
            if last:
                drafts.append(EntryDraft(Closing("revoked"), "owner", view=last.view))
            else:
                first = self._lanes.next_visit(lane)
                self.open(NextVisit(replace(first.visit, revoked=True), first.manner, last=None), "owner")
        self._writer.append(MAIN, drafts)
        self._on_closing()

    def revoke_devices(self, devices: Collection[int]) -> None:
        """Revoke the visits that those devices opened."""
        live_visits = self._writer.live_visits.values()
        lanes = {live_visit.lane for live_visit in live_visits if live_visit.state.terms.device in devices}
        for lane in lanes:
            self.revoke(lane)

    def end_own_visit(self, lane: int, reason: CloseReason) -> None:
        """Begin to close a line's own visit. The standing visit is no line's own, so lane 0 stays open."""
        live_visit = self._lanes.find_open_visit(lane) if lane else None
        if live_visit:
            self._writer.append(MAIN, [EntryDraft(Closing(reason), view=live_visit.view)])
            self._on_closing()
