"""This module deletes the copies of a ledger that a move has left behind, which no erase can reach."""

from collections.abc import Callable
from pathlib import Path

from samestream.core.entries import Freeze
from samestream.custody import backup_contents, ledger_access, restore
from samestream.home import set_aside
from samestream.home.config_file import load_config
from samestream.home.disk import explain_file_errors, read_text, write
from samestream.home.folder import Home
from samestream.ledger import sqlite
from samestream.ledger.database import Place
from samestream.ledger.spare import Spare
from samestream.ledger.store import Ledger


def copies_left_behind(home: Home) -> list[Place]:
    """Return the copies that changes of engine have left, whether those were finished or called off."""
    places: list[Place] = []
    for line in (read_text(home.former_ledgers) or "").splitlines():
        place = home.ledger if line == home.ledger.name else line
        if place != ledger_access.place_of(home):
            places.append(place)
    return places


def release_former_copies(home: Home) -> None:
    """Delete the copies that changes of engine have left."""
    with explain_file_errors(home.former_ledgers):
        places = copies_left_behind(home)
        for place in places:
            _delete_copy(home, place)
        # After a move to PostgreSQL, the spare copy of the SQLite file is such a copy too.
        if home.ledger in places:
            Spare(home).remove()
        home.former_ledgers.unlink(missing_ok=True)


def set_aside_late_edits(home: Home) -> None:
    """Keep the files that were changed after the freeze of a move. The snapshot may not have carried them."""
    with ledger_access.open_for_reading(home) as ledger:
        freeze = ledger.latest(Freeze)
    if not freeze:
        return
    for name in list(backup_contents.list_names(home)):
        path = home.path / name
        # The config stays where it is, and so does whatever lies behind a link.
        if name in backup_contents.SINGLE_FILES or not path.is_file() or path.resolve() != path:
            continue
        with explain_file_errors(path):
            changed_at_ms = path.stat().st_ctime_ns // 10**6
        is_contract = "/" not in name and name.lower().endswith(backup_contents.CONTRACT_SUFFIXES)
        if changed_at_ms > freeze.at and not is_contract:
            set_aside.set_aside(home, name)


def release_home(home: Home, address: str = "") -> None:
    """Delete the ledger and the files of a home that is not the persona.

    Given the persona's `address`, the home stays one of its devices.
    """

    def mark_as_begun() -> None:
        """Write the arrival marker, so that what is left of the home does not pass for a persona."""
        if address:
            write(home.remote_addresses, address + "\n")
        write(home.arrival_marker, "")

    with home.locked(), explain_file_errors(home.path):
        release_former_copies(home)
        _delete_copy(home, ledger_access.place_of(home), before_deleting=mark_as_begun)
        restore.clear(home)

        home.ledger_url_file.unlink(missing_ok=True)
        home.move_snapshot.unlink(missing_ok=True)
        if not home.remote_addresses.exists():
            home.pin.unlink(missing_ok=True)  # Only a device of the persona still needs its pin.
        home.arrival_marker.unlink(missing_ok=True)


def _delete_copy(home: Home, place: Place, before_deleting: Callable[[], None] = lambda: None) -> None:
    """Delete the ledger at that place. A shared database is emptied only if the persona does not live in it."""
    if isinstance(place, Path):
        before_deleting()
        sqlite.remove(place)
        return
    with ledger_access.hold_database(home, load_config(home.config), place) as database:
        restore.require_replaceable(home, place, Ledger(database), replaceable_roles=("moved", "arriving"))
        before_deleting()
        with database.writing() as connection:
            database.empty(connection)
