"""This module reads visits from the ledger: their state, their lanes, and the entries that they hold."""

from functools import reduce

from sqlalchemy import func, select

from samestream.core.entries import Closing, Entry, Revocation, Visit
from samestream.core.erasure.text_matches import ERASABLE_KINDS
from samestream.core.trust import visits
from samestream.core.trust.visits import VisitState
from samestream.ledger import schema
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger


def visit_state_of(ledger: Ledger, visit: int) -> VisitState | None:
    """Fold a visit's state from the few entries that bear on it, or return None if that seq opens no visit."""
    opening = ledger.get(visit)
    if not opening or not isinstance(opening.body, Visit):
        return None

    # The condition on seq lets the database start reading at the visit's first entry.
    in_visit = (entries.c.seq > visit, entries.c.visit == visit)
    changes = ledger.where(entries.c.kind.in_(("manner", "renewal", "closing", "closed")), *in_visit)
    is_closed = any(entry.kind == "closed" for entry in changes)
    if not is_closed:
        first_turn = select(func.min(entries.c.seq)).where(entries.c.kind == "turn", *in_visit)
        changes += ledger.where(entries.c.seq == first_turn.correlate(None).scalar_subquery())
        if opening.body.contract.token_budget:
            changes += ledger.where(entries.c.kind == "usage", *in_visit)

    changes.sort(key=lambda entry: entry.seq)
    return reduce(visits.state_after, changes, visits.initial_state(opening))


def unclosed_visits(ledger: Ledger) -> list[int]:
    """Return the visits that have not been closed, oldest first."""
    query = select(schema.visits.c.seq).where(schema.visits.c.open.is_(True))
    with ledger.database.reading() as connection:
        return sorted(connection.scalars(query))


def last_visit_of_lane(ledger: Ledger, lane: int, *, on_record: bool = False) -> int:
    """Return the newest visit of a lane, or 0 if it has none. With `on_record`, `instant` ones do not count."""
    query = select(func.max(schema.visits.c.seq)).where(schema.visits.c.lane == lane)
    if on_record:
        query = query.where(schema.visits.c.scope != "instant")
    with ledger.database.reading() as connection:
        return connection.scalar(query) or 0


def has_rooms(ledger: Ledger) -> bool:
    """Tell whether any visit has ever had a room as its audience."""
    query = select(schema.visits.c.seq).where(schema.visits.c.audience.startswith("room:")).limit(1)
    with ledger.database.reading() as connection:
        return connection.scalar(query) is not None


def is_revoked_since(ledger: Ledger, seq: int, lane: int) -> bool:
    """Tell whether, after the entry `seq`, the owner has revoked either everything or a visit of this lane."""
    if ledger.latest_seq([Revocation]) > seq:
        return True
    if ledger.latest_seq([Closing]) < seq:
        return False
    lane_of_entry = select(schema.visits.c.lane).where(schema.visits.c.seq == entries.c.visit).scalar_subquery()
    closings = ledger.where(
        entries.c.kind == "closing", entries.c.seq > seq, entries.c.actor == "owner", lane_of_entry == lane
    )
    return any(closing.body == Closing("revoked") for closing in closings)


def erasable_entries_of(ledger: Ledger, visit: int) -> list[Entry]:
    """Return the entries of a visit that still hold content, which is all of it that can be erased."""
    visit_entries = ledger.where(entries.c.seq > visit, entries.c.visit == visit)
    return [entry for entry in visit_entries if entry.kind in ERASABLE_KINDS and entry.body]
