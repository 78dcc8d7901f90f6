"""The steps of a move. Each is one append, and can be repeated."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from samestream.core.custody import roles
from samestream.core.custody.roles import HandoverSlip, MoveTicket
from samestream.core.entries import MAIN, EntryDraft, Freeze, Handover
from samestream.core.identity.signatures import SigningKey
from samestream.core.ledger import chain
from samestream.custody import ledger_access, restore
from samestream.custody.progress import Report, meter
from samestream.errors import MoveError, SamestreamError
from samestream.home.config import Config
from samestream.home.config_file import load_config
from samestream.home.disk import explained, read_text, write
from samestream.home.folder import Home
from samestream.ledger import audit, sqlite
from samestream.ledger.database import Place
from samestream.ledger.store import Ledger


def ticket_of(ledger: Ledger, config: Config) -> MoveTicket:
    return MoveTicket(
        ledger.database.site, config.server.node, config.server.address, roles.version(ledger.head).hash[:16]
    )


def hand_over(ledger: Ledger, key: SigningKey, ticket: MoveTicket) -> HandoverSlip:
    """From here on the move cannot be called off."""
    if ledger_access.role_of(ledger) == "leaving":
        if not roles.version(ledger.head).hash.startswith(ticket.head):
            raise MoveError("move.stale")
        body, generation = Handover(ticket.site, ticket.node, ticket.address, ""), ledger.head.generation + 1
        signed = replace(body, signature=key.sign(chain.opening(ledger.head, generation, body)))
        ledger.append([EntryDraft(signed, "owner")], generation=generation)
    last = ledger.custody()
    if not (last and isinstance(last.body, Handover) and ledger_access.role_of(ledger) == "moved"):
        raise MoveError("move.not_begun")
    if last.body.site != ticket.site:
        raise MoveError("move.to_another", node=last.body.node)
    return HandoverSlip(last.at, last.salt, last.body)


def take(ledger: Ledger, slip: HandoverSlip) -> None:
    """Append the very entry that the old node did."""
    if (part := ledger_access.role_of(ledger)) == "primary" and slip.body.site == ledger.database.site:
        return
    head = ledger.head
    linked = chain.link(head, EntryDraft(slip.body, "owner"), MAIN, slip.at, slip.salt, head.generation + 1)
    if part != "arriving" or slip.body.site != ledger.database.site or chain.flaw(head, linked[0], ledger.keys()[-1]):
        raise MoveError("move.not_for_this")
    ledger.adopt([linked])


def finish(home: Home, slip: HandoverSlip) -> None:
    with home.locked(), ledger_access.living(home, load_config(home.config)) as ledger:
        take(ledger, slip)
        home.remote.unlink(missing_ok=True)


def change_engine(home: Home, report: Report) -> None:
    """The same move within one home, to where its config says."""
    config = load_config(home.config)
    source, target = ledger_access.place_of(home), ledger_access.wanted(home, config)
    with home.locked(), ledger_access.living(home, config) as old, ledger_access.held(home, config, target) as database:
        key, new = ledger_access.key_of(home, old), Ledger(database)
        ledger_access.demand_continuity(home, old)
        if (part := ledger_access.role_of(old)) not in ("primary", "leaving", "moved"):
            raise MoveError("move.not_primary")
        if part != "moved":
            if new.head.seq and old.hash_at(new.head.seq) != roles.version(new.head).hash:  # else nothing is lost
                raise SamestreamError("backup.occupied", path=database.name)
            with explained(home.former):
                known = dict.fromkeys([*left_behind(home), source, target])
                write(home.former, "".join(f"{each.name if isinstance(each, Path) else each}\n" for each in known))
            if part == "primary" or not is_within(old, config):
                old.append([EntryDraft(Freeze(old.database.site, config.server.node), "owner")])
            with database.writing() as connection:
                database.empty(connection)
            new.catch_up()
            audit.pour(audit.checked(old, audit.ChainChecker()), new, meter(report, "backup.restoring", old.head.seq))
            audit.verify_tail(new, 1, meter(report, "backup.reading_back", old.head.seq))
            database.christen()
        take(new, hand_over(old, key, ticket_of(new, config)))
        ledger_access.record(home, target)


def is_within(ledger: Ledger, config: Config) -> bool:
    """Whether the last move is this home's change of engine, so that its key and files are still the persona's."""
    freeze = ledger.latest_body(Freeze)
    return bool(freeze and (freeze.node, freeze.device) == (config.server.node, 0))


def left_behind(home: Home) -> list[Place]:
    """The copies that changes of engine have left, whether those were finished or called off."""
    noted = [home.ledger if each == home.ledger.name else each for each in (read_text(home.former) or "").splitlines()]
    return [place for place in noted if place != ledger_access.place_of(home)]


def release_former(home: Home) -> None:
    with explained(home.former):
        for place in left_behind(home):
            _drop(home, place)
        home.former.unlink(missing_ok=True)


def release(home: Home, address: str = "") -> None:
    """Delete a copy that is not the persona. With the persona's `address`, the home stays one of its devices."""

    def begin() -> None:
        if address:
            write(home.remote, address + "\n")
        write(home.arriving, "")

    with home.locked(), explained(home.path):
        release_former(home)
        _drop(home, ledger_access.place_of(home), begin)
        restore.clear(home)
        for path in (home.place, home.fetched, *([] if home.remote.exists() else [home.pin]), home.arriving):
            path.unlink(missing_ok=True)


def _drop(home: Home, place: Place, begin: Callable[[], None] = lambda: None) -> None:
    """`begin` is called once nothing speaks against it."""
    if isinstance(place, Path):
        begin()
        return sqlite.remove(place)
    with ledger_access.held(home, load_config(home.config), place) as database:
        restore.demand_spare(home, place, Ledger(database), ("moved", "arriving"))
        begin()
        with database.writing() as connection:
            database.empty(connection)
