"""This module reads a home without going through a resident, so it works when none is running."""

from collections.abc import Iterator

from samestream.core.api.history import LoggedEntry
from samestream.core.api.status import Status
from samestream.core.custody import copy_roles
from samestream.core.entries import Handover, Lease, ModelChoice
from samestream.core.history.entry_text import to_logged_entry
from samestream.core.identity import signatures
from samestream.core.symbols.glance import glance_of
from samestream.core.symbols.record import Glance
from samestream.custody import ledger_access, recovery
from samestream.custody.surviving_entries import readable_entries
from samestream.errors import MoveError
from samestream.home.folder import Home
from samestream.i18n import tell
from samestream.ledger.symbols import SymbolStore


def status(home: Home) -> Status:
    """Return the persona's status. It has a state only if starting a resident would not change that state."""
    if home.arrival_marker.exists():
        raise MoveError("move.unfinished")
    if not home.has_persona:
        return Status()
    with ledger_access.open_for_reading(home) as ledger:
        if not ledger.head.seq:
            return Status()
        lease = ledger.latest_body(Lease)
        choice = ledger.latest_body(ModelChoice)
        role = ledger_access.role_in(home, ledger)
        handover = ledger.latest_body(Handover)
        destination = handover.node if handover else ""
        return Status(
            persona_id=signatures.persona_id(ledger.keys()[0]),
            node=lease.node if lease else None,
            state=None if role == "primary" else copy_roles.PRESENCE_BY_ROLE[role],
            epoch=ledger.head.epoch,
            seq=ledger.head.seq,
            model=choice.target.model if choice else None,
            waiting=tuple(ledger.unanswered_messages()),
            problem=None if role == "primary" else tell(f"node.{role}", node=destination),
        )


def glance(home: Home) -> Glance:
    """Return the glance at the symbols, which is empty if there is no persona yet."""
    if not status(home).seq:
        return glance_of([])
    with ledger_access.open_for_reading(home) as ledger:
        return glance_of(SymbolStore(ledger).known.values())


def verify(home: Home) -> tuple[int, int]:
    """Check the whole chain, and return the number of entries and the number of seals."""
    if not home.persona_key.exists() and not status(home).seq:
        return 0, 0
    verified = recovery.verify(home)
    return verified.head.seq, verified.seal_count


def history(home: Home, since: int) -> Iterator[LoggedEntry]:
    """Return the entries after `since` that can still be read, even from a ledger on which no resident can start."""
    readable = readable_entries(home, since) if home.has_persona else ()
    return (to_logged_entry(entry, None if entry.body else "erased") for entry, _ in readable)
