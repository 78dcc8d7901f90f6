"""Opening a home's ledger as its writer. The first time, that is the persona's birth."""

import socket

from samestream.core.entries import Draft, Lease, Persona, View, Visit
from samestream.core.signing import Key
from samestream.home.folder import Home, explained
from samestream.home.keys import load_key
from samestream.ledger.database import LedgerError
from samestream.ledger.store import Ledger
from samestream.memory import persona_files
from samestream.words import SamestreamError


def open_ledger(home: Home, *, writable: bool = False) -> Ledger:
    """A key without a ledger is a life that has been lost, and no new one may start under its name."""
    had_life = home.persona_key.exists()
    if had_life and not (home.ledger.exists() and home.ledger.stat().st_size):
        raise LedgerError("ledger.damaged", path=home.ledger, why="missing or empty")
    ledger = Ledger(home.ledger, writable=writable)
    if had_life and not ledger.head.seq:
        ledger.database.close()
        raise ledger.database.damaged("no entries")
    return ledger


def persona_key(home: Home, ledger: Ledger) -> Key:
    unborn = home.persona_key.with_suffix(".new")  # it gets its name once the ledger has its first entry
    if not ledger.head.seq:
        persona_files.create_missing(home)
        ledger.append([Draft(Persona(load_key(unborn, create=True).public), audience="shared")])
    if unborn.exists() and not home.persona_key.exists():
        with explained(unborn):
            unborn.rename(home.persona_key)
    key, first = load_key(home.persona_key), ledger.get(1)
    if not first or first.body != Persona(key.public):
        raise SamestreamError("resident.foreign_key", path=home.persona_key)
    return key


def take_lease(ledger: Ledger) -> tuple[str, View]:
    """Open an epoch, which fences off any earlier writer. Gives this node's name and the owner's standing visit."""
    node = socket.gethostname()
    ledger.append([Draft(Lease(node))])
    visit = ledger.latest(Visit) or ledger.append([Draft(Visit("continuity"))])[0]
    return node, View(visit.seq, "owner")
