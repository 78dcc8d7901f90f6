"""Opening a home's ledger, on whichever engine it is."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from samestream.core.custody import roles
from samestream.core.custody.roles import Role
from samestream.core.identity import handshake
from samestream.core.identity.signatures import SigningKey
from samestream.errors import (
    HandshakeError,
    LeaseTakenError,
    LedgerDamagedError,
    LedgerError,
    MoveError,
    NodeError,
    OldKeyError,
    ResidentError,
    error_for,
)
from samestream.home.config import Config
from samestream.home.config_file import load_config
from samestream.home.disk import explained, read_text, write
from samestream.home.folder import Home
from samestream.home.keys import load_key, load_pin
from samestream.home.secrets import PASSWORD, Secrets
from samestream.ledger.database import Database, Place
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger

if TYPE_CHECKING:
    from samestream.ledger.lease import NodeRecord


def wanted(home: Home, config: Config) -> Place:
    return config.ledger.url or home.ledger


def place_of(home: Home) -> Place:
    """Where the ledger is, which a change to the config does not alter."""
    return read_text(home.place) or (home.ledger if home.has_life else wanted(home, load_config(home.config)))


def record(home: Home, place: Place) -> None:
    with explained(home.place):
        home.place.unlink(missing_ok=True) if isinstance(place, Path) else write(home.place, place)


def follow(home: Home, config: Config) -> Place:
    """A new address in the config is taken if the persona is there already. Otherwise it takes a move."""
    if home.arriving.exists():
        raise MoveError("move.unfinished")
    if (place := wanted(home, config)) != place_of(home) and home.has_life and not lives_at(home, place):
        raise MoveError("move.engine")
    if isinstance(place, str) and place != read_text(home.place):
        record(home, place)
    return place


def lives_at(home: Home, place: Place) -> bool:
    if isinstance(place, Path):
        return False
    with Ledger(database(home, place)) as ledger:
        return bool(ledger.head.seq) and role_of(ledger) == "primary" and bool(key_of(home, ledger))


def database(home: Home, place: Place, *, writable: bool = False, patience: float | None = None) -> Database:
    if isinstance(place, Path):
        return SQLite(place, writable=writable)
    try:
        from samestream.ledger.postgres import Postgres
    except ImportError as error:
        raise LedgerError("ledger.no_driver") from error
    return Postgres(place, Secrets(home).get(PASSWORD), writable=writable, patience=patience)


def reading(home: Home) -> Ledger:
    return _alive(home, Ledger(database(home, _present(home))))


@contextmanager
def living(home: Home, config: Config, despite_doubt: bool = False) -> Iterator[Ledger]:
    with held(home, config, _present(home), despite_doubt) as opened:
        yield _alive(home, Ledger(opened))


@contextmanager
def held(home: Home, config: Config, place: Place, despite_doubt: bool = False) -> Iterator[Database]:
    """As its one writer. The caller holds the home's lock, which on SQLite is the lease."""
    with ExitStack() as stack:
        opened = stack.enter_context(database(home, place, writable=True, patience=max(config.ledger.lease, 5)))
        if opened.is_shared:
            from samestream.ledger.lease import Lease

            lease, previous = Lease(opened, member(home, config), config.ledger.lease), read_text(home.lease) or ""
            if not lease.take(previous, despite_doubt):
                raise LeaseTakenError("node.taken")
            stack.callback(lease.release)
            with suppress(OSError):
                write(home.lease, lease.token, durable=False)
        yield opened


def member(home: Home, config: Config) -> "NodeRecord":
    from samestream.ledger.lease import NodeRecord

    return NodeRecord(load_key(home.device_key, create=True).public[:16], config.server.node, config.server.address)


def role_of(ledger: Ledger) -> Role:
    return roles.role(ledger.custody(), ledger.database.site)


def key_of(home: Home, ledger: Ledger) -> SigningKey:
    """The one that the ledger names now. A new key gets its name here, once the ledger has it."""
    *older, current = ledger.keys()
    with explained(home.next_key), suppress(FileNotFoundError):
        if home.next_key.exists() and load_key(home.next_key).public == current:
            os.replace(home.next_key, home.persona_key)
    if ledger.database.is_shared and not home.persona_key.exists():
        raise NodeError("node.no_key")
    if (key := load_key(home.persona_key)).public != current:
        if key.public in older:
            raise OldKeyError("node.old_key", path=home.persona_key)
        raise ResidentError("resident.foreign_key", path=home.persona_key)
    return key


def demand_continuity(home: Home, ledger: Ledger) -> None:
    """The home's own pin can tell an older copy from the ledger. Its waiting messages must not be acted on again."""
    if pin := load_pin(home):
        ledger.catch_up()  # after the pin, since a resident may be adding to both
        if pin.persona_key != ledger.keys()[0]:
            raise HandshakeError("handshake.impostor", pin=home.pin)
        if why := handshake.discontinuity(pin.state, roles.version(ledger.head), ledger.hash_at(pin.state.seq)):
            raise error_for(f"handshake.{why}", seen=pin.state.seq, now=ledger.head.seq)


def _present(home: Home) -> Place:
    """A key without a ledger is a life that has been lost, and no new one may start under its name."""
    place = place_of(home)
    if isinstance(place, Path) and home.persona_key.exists() and not (place.exists() and place.stat().st_size):
        raise LedgerDamagedError("ledger.damaged", path=place, why="missing or empty")
    return place


def _alive(home: Home, ledger: Ledger) -> Ledger:
    if home.persona_key.exists() and not ledger.head.seq:
        ledger.database.close()
        raise ledger.database.damaged("no entries")
    return ledger
