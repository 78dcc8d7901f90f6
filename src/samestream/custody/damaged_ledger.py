"""This module recovers the persona from a damaged ledger, by copying what can still be read into a new one."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import update

from samestream.core.entries import EntryDraft, Persona, Recovery
from samestream.core.identity.pins import Pin
from samestream.core.identity.signatures import SigningKey
from samestream.custody import ledger_access
from samestream.custody.recovery import RecoveryLoss, open_generation, pinned_state
from samestream.errors import LedgerDamagedError, LedgerError, ResidentError
from samestream.home import anchor, clock
from samestream.home.config import Config
from samestream.home.config_file import load_config
from samestream.home.disk import atomic_writer, explain_file_errors
from samestream.home.folder import Home
from samestream.home.signing_keys import load_key, load_pin
from samestream.ledger import audit, schema, sqlite
from samestream.ledger.database import Database
from samestream.ledger.rows import insert_entries
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger


def salvage(home: Home, agree: Callable[[RecoveryLoss], None]) -> Path:
    """Go on from what can be read of a damaged ledger. `agree` asks the owner, and raises if they do not agree.

    The new ledger is built in a file of its own, and takes the old one's place only when it is whole. Return the folder
    in which the damaged one is then kept.
    """
    draft_path = home.ledger.with_name("recovering.db")
    aside = home.path / f"damaged-{clock.now()}"
    with home.locked():
        key = load_key(home.persona_key)
        pin = load_pin(home)
        sqlite.remove(draft_path)
        try:
            with Ledger(SQLite(draft_path, writable=True)) as draft:
                _rebuild(home, draft, key, pin, agree)
                with explain_file_errors(aside):
                    aside.mkdir(mode=0o700)
                    place = ledger_access.place_of(home)
                    if isinstance(place, str):
                        _replace_in_postgres(home, load_config(home.config), place, draft, aside)
                        anchor.anchor_here(home)
                        return aside
            # The draft is closed first, which merges its journal into the file that is renamed.
            _replace_sqlite_file(home, draft_path, aside)
            anchor.anchor_here(home)
            return aside
        finally:
            sqlite.remove(draft_path)


def readable_entries(home: Home, after: int = 0) -> Iterator[audit.StoredEntry]:
    """Yield the entries after that seq that can still be read, however damaged the ledger is."""
    database = _open_damaged(home)
    if database is None:
        return
    with Ledger(database, damaged=True) as ledger:
        if not database.is_blank:
            yield from audit.salvage_entries(ledger, after)


def _open_damaged(home: Home) -> Database | None:
    """Open the home's database for reading, or return None if it is missing or too damaged to open."""
    place = ledger_access.place_of(home)
    try:
        if isinstance(place, Path):
            return SQLite(place, writable=False, damaged=True)
        return ledger_access.open_database(home, place)
    except LedgerDamagedError:
        # Damage is expected here, and None says that nothing can be salvaged.
        return None
    except LedgerError:
        if isinstance(place, Path) and not place.exists():
            return None
        raise


def _rebuild(
    home: Home, draft: Ledger, key: SigningKey, pin: Pin | None, agree: Callable[[RecoveryLoss], None]
) -> None:
    """Fill the empty draft with what can be read, and once the owner agrees, append the recovery to it."""
    seen = pinned_state(pin)
    checker, kept_count = _copy_readable(home, draft, first_key=pin.persona_key if pin else key.public)
    if checker.key != key.public:
        raise ResidentError("resident.foreign_key", path=home.persona_key)

    lost_count = max(draft.head.seq, seen.seq) - kept_count
    agree(RecoveryLoss(kept=kept_count, lost=lost_count, bodiless=len(checker.bodiless), since=draft.head.at))

    body = Recovery(lost=lost_count, breaks=tuple(checker.breaks), site=draft.database.assign_site_id(), signature="")
    open_generation(draft, key, seen.generation, body, bodiless=tuple(sorted(checker.bodiless)))


def _copy_readable(home: Home, draft: Ledger, first_key: str) -> tuple[audit.ChainChecker, int]:
    """Copy the readable entries into the draft. Return the checker that has seen them all, and how many they are."""
    checker = audit.ChainChecker()
    if not _has_first_entry(home):
        # The persona's id comes from the key in the first entry, so that entry is made anew.
        appended = draft.append([EntryDraft(Persona(first_key), audience="shared")])
        checker.add(appended[0])

    kept_count = 0
    with draft.database.writing() as connection:
        for entry, content in readable_entries(home, after=checker.head.seq):
            insert_entries(connection, [(entry, content)])
            checker.add(entry)
            kept_count += 1
    draft.head = checker.head
    return checker, kept_count


def _has_first_entry(home: Home) -> bool:
    first_readable = next(readable_entries(home), None)
    if first_readable is None:
        return False
    entry, _ = first_readable
    return entry.seq == 1 and isinstance(entry.body, Persona)


def _replace_sqlite_file(home: Home, draft_path: Path, aside: Path) -> None:
    """Put the draft in the place of the damaged file.

    The old files are linked aside before any goes, so a crash here leaves a ledger that can be recovered again.
    """
    database_file, *journals = sqlite.files_of(home.ledger)
    with explain_file_errors(aside):
        for file in (database_file, *journals):
            if file.exists():
                (aside / file.name).hardlink_to(file)
        for journal in journals:
            journal.unlink(missing_ok=True)
        draft_path.replace(home.ledger)


def _replace_in_postgres(home: Home, config: Config, url: str, draft: Ledger, aside: Path) -> None:
    """Replace the database's content by the draft's, in one transaction.

    The two tables that hold the old entries are first saved aside, as PostgreSQL's own COPY writes them.
    """
    with (
        ledger_access.hold_database(home, config, url, despite_doubt=True) as database,
        database.writing() as connection,
    ):
        cursor: Any = connection.connection.cursor()
        for table in ("entries", "bodies"):
            with atomic_writer(aside / f"{table}.copy") as file, cursor.copy(f"COPY {table} TO STDOUT") as rows:
                file.writelines(rows)

        database.empty(connection)
        entries = ((entry, content) for entry, content, _ in draft.scan())
        for page in audit.split_into_pages(entries):
            insert_entries(connection, page)
        # The recovery names the draft's site, so the database takes that over too.
        connection.execute(update(schema.site).values(id=draft.database.site))
