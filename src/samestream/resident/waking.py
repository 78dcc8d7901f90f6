"""Opening a home's ledger as its writer. The first time, that is the persona's birth."""

import socket

from samestream.core.entries import Draft, Lease, Persona
from samestream.core.handshake import Pin, StateVersion, discontinuity
from samestream.core.signing import Key
from samestream.home.folder import Home, explained
from samestream.home.keys import load_key, load_pin
from samestream.ledger import audit
from samestream.ledger.database import LedgerError
from samestream.ledger.store import Ledger
from samestream.memory import files
from samestream.words import HandshakeError, SamestreamError, Words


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
        files.create_missing(home)
        ledger.append([Draft(Persona(load_key(unborn, create=True).public), audience="shared")])
    if unborn.exists() and not home.persona_key.exists():
        with explained(unborn):
            unborn.rename(home.persona_key)
    key = load_key(home.persona_key)
    demand_continuity(home, ledger, key, load_pin(home))
    audit.verify_tail(ledger, Persona(key.public))
    return key


def demand_continuity(home: Home, ledger: Ledger, key: Key, pin: Pin | None) -> None:
    """The home's own pin can tell an older copy from the ledger. Its waiting messages must not be acted on again."""
    first, head = ledger.get(1), ledger.head
    if not first or not isinstance(first.body, Persona):
        raise ledger.database.damaged(Words("flaw.missing", seq=1))
    if first.body.public_key != key.public:
        raise SamestreamError("resident.foreign_key", path=home.persona_key)
    if pin and pin.persona_key != key.public:
        raise HandshakeError("handshake.impostor", pin=home.pin)
    if pin:
        now = StateVersion(head.generation, head.epoch, head.seq, "")
        if why := discontinuity(pin.state, now, ledger.hash_at(pin.state.seq)):
            raise HandshakeError(f"handshake.{why}", seen=pin.state.seq, now=head.seq)


def take_lease(ledger: Ledger) -> str:
    """Open an epoch, which fences off any earlier writer. Gives this node's name."""
    node = socket.gethostname()
    ledger.append([Draft(Lease(node, after_crash=ledger.head.kind not in ("persona", "seal", "recovery")))])
    return node
