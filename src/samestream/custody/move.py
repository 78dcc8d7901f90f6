"""This module takes the steps that move the persona to another node, or to another database within one home.

The old copy is frozen, and a snapshot of it is restored as the new one. The new copy issues a ticket, for
which the old copy appends a signed hand-over and gives a slip. With the slip the new copy appends the same entry, and
is the persona. Each of these last two steps is one append, and can be repeated after a crash.
"""

from pathlib import Path

from msgspec.structs import replace

from samestream.core.custody import copy_roles
from samestream.core.custody.move_codes import HandoverSlip, MoveTicket
from samestream.core.entries import MAIN, EntryDraft, Freeze, Handover
from samestream.core.identity.signatures import SigningKey
from samestream.core.ledger import chain
from samestream.custody import ledger_access
from samestream.custody.move_release import copies_left_behind
from samestream.custody.progress import Report, progress_meter
from samestream.errors import MoveError, SamestreamError
from samestream.home.config import Config
from samestream.home.config_file import load_config
from samestream.home.disk import explain_file_errors, write
from samestream.home.folder import Home
from samestream.ledger import audit
from samestream.ledger.database import Place
from samestream.ledger.store import Ledger

TICKET_HASH_CHARS = 16


def ticket_of(ledger: Ledger, config: Config) -> MoveTicket:
    """Return the ticket with which this copy asks to be handed the persona."""
    return MoveTicket(
        site=ledger.database.site,
        node=config.server.node,
        address=config.server.address,
        head=copy_roles.state_version_of(ledger.head).hash[:TICKET_HASH_CHARS],
    )


def hand_over(ledger: Ledger, key: SigningKey, ticket: MoveTicket) -> HandoverSlip:
    """On the old node, hand the persona to the ticket's copy. From here on the move cannot be called off.

    The same ticket again gets the same slip.
    """
    if ledger_access.role_of(ledger) == "leaving":
        _append_handover(ledger, key, ticket)

    entry = ledger.custody_entry()
    if not entry or not isinstance(entry.body, Handover) or ledger_access.role_of(ledger) != "moved":
        raise MoveError("move.not_begun")
    if entry.body.site != ticket.site:
        raise MoveError("move.to_another", node=entry.body.node)
    return HandoverSlip(at=entry.at, salt=entry.salt, body=entry.body)


def take_over(ledger: Ledger, slip: HandoverSlip) -> None:
    """On the new node, append the very entry that the old node did, so that both chains are the same."""
    role = ledger_access.role_of(ledger)
    is_for_this_copy = slip.body.site == ledger.database.site
    if role == "primary" and is_for_this_copy:
        return  # It has been done before.

    head = ledger.head
    draft = EntryDraft(slip.body, "owner")
    entry, content = chain.link(head, draft, MAIN, slip.at, slip.salt, head.generation + 1)
    if role != "arriving" or not is_for_this_copy or chain.find_flaw(head, entry, ledger.keys()[-1]):
        raise MoveError("move.not_for_this")
    ledger.append_linked([(entry, content)])


def finish(home: Home, slip: HandoverSlip) -> None:
    """Make this home the persona's, so that it no longer calls another machine."""
    with home.locked(), ledger_access.open_as_writer(home, load_config(home.config)) as ledger:
        take_over(ledger, slip)
        home.remote_addresses.unlink(missing_ok=True)


def change_engine(home: Home, report: Report) -> None:
    """Move the ledger to where the home's config says, by the same steps. If it is cut off, it can be run again."""
    config = load_config(home.config)
    source = ledger_access.place_of(home)
    target = ledger_access.configured_place(home, config)
    with (
        home.locked(),
        ledger_access.open_as_writer(home, config) as old,
        ledger_access.hold_database(home, config, target) as target_database,
    ):
        key = ledger_access.key_of(home, old)
        new = Ledger(target_database)
        ledger_access.require_continuity(home, old)
        role = ledger_access.role_in(home, old)
        if role not in ("primary", "leaving", "moved"):
            raise MoveError("move.not_primary")

        # If the old copy has moved, an earlier attempt got past the hand-over, and the new copy is whole.
        if role != "moved":
            _require_nothing_to_lose(old, new)
            _record_copies(home, source, target)
            if role == "primary" or not is_engine_change(old, config):
                old.append([EntryDraft(Freeze(old.database.site, config.server.node), "owner")])
            _copy_ledger(old, new, report)

        slip = hand_over(old, key, ticket_of(new, config))
        take_over(new, slip)
        ledger_access.record_place(home, target)


def is_engine_change(ledger: Ledger, config: Config) -> bool:
    """Return whether the last move is this home's change of engine, so that its key and files are still in use."""
    freeze = ledger.latest_body(Freeze)
    return freeze is not None and freeze.node == config.server.node and freeze.device == 0


def _append_handover(ledger: Ledger, key: SigningKey, ticket: MoveTicket) -> None:
    if not copy_roles.state_version_of(ledger.head).hash.startswith(ticket.head):
        raise MoveError("move.stale")  # The new copy was made from another snapshot.
    generation = ledger.head.generation + 1
    unsigned = Handover(site=ticket.site, node=ticket.node, address=ticket.address, signature="")
    signature = key.sign(chain.generation_statement(ledger.head, generation, unsigned))
    ledger.append([EntryDraft(replace(unsigned, signature=signature), "owner")], generation=generation)


def _require_nothing_to_lose(old: Ledger, new: Ledger) -> None:
    """Raise unless all that the target holds is in the old copy too, because the target is about to be emptied."""
    if new.head.seq and old.hash_at(new.head.seq) != copy_roles.state_version_of(new.head).hash:
        raise SamestreamError("backup.occupied", path=new.database.name)


def _record_copies(home: Home, source: Place, target: Place) -> None:
    """Record both places before anything is copied. Whichever is left behind can then be found and released."""
    with explain_file_errors(home.former_ledgers):
        places = dict.fromkeys([*copies_left_behind(home), source, target])
        # The SQLite file goes by its name alone, so that the record still holds if the home's folder is moved.
        lines = [place.name if isinstance(place, Path) else place for place in places]
        write(home.former_ledgers, "\n".join(lines) + "\n")


def _copy_ledger(old: Ledger, new: Ledger, report: Report) -> None:
    """Replace what `new` holds by the old ledger and read it back. Only then does it get a site of its own."""
    with new.database.writing() as connection:
        new.database.empty(connection)
    new.catch_up()
    entries = audit.read_verified(old, audit.ChainChecker())
    audit.copy_entries(entries, new, progress_meter(report, "backup.restoring", old.head.seq))
    audit.verify_tail(new, since=1, progress=progress_meter(report, "backup.reading_back", old.head.seq))
    new.database.assign_site_id()
