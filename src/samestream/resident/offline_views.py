"""What can be read of a home whether or not a resident runs."""

from collections.abc import Iterator

from samestream.core.api.history import LoggedEntry
from samestream.core.api.status import Status
from samestream.core.custody import roles
from samestream.core.entries import Handover, Lease, ModelChoice
from samestream.core.history.entry_text import logged
from samestream.core.identity import signatures
from samestream.core.symbols import lifecycle
from samestream.core.symbols.record import Glance
from samestream.custody import ledger_access, recovery
from samestream.errors import MoveError
from samestream.home.folder import Home
from samestream.i18n import tell
from samestream.ledger.symbols import SymbolStore


def status(home: Home) -> Status:
    """It has a state only where a start would not change that."""
    if home.arriving.exists():
        raise MoveError("move.unfinished")
    if not home.has_life:
        return Status()
    with ledger_access.reading(home) as ledger:
        if not ledger.head.seq:
            return Status()
        lease, choice, role = ledger.latest_body(Lease), ledger.latest_body(ModelChoice), ledger_access.role_of(ledger)
        to = ledger.latest_body(Handover)
        return Status(
            persona_id=signatures.persona_id(ledger.keys()[0]),
            node=lease.node if lease else None,
            state=None if role == "primary" else roles.STATES[role],
            epoch=ledger.head.epoch,
            seq=ledger.head.seq,
            model=choice.target.model if choice else None,
            waiting=tuple(ledger.waiting()),
            problem=None if role == "primary" else tell(f"node.{role}", node=to.node if to else ""),
        )


def glance(home: Home) -> Glance:
    if not status(home).seq:
        return lifecycle.glance([])
    with ledger_access.reading(home) as ledger:
        return lifecycle.glance(SymbolStore(ledger).known.values())


def verify(home: Home) -> tuple[int, int]:
    """Gives the numbers of entries and of seals."""
    if not home.persona_key.exists() and not status(home).seq:
        return 0, 0
    return (chained := recovery.verify(home)).head.seq, chained.seals


def history(home: Home, since: int) -> Iterator[LoggedEntry]:
    """What can be read where no resident can start."""
    found = recovery.readable(home, since) if home.has_life else ()
    return (logged(entry, None if entry.body else "erased") for entry, _ in found)
