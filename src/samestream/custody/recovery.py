"""The owner's decision that a copy is the persona: a restored one, an older one, an archive, or a damaged one."""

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
from samestream.ledger.rows import store
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItems


class RecoveryLoss(NamedTuple):
    kept: int
    lost: int  # at least
    bodiless: int
    since: int  # the time of the last entry that is kept
    possible: bool = True  # False: an archive wakes as it was left


def verify(home: Home) -> audit.ChainChecker:
    """Only the pin can tell that the end of a sound chain is missing."""
    with ledger_access.reading(home) as ledger:
        ledger_access.key_of(home, ledger)
        ledger_access.demand_continuity(home, ledger)
        return audit.verify(ledger)


def ailment(home: Home) -> Role | Literal["damaged", "behind"]:
    if home.arriving.exists():
        raise MoveError("move.unfinished")
    if not home.has_life:
        return "primary"
    try:
        with ledger_access.reading(home) as ledger:
            ledger_access.key_of(home, ledger)
            audit.verify(ledger)
            ledger_access.demand_continuity(home, ledger)
            return "behind" if _doubt(ledger) else ledger_access.role_of(ledger)
    except HistoryBehindError:
        return "behind"
    except LedgerDamagedError:
        return "damaged"


def recover(home: Home, agree: Callable[[RecoveryLoss], None]) -> RecoveryLoss:
    """Go on from a sound ledger, in a new generation. `agree` raises if the owner does not."""
    with home.locked(), ledger_access.living(home, load_config(home.config), despite_doubt=True) as ledger:
        generation, seq = max(_seen(home), _doubt(ledger) or (0, 0))
        head, site = ledger.head, ledger.database.site
        body = Recovery(max(seq - head.seq, 0), (), site, "")
        wakes = is_waking(ledger.latest(Lease), ledger.latest(Archive), body, max(generation, head.generation))
        agree(loss := RecoveryLoss(head.seq, body.lost, 0, head.at, not wakes))
        _reopen(
            ledger,
            ledger_access.key_of(home, ledger),
            generation,
            replace(body, site=site or ledger.database.christen()),
        )
        with ledger.database.writing() as connection:
            connection.execute(update(schema.site).values(doubt=None))
        home.remote.unlink(missing_ok=True)
    return loss


def salvage(home: Home, agree: Callable[[RecoveryLoss], None]) -> Path:
    """The same from what can be read of a damaged one. Gives the folder that holds what was there before."""
    draft, aside = home.ledger.with_name("recovering.db"), home.path / f"damaged-{clock.now()}"
    with home.locked():
        key, pin, (generation, seq) = load_key(home.persona_key), load_pin(home), _seen(home)
        sqlite.remove(draft)
        try:
            with Ledger(SQLite(draft, writable=True)) as ledger:
                chained, kept = _copy(home, ledger, pin.persona_key if pin else key.public)
                if chained.key != key.public:
                    raise ResidentError("resident.foreign_key", path=home.persona_key)
                agree(
                    loss := RecoveryLoss(kept, max(ledger.head.seq, seq) - kept, len(chained.bodiless), ledger.head.at)
                )
                recovery = Recovery(loss.lost, tuple(chained.breaks), ledger.database.christen(), "")
                _reopen(ledger, key, generation, recovery, tuple(sorted(chained.bodiless)))
                with explained(aside):
                    aside.mkdir(mode=0o700)
                    if isinstance(url := ledger_access.place_of(home), str):
                        _pour_back(home, load_config(home.config), url, ledger, aside)
                        return aside
            _swap_in(home, draft, aside)
            return aside
        finally:
            sqlite.remove(draft)


def readable(home: Home, after: int = 0) -> Iterator[audit.Stored]:
    place = ledger_access.place_of(home)
    try:
        opened = (
            SQLite(place, writable=False, damaged=True)
            if isinstance(place, Path)
            else ledger_access.database(home, place)
        )
    except LedgerDamagedError:
        return
    except LedgerError:
        if isinstance(place, Path) and not place.exists():
            return
        raise
    with Ledger(opened, damaged=True) as ledger:
        yield from () if opened.is_blank else audit.readable(ledger, after)


def _copy(home: Home, into: Ledger, first_key: str) -> tuple[audit.ChainChecker, int]:
    chained, kept, first = audit.ChainChecker(), 0, next(readable(home), None)
    if not first or first[0].seq != 1 or not isinstance(first[0].body, Persona):
        chained.add(into.append([EntryDraft(Persona(first_key), audience="shared")])[0])
    with into.database.writing() as connection:
        for entry, content in readable(home, after=chained.head.seq):
            store(connection, [(entry, content)])
            chained.add(entry)
            kept += 1
    into.head = chained.head
    return chained, kept


def _reopen(ledger: Ledger, key: SigningKey, seen: int, body: Recovery, bodiless: tuple[int, ...] = ()) -> None:
    generation = max(ledger.head.generation, seen) + 1
    drafts = [
        EntryDraft(replace(body, signature=key.sign(chain.opening(ledger.head, generation, body))), "owner", bodiless)
    ]
    # A message whose reply was lost looks unanswered, though the conversation has moved on from it.
    ended = max((entry.seq for entry in ledger.last(1, ["reply", "failure"])), default=0)
    if reopened := tuple(seq for seq, takes in ledger.waiting().items() if takes and seq < ended):
        drafts.append(EntryDraft(Failure("lost"), cites=reopened))
    for order in WorkItems(ledger).open(Order):  # any of them may have been run in the time that is lost
        if order.state != "running":
            view = order.entry.view
            drafts.append(EntryDraft(Mark("withdrawn"), cites=(order.seq,), view=view))
    if any(entry.kind in ("visit", "closing", "revocation") for entry in ledger.some(bodiless)):
        drafts.append(EntryDraft(Revocation()))  # the terms that were lost may have been narrower
    ledger.append(drafts, generation=generation)
    if len(drafts) > 1:  # or the next start would take them for the signs of a crash
        ledger.append([EntryDraft(Seal(key.sign(chain.sealed(ledger.head))))])


def _seen(home: Home) -> tuple[int, int]:
    return (pin.state.generation, pin.state.seq) if (pin := load_pin(home)) else (0, 0)


def _doubt(ledger: Ledger) -> tuple[int, int] | None:
    if not ledger.database.is_shared:
        return None
    from samestream.ledger import lease

    return lease.doubt(ledger.database)


def _swap_in(home: Home, draft: Path, aside: Path) -> None:
    """The old files are linked aside before any goes, so a crash here leaves a ledger that can be recovered again."""
    with explained(aside):
        for file in filter(Path.exists, sqlite.files_of(home.ledger)):
            (aside / file.name).hardlink_to(file)
        for journal in sqlite.files_of(home.ledger)[1:]:
            journal.unlink(missing_ok=True)
        draft.replace(home.ledger)


def _pour_back(home: Home, config: Config, url: str, sound: Ledger, aside: Path) -> None:
    """In one transaction, with the two tables that matter kept as PostgreSQL's own COPY writes them."""
    with ledger_access.held(home, config, url, despite_doubt=True) as database, database.writing() as connection:
        cursor: Any = connection.connection.cursor()
        for table in ("entries", "bodies"):
            with writing(aside / f"{table}.copy") as file, cursor.copy(f"COPY {table} TO STDOUT") as rows:
                file.writelines(rows)
        database.empty(connection)
        for page in audit.paged((entry, content) for entry, content, _ in sound.scan()):
            store(connection, page)
        connection.execute(update(schema.site).values(id=sound.database.site))
