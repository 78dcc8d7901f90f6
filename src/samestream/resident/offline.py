"""What can be read of a home whether or not a resident runs."""

from collections.abc import Iterator

from samestream.core import custody, signing, symbols
from samestream.core.api import Logged, Status
from samestream.core.entries import Handover, Lease, ModelChoice
from samestream.core.etymology import Glance
from samestream.core.history import logged
from samestream.custody import places, recovery
from samestream.home.folder import Home
from samestream.ledger.lexicon import Lexicon
from samestream.words import SamestreamError, tell


def status(home: Home) -> Status:
    """It has a state only where a start would not change that."""
    if home.arriving.exists():
        raise SamestreamError("move.unfinished")
    if not home.has_life:
        return Status()
    with places.reading(home) as ledger:
        if not ledger.head.seq:
            return Status()
        lease, choice, role = ledger.latest_body(Lease), ledger.latest_body(ModelChoice), places.role_of(ledger)
        to = ledger.latest_body(Handover)
        return Status(
            persona_id=signing.persona_id(ledger.keys()[0]),
            node=lease.node if lease else None,
            state=None if role == "primary" else custody.STATES[role],
            epoch=ledger.head.epoch,
            seq=ledger.head.seq,
            model=choice.target.model if choice else None,
            waiting=tuple(ledger.waiting()),
            problem=None if role == "primary" else tell(f"node.{role}", node=to.node if to else ""),
        )


def glance(home: Home) -> Glance:
    if not status(home).seq:
        return symbols.glance([])
    with places.reading(home) as ledger:
        return symbols.glance(Lexicon(ledger).known.values())


def verify(home: Home) -> tuple[int, int]:
    """Gives the numbers of entries and of seals."""
    if not home.persona_key.exists() and not status(home).seq:
        return 0, 0
    return (chained := recovery.verify(home)).head.seq, chained.seals


def history(home: Home, since: int) -> Iterator[Logged]:
    """What can be read where no resident can start."""
    found = recovery.readable(home, since) if home.has_life else ()
    return (logged(entry, None if entry.body else "erased") for entry, _ in found)
