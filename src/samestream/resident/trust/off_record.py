"""This module takes a lane off the record, and brings it back.

All the lane's lines go together, and its `instant` visits renew as any others do. So neither a new line, a lapse nor a
restart puts the talk back on the record.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from samestream.agent import prompts
from samestream.agent.live_visit import LiveVisit
from samestream.core.entries import Entry, EntryDraft, Recall
from samestream.core.history import entry_text
from samestream.core.trust import audiences, off_record
from samestream.core.work.untrusted_text import has_foreign_text
from samestream.resident.trust.lanes import Lanes, NextVisit
from samestream.resident.trust.visit_manager import VisitManager


class OffRecord:
    """This opens the visit that is off the record, and the one that goes on from before it."""

    def __init__(self, lanes: Lanes, visit_manager: VisitManager) -> None:
        self._lanes = lanes
        self._visit_manager = visit_manager

    def begin(self, lane: int) -> LiveVisit:
        """Return the lane's visit that is off the record, and open it if need be."""
        earlier = self._visit_manager.ensure_visit(lane)
        if earlier.state.terms.off_record:
            return earlier
        terms = off_record.terms_off_record(earlier.state)
        return self._visit_manager.open(NextVisit(terms, earlier.state.manner, earlier.state), "owner")

    def carry_in(self, live_visit: LiveVisit, exchange: Sequence[Entry]) -> None:
        """Show the visit the exchange that began it, so that the talk can go on from there."""
        audience = live_visit.view.audience
        heard = [entry for entry in exchange if audiences.hears(audience, entry.audience)]
        if any(has_foreign_text(entry) for entry in exchange):
            heard = []  # A copy would no longer be known as others' text.
        lines = [f"{entry.actor}: {entry_text.describe(entry)}" for entry in heard]
        live_visit.append(EntryDraft(Recall(prompts.fill("off_record", exchange="\n".join(lines)))))

    def end(self, lane: int, *, lends_again: bool = False) -> int | None:
        """Go back to the terms and the bench from before. Return their lane, or None if this one is on the record.

        A revocation that has come meanwhile stays, unless the owner `lends_again`.
        """
        way_back = self._lanes.way_back(lane)
        if not way_back:
            return None
        is_revoked = self._lanes.preview(lane).state.terms.revoked
        if way_back.lane != lane:
            self._visit_manager.end_own_visit(lane, "replaced")
        earlier = way_back.earlier
        if earlier:
            terms = off_record.terms_back_on_record(earlier, is_revoked)
            if lends_again:
                terms = replace(terms, revoked=False, takes_over=terms.takes_over and not is_revoked)
            self._visit_manager.open(NextVisit(terms, earlier.manner, earlier), "owner")
        return way_back.lane
