"""This module carries out a recovery: the owner's decision that this copy of the ledger is the persona.

The copy may be a restored one, an older one, a copied home or an archive; `salvage` deals with a damaged one. A
recovery opens a new generation, which tells every device that entries may have been lost.
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace
from sqlalchemy import update

from samestream.core.custody.copy_roles import Role, only_wakes_archive
from samestream.core.entries import Archive, EntryDraft, Failure, Lease, Mark, Order, Recovery, Revocation, Seal
from samestream.core.identity.pins import Pin
from samestream.core.identity.signatures import SigningKey
from samestream.core.ledger import chain
from samestream.custody import ledger_access
from samestream.errors import FileError, HistoryBehindError, LedgerDamagedError, MoveError
from samestream.home import anchor
from samestream.home.config_file import load_config
from samestream.home.disk import explain_file_errors, read_text, write
from samestream.home.folder import Home
from samestream.home.signing_keys import load_key, load_pin
from samestream.ledger import audit, schema
from samestream.ledger.spare import Spare
from samestream.ledger.store import Ledger
from samestream.ledger.tasks import last_turn_end
from samestream.ledger.work import WorkItems


class RecoveryLoss(NamedTuple):
    """The owner is told this before agreeing to a recovery. The phrases that tell it use these names."""

    kept: int
    lost: int  # At least this many entries are lost.
    bodiless: int  # This many of the kept ones have lost their content.
    since: int  # This is the time of the last entry that is kept.
    possible: bool = True  # False means that nothing can be lost, because an archive wakes as it was left.
    spare_at: int = 0  # If the spare copy is used, this is the time of its last entry.
    doubt: Literal["moved", "copied"] | None = None  # A ledger that is rebuilt may live on elsewhere, for this reason.


class SeenState(NamedTuple):
    """The ledger is known to have come this far. A later state compares as greater."""

    generation: int = 0
    seq: int = 0


def verify(home: Home) -> audit.ChainChecker:
    """Check the whole ledger, and the home's key and pin. Only the pin can tell that a sound chain lacks its end."""
    with ledger_access.open_for_reading(home) as ledger:
        ledger_access.key_of(home, ledger)
        ledger_access.require_continuity(home, ledger)
        return audit.verify(ledger)


def diagnose(home: Home) -> Role | Literal["damaged", "behind"]:
    """Return "damaged", or "behind" if the ledger lacks entries that have been seen, or else this copy's role."""
    if home.arrival_marker.exists():
        raise MoveError("move.unfinished")
    if not home.has_persona:
        return "primary"
    try:
        with ledger_access.open_for_reading(home) as ledger:
            ledger_access.key_of(home, ledger)
            audit.verify(ledger)
            ledger_access.require_continuity(home, ledger)
            if _state_missed_by_nodes(ledger):
                return "behind"
            return ledger_access.role_in(home, ledger)
    except HistoryBehindError:
        # This error is the diagnosis that the caller asked for.
        return "behind"
    except LedgerDamagedError:
        # This error is the diagnosis that the caller asked for.
        return "damaged"


def put_back_key(home: Home) -> bool:
    """Take the persona's key from the spare copy if its own file is missing or damaged. Return whether it was."""
    if not home.spare_key.exists() or home.arrival_marker.exists():
        return False
    try:
        load_key(home.persona_key)
    except FileError:
        load_key(home.spare_key)  # This raises if that one is damaged too.
        home.prepare()
        with explain_file_errors(home.persona_key):
            write(home.persona_key, read_text(home.spare_key) or "")
        return True
    return False


def spare_has_more(home: Home) -> bool:
    """Return whether the spare copy has entries that the home's own SQLite file, which must be sound, lacks."""
    with ledger_access.open_for_reading(home) as ledger:
        return not ledger.database.is_shared and not Spare(home).is_continued_by(ledger)


def recover(home: Home, agree: Callable[[RecoveryLoss], None]) -> RecoveryLoss:
    """Go on from a sound ledger, in a new generation. `agree` asks the owner, and raises if they do not agree."""
    with home.locked(), ledger_access.open_as_writer(home, load_config(home.config), despite_doubt=True) as ledger:
        seen = max(pinned_state(load_pin(home)), _state_missed_by_nodes(ledger) or SeenState())
        head = ledger.head
        # A copied home has the original's site, and gets one of its own below.
        site = "" if anchor.is_copy(home) else ledger.database.site
        body = Recovery(lost=max(seen.seq - head.seq, 0), breaks=(), site=site, signature="")

        newest_generation = max(seen.generation, head.generation)
        only_wakes = only_wakes_archive(ledger.latest(Lease), ledger.latest(Archive), body, newest_generation)
        loss = RecoveryLoss(kept=head.seq, lost=body.lost, bodiless=0, since=head.at, possible=not only_wakes)
        agree(loss)

        key = ledger_access.key_of(home, ledger)
        if not body.site:
            body = replace(body, site=ledger.database.assign_site_id())
        open_generation(ledger, key, seen.generation, body)
        if anchor.is_copy(home):
            anchor.anchor_here(home)

        # With the doubt cleared, the nodes of a shared database may take the lease again.
        with ledger.database.writing() as connection:
            connection.execute(update(schema.site).values(doubt=None))
        home.remote_addresses.unlink(missing_ok=True)
    return loss


def open_generation(
    ledger: Ledger,
    key: SigningKey,
    seen_generation: int,
    body: Recovery,
    bodiless: tuple[int, ...] = (),
    revocations: Sequence[EntryDraft] = (),
) -> None:
    """Sign and append the recovery, with the entries that make it safe to go on from there.

    The new generation is above any that has been seen. `bodiless` has the seqs of the entries that lost their bodies.
    """
    generation = max(ledger.head.generation, seen_generation) + 1
    signature = key.sign(chain.generation_statement(ledger.head, generation, body))
    recovery = EntryDraft(replace(body, signature=signature), "owner", cites=bodiless)
    precautions = [*_precautions(ledger, bodiless), *revocations]
    ledger.append([recovery, *precautions], generation=generation)
    if precautions:
        # Without a seal after them, the next start would take them for the signs of a crash.
        ledger.append([EntryDraft(Seal(key.sign(chain.seal_statement(ledger.head))))])


def pinned_state(pin: Pin | None) -> SeenState:
    return SeenState(pin.state.generation, pin.state.seq) if pin else SeenState()


def _precautions(ledger: Ledger, bodiless: tuple[int, ...]) -> list[EntryDraft]:
    """Return the entries that keep the resident from acting on what the lost entries may have ended."""
    drafts = []

    # A message whose reply was lost looks unanswered, though the conversation has moved on from it.
    ending = last_turn_end(ledger)
    passed_upto = ending.seq if ending else 0
    passed_messages = tuple(seq for seq, takes in ledger.unanswered_messages().items() if takes and seq < passed_upto)
    if passed_messages:
        drafts.append(EntryDraft(Failure("lost"), cites=passed_messages))

    # Any order that has not begun here may have been run in the time that is lost.
    for order in WorkItems(ledger).open(Order):
        if order.state != "running":
            drafts.append(EntryDraft(Mark("withdrawn"), cites=(order.seq,), view=order.entry.view))

    # Terms of trust that were lost may have been narrower than those that are left.
    if any(entry.kind in ("visit", "closing", "revocation") for entry in ledger.get_many(bodiless)):
        drafts.append(EntryDraft(Revocation()))
    return drafts


def _state_missed_by_nodes(ledger: Ledger) -> SeenState | None:
    """Return the state that a node has seen and the shared database has lost, if a node has reported one."""
    if not ledger.database.is_shared:
        return None
    from samestream.ledger import lease  # Only a home on PostgreSQL needs it.

    doubt = lease.read_doubt(ledger.database)
    return SeenState._make(doubt) if doubt else None
