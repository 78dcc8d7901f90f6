"""This module finds and opens a home's ledger, and checks that the home's key and pin belong to it.

A ledger's *place* is the path of an SQLite file, or the URL of a PostgreSQL database. The modules for PostgreSQL are
imported only when they are needed, since its driver is an optional extra.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from samestream.core.custody import copy_roles
from samestream.core.custody.copy_roles import Role
from samestream.core.identity.handshake import StateVersion
from samestream.core.identity.pins import find_discontinuity
from samestream.core.identity.signatures import SigningKey
from samestream.errors import (
    FileError,
    HandshakeError,
    LeaseTakenError,
    LedgerDamagedError,
    LedgerError,
    MoveError,
    NodeError,
    OldKeyError,
    ResidentError,
    SamestreamError,
    error_for,
)
from samestream.home import anchor
from samestream.home.config import Config
from samestream.home.config_file import load_config
from samestream.home.disk import explain_file_errors, read_text, write
from samestream.home.folder import Home
from samestream.home.secrets import DATABASE_PASSWORD_VARIABLE, Secrets
from samestream.home.signing_keys import load_key, load_pin
from samestream.ledger.database import Database, Place
from samestream.ledger.schema import REVISION
from samestream.ledger.spare import Spare
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger

if TYPE_CHECKING:
    from samestream.ledger.lease import NodeRecord

# A writer waits for PostgreSQL for one period of the lease, but at least this long.
MIN_DATABASE_WAIT_SECONDS = 5
# A node's id is the start of its device key.
NODE_ID_CHARS = 16


def configured_place(home: Home, config: Config) -> Place:
    """Return where the config says that the ledger should be."""
    return config.ledger.url or home.ledger


def place_of(home: Home) -> Place:
    """Return where the ledger is. Once the home has a persona, a change to the config does not alter that."""
    recorded_url = read_text(home.ledger_url_file)
    if recorded_url:
        return recorded_url
    if home.has_persona:
        return home.ledger
    return configured_place(home, load_config(home.config))


def record_place(home: Home, place: Place) -> None:
    """Record where the ledger is from now on. A home without such a record has it in its own SQLite file."""
    with explain_file_errors(home.ledger_url_file):
        if isinstance(place, Path):
            home.ledger_url_file.unlink(missing_ok=True)
        else:
            write(home.ledger_url_file, place)


def follow_config(home: Home, config: Config) -> Place:
    """Take up the place that the config names, and return it.

    A new URL is accepted if the persona is there already, as when the database has a new address. Any other change
    takes a move.
    """
    if home.arrival_marker.exists():
        raise MoveError("move.unfinished")
    place = configured_place(home, config)
    if place != place_of(home) and home.has_persona and not _is_persona_at(home, place):
        raise MoveError("move.engine")
    if isinstance(place, str) and place != read_text(home.ledger_url_file):
        record_place(home, place)
    return place


def open_database(
    home: Home, place: Place, *, writable: bool = False, deadline_seconds: float | None = None
) -> Database:
    """Open the database at that place.

    With `deadline_seconds`, a connection to PostgreSQL is cut after that time, unless its deadline is extended.
    """
    if isinstance(place, Path):
        return SQLite(place, writable=writable)
    try:
        from samestream.ledger.postgres import Postgres
    except ImportError as error:
        raise LedgerError("ledger.no_driver") from error
    return Postgres(
        place, Secrets(home).get(DATABASE_PASSWORD_VARIABLE), writable=writable, deadline_seconds=deadline_seconds
    )


def open_for_reading(home: Home) -> Ledger:
    """Open the home's ledger to read it, which can be done while the resident runs."""
    ledger = Ledger(open_database(home, _checked_place(home)))
    _require_entries(home, ledger)
    return ledger


@contextmanager
def open_as_writer(home: Home, config: Config, despite_doubt: bool = False) -> Iterator[Ledger]:
    """Open the home's ledger as its one writer. See `hold_database` for the terms."""
    with hold_database(home, config, _checked_place(home), despite_doubt) as held_database:
        ledger = Ledger(held_database)
        _require_entries(home, ledger)
        yield ledger


@contextmanager
def hold_database(home: Home, config: Config, place: Place, despite_doubt: bool = False) -> Iterator[Database]:
    """Open the database at that place as its one writer, and migrate it. The caller must hold the home's lock.

    On SQLite that lock is the lease. On PostgreSQL this takes the lease too, and gives it up at the end. Once a node
    has found that the database has lost entries, the lease can be had only `despite_doubt`, which is for a recovery.
    """
    anchor.adopt(home)
    deadline_seconds = max(config.ledger.lease, MIN_DATABASE_WAIT_SECONDS)
    with ExitStack() as stack:
        held_database = stack.enter_context(
            open_database(home, place, writable=True, deadline_seconds=deadline_seconds)
        )
        if held_database.is_shared:
            from samestream.ledger.lease import Lease

            lease = Lease(held_database, node_record(home, config), config.ledger.lease)
            # The token in a copied home is the original's, which may be using it.
            previous_token = "" if anchor.is_copy(home) else read_text(home.lease_file) or ""
            if not lease.take(previous_token, despite_doubt):
                raise LeaseTakenError("node.taken")
            stack.callback(lease.release)
            # The token only spares this home the wait for its own lease to run out after a crash.
            with suppress(OSError):
                write(home.lease_file, lease.token, durable=False)
        # This comes after the lease, so that the format never changes under a node of an earlier release.
        if held_database.read_revision() != REVISION and place == place_of(home):
            _copy_before_migration(home, Ledger(held_database))
        held_database.migrate()
        yield held_database


def node_record(home: Home, config: Config) -> "NodeRecord":
    """Return the record by which the other nodes of a shared database know this one."""
    from samestream.ledger.lease import NodeRecord

    node_id = load_key(home.device_key, create=True).public[:NODE_ID_CHARS]
    return NodeRecord(node_id, config.server.node, config.server.address)


def role_of(ledger: Ledger) -> Role:
    return copy_roles.role_of_site(ledger.custody_entry(), ledger.database.site)


def role_in(home: Home, ledger: Ledger) -> Role:
    """Return the role of the home's own ledger, which also depends on whether the home is a copy."""
    role = role_of(ledger)
    return copy_roles.role_in_copied_home(role) if anchor.is_copy(home) else role


def key_of(home: Home, ledger: Ledger) -> SigningKey:
    """Return the persona's private key, which must be the one that the ledger names now."""
    *older_keys, current_key = ledger.keys()
    _finish_key_rotation(home, current_key)
    if ledger.database.is_shared and not home.persona_key.exists():
        raise NodeError("node.no_key")

    try:
        key = load_key(home.persona_key)
    except FileError as error:
        if home.spare_key.exists():
            raise SamestreamError("spare.has_key", path=home.persona_key) from error
        raise
    if key.public == current_key:
        return key
    if key.public in older_keys:
        raise OldKeyError("node.old_key", path=home.persona_key)
    raise ResidentError("resident.foreign_key", path=home.persona_key)


def require_continuity(home: Home, ledger: Ledger) -> None:
    """Raise unless the ledger goes on from the state that the home's own pin has seen.

    An older copy that was put in its place has waiting messages and orders, which must not be acted on again.
    """
    pin = load_pin(home)
    if pin:
        # The head is read after the pin, because a running resident may be advancing both.
        ledger.catch_up()
        if pin.persona_key != ledger.keys()[0]:
            raise HandshakeError("handshake.impostor", pin=home.pin)
        _require_state_continued(pin.state, ledger)
    require_spare_continued(home, ledger)


def require_spare_continued(home: Home, ledger: Ledger) -> None:
    """Raise if the spare copy has entries that the ledger lacks. It knows that even where the pin was put back too."""
    try:
        head = Spare(home).head()
    except FileError:
        # A spare copy that cannot be read must not keep a sound ledger from use. `doctor` reports it.
        return
    if ledger.database.is_shared or not head.seq:
        return
    if home.spare_key.exists() and not _may_be_key_of(home.spare_key, ledger):
        raise SamestreamError("spare.foreign", path=home.spare)
    ledger.catch_up()
    _require_state_continued(copy_roles.state_version_of(head), ledger)


def _may_be_key_of(path: Path, ledger: Ledger) -> bool:
    public_keys = ledger.keys()
    try:
        return load_key(path).public in public_keys
    except FileError:
        # A damaged file shows nothing, and the resident writes it anew.
        return True


def _require_state_continued(seen: StateVersion, ledger: Ledger) -> None:
    reason = find_discontinuity(seen, copy_roles.state_version_of(ledger.head), ledger.hash_at(seen.seq))
    if reason:
        raise error_for(f"handshake.{reason}", seen=seen.seq, now=ledger.head.seq)


def _copy_before_migration(home: Home, ledger: Ledger) -> None:
    """Bring the spare copy up to the ledger's end, and mark that state, so that there is a way back to it."""
    spare = Spare(home)
    # A spare copy that has more is the better one, and the checks that follow send the owner to `recover`.
    if not ledger.head.seq or not spare.is_continued_by(ledger):
        return
    spare.copy_for_upgrade(ledger)


def _is_persona_at(home: Home, place: Place) -> bool:
    """Return whether that place is a database with the primary copy. Raise if the home's key does not fit it."""
    if isinstance(place, Path):
        return False
    with Ledger(open_database(home, place)) as ledger:
        if not ledger.head.seq or role_of(ledger) != "primary":
            return False
        key_of(home, ledger)
        return True


def _finish_key_rotation(home: Home, current_key: str) -> None:
    """Put a new key in the place of the old one once the ledger names it. Until then it waits in its own file."""
    # Another process may make the same change at this moment, and the file is then gone.
    with explain_file_errors(home.next_key), suppress(FileNotFoundError):
        if home.next_key.exists() and load_key(home.next_key).public == current_key:
            os.replace(home.next_key, home.persona_key)


def _checked_place(home: Home) -> Place:
    """Return where the ledger is, and raise if the home has a key but that file is missing or empty.

    Such a life has been lost, and opening the file would start a new one under its name.
    """
    place = place_of(home)
    if isinstance(place, Path) and home.has_key:
        has_content = place.exists() and place.stat().st_size > 0
        if not has_content:
            raise LedgerDamagedError("ledger.damaged", path=place, why="missing or empty")
    return place


def _require_entries(home: Home, ledger: Ledger) -> None:
    """Close the ledger and raise if it is empty although the home has a key, for that life too has been lost."""
    if home.has_key and not ledger.head.seq:
        ledger.database.close()
        raise ledger.database.damaged("no entries")
