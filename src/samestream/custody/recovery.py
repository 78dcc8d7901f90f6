"""This module carries out a recovery: the owner's decision that this copy of the ledger is the persona.

The copy may be a restored one, an older one, an archive or a damaged one. A recovery opens a new generation, which
tells every device that entries may have been lost.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace
from sqlalchemy import update

from samestream.core.custody.roles import Role, is_waking
from samestream.core.entries import (
    Archive,
    EntryDraft,
    Failure,
    Lease,
    Mark,
    Order,
    Persona,
    Recovery,
    Revocation,
    Seal,
)
from samestream.core.identity.handshake import Pin
from samestream.core.identity.signatures import SigningKey
from samestream.core.ledger import chain
from samestream.custody import ledger_access
from samestream.errors import (
    HistoryBehindError,
    LedgerDamagedError,
    LedgerError,
    MoveError,
    ResidentError,
)
from samestream.home import clock
from samestream.home.config import Config
from samestream.home.config_file import load_config
from samestream.home.disk import explained, writing
from samestream.home.folder import Home
from samestream.home.keys import load_key, load_pin
from samestream.ledger import audit, schema, sqlite
from samestream.ledger.database import Database
from samestream.ledger.rows import store
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItems


class RecoveryLoss(NamedTuple):
    """The owner is told this before agreeing to a recovery. The phrases that tell it use these names."""

    kept: int
    lost: int  # At least this many entries are lost.
    bodiless: int  # This many of the kept ones have lost their content.
    since: int  # This is the time of the last entry that is kept.
    possible: bool = True  # False means that nothing can be lost, because an archive wakes as it was left.


class SeenState(NamedTuple):
    """The ledger is known to have come this far. A later state compares as greater."""

    generation: int = 0
    seq: int = 0


def verify(home: Home) -> audit.ChainChecker:
    """Check the whole ledger, and the home's key and pin. Only the pin can tell that a sound chain lacks its end."""
    with ledger_access.reading(home) as ledger:
        ledger_access.key_of(home, ledger)
        ledger_access.demand_continuity(home, ledger)
        return audit.verify(ledger)


def ailment(home: Home) -> Role | Literal["damaged", "behind"]:
    """Return "damaged", or "behind" if the ledger lacks entries that have been seen, or else this copy's role."""
    if home.arriving.exists():
        raise MoveError("move.unfinished")
    if not home.has_life:
        return "primary"
    try:
        with ledger_access.reading(home) as ledger:
            ledger_access.key_of(home, ledger)
            audit.verify(ledger)
            ledger_access.demand_continuity(home, ledger)
            if _state_missed_by_nodes(ledger):
                return "behind"
            return ledger_access.role_of(ledger)
    except HistoryBehindError:
        return "behind"
    except LedgerDamagedError:
        return "damaged"


def recover(home: Home, agree: Callable[[RecoveryLoss], None]) -> RecoveryLoss:
    """Go on from a sound ledger, in a new generation. `agree` asks the owner, and raises if they do not agree."""
    with home.locked(), ledger_access.living(home, load_config(home.config), despite_doubt=True) as ledger:
        seen = max(pinned_state(load_pin(home)), _state_missed_by_nodes(ledger) or SeenState())
        head = ledger.head
        body = Recovery(lost=max(seen.seq - head.seq, 0), breaks=(), site=ledger.database.site, signature="")

        newest_generation = max(seen.generation, head.generation)
        only_wakes = is_waking(ledger.latest(Lease), ledger.latest(Archive), body, newest_generation)
        loss = RecoveryLoss(kept=head.seq, lost=body.lost, bodiless=0, since=head.at, possible=not only_wakes)
        agree(loss)

        key = ledger_access.key_of(home, ledger)
        if not body.site:
            body = replace(body, site=ledger.database.christen())
        open_generation(ledger, key, seen.generation, body)

        # With the doubt cleared, the nodes of a shared database may take the lease again.
        with ledger.database.writing() as connection:
            connection.execute(update(schema.site).values(doubt=None))
        home.remote.unlink(missing_ok=True)
    return loss


def open_generation(
    ledger: Ledger, key: SigningKey, seen_generation: int, body: Recovery, bodiless: tuple[int, ...] = ()
) -> None:
    """Sign and append the recovery, with the entries that make it safe to go on from there.

    The new generation is above any that has been seen. `bodiless` has the seqs of the entries that lost their bodies.
    """
    generation = max(ledger.head.generation, seen_generation) + 1
    signature = key.sign(chain.opening(ledger.head, generation, body))
    recovery = EntryDraft(replace(body, signature=signature), "owner", cites=bodiless)
    precautions = _precautions(ledger, bodiless)
    ledger.append([recovery, *precautions], generation=generation)
    if precautions:
        # Without a seal after them, the next start would take them for the signs of a crash.
        ledger.append([EntryDraft(Seal(key.sign(chain.sealed(ledger.head))))])


def pinned_state(pin: Pin | None) -> SeenState:
    return SeenState(pin.state.generation, pin.state.seq) if pin else SeenState()


def _precautions(ledger: Ledger, bodiless: tuple[int, ...]) -> list[EntryDraft]:
    """Return the entries that keep the resident from acting on what the lost entries may have ended."""
    drafts = []

    # A message whose reply was lost looks unanswered, though the conversation has moved on from it.
    last_turn_end = max((entry.seq for entry in ledger.last(1, ["reply", "failure"])), default=0)
    passed_messages = tuple(seq for seq, takes in ledger.waiting().items() if takes and seq < last_turn_end)
    if passed_messages:
        drafts.append(EntryDraft(Failure("lost"), cites=passed_messages))

    # Any order that has not begun here may have been run in the time that is lost.
    for order in WorkItems(ledger).open(Order):
        if order.state != "running":
            drafts.append(EntryDraft(Mark("withdrawn"), cites=(order.seq,), view=order.entry.view))

    # Terms of trust that were lost may have been narrower than those that are left.
    if any(entry.kind in ("visit", "closing", "revocation") for entry in ledger.some(bodiless)):
        drafts.append(EntryDraft(Revocation()))
    return drafts


def _state_missed_by_nodes(ledger: Ledger) -> SeenState | None:
    """Return the state that a node has seen and the shared database has lost, if a node has reported one."""
    if not ledger.database.is_shared:
        return None
    from samestream.ledger import lease  # Only a home on PostgreSQL needs it.

    doubt = lease.doubt(ledger.database)
    return SeenState._make(doubt) if doubt else None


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
                with explained(aside):
                    aside.mkdir(mode=0o700)
                    place = ledger_access.place_of(home)
                    if isinstance(place, str):
                        _replace_in_postgres(home, load_config(home.config), place, draft, aside)
                        return aside
            # An SQLite file can be renamed only once it is closed.
            _replace_sqlite_file(home, draft_path, aside)
            return aside
        finally:
            sqlite.remove(draft_path)


def readable(home: Home, after: int = 0) -> Iterator[audit.Stored]:
    """Yield the entries after that seq that can still be read, however damaged the ledger is."""
    database = _open_damaged(home)
    if database is None:
        return
    with Ledger(database, damaged=True) as ledger:
        if not database.is_blank:
            yield from audit.readable(ledger, after)


def _open_damaged(home: Home) -> Database | None:
    """Open the home's database for reading, or return None if it is missing or too damaged to open."""
    place = ledger_access.place_of(home)
    try:
        if isinstance(place, Path):
            return SQLite(place, writable=False, damaged=True)
        return ledger_access.database(home, place)
    except LedgerDamagedError:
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

    body = Recovery(lost=lost_count, breaks=tuple(checker.breaks), site=draft.database.christen(), signature="")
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
        for entry, content in readable(home, after=checker.head.seq):
            store(connection, [(entry, content)])
            checker.add(entry)
            kept_count += 1
    draft.head = checker.head
    return checker, kept_count


def _has_first_entry(home: Home) -> bool:
    first_readable = next(readable(home), None)
    if first_readable is None:
        return False
    entry, _ = first_readable
    return entry.seq == 1 and isinstance(entry.body, Persona)


def _replace_sqlite_file(home: Home, draft_path: Path, aside: Path) -> None:
    """The old files are linked aside before any goes, so a crash here leaves a ledger that can be recovered again."""
    database_file, *journals = sqlite.files_of(home.ledger)
    with explained(aside):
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
            with writing(aside / f"{table}.copy") as file, cursor.copy(f"COPY {table} TO STDOUT") as rows:
                file.writelines(rows)

        database.empty(connection)
        entries = ((entry, content) for entry, content, _ in draft.scan())
        for page in audit.paged(entries):
            store(connection, page)
        # The recovery names the draft's site, so the database takes that over too.
        connection.execute(update(schema.site).values(id=draft.database.site))
