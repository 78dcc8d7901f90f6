"""This module recovers the persona from a damaged, missing or older ledger, by building a new one from what is left."""

from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from sqlalchemy import update

from samestream.core.entries import EntryDraft, Persona, Recovery
from samestream.core.identity.signatures import SigningKey
from samestream.custody import ledger_access
from samestream.custody.recovery import RecoveryLoss, SeenState, open_generation, pinned_state
from samestream.custody.surviving_entries import SurvivingEntries, is_spare_superseded, lost_revocations
from samestream.errors import ResidentError, SamestreamError
from samestream.home import anchor, clock
from samestream.home.config import Config
from samestream.home.config_file import load_config
from samestream.home.disk import atomic_writer, explain_file_errors
from samestream.home.folder import Home
from samestream.home.signing_keys import load_key, load_pin
from samestream.ledger import audit, schema, sqlite
from samestream.ledger.rows import decode_entry, insert_entries
from samestream.ledger.spare import Spare
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger


def salvage(home: Home, agree: Callable[[RecoveryLoss], None], *, ledger_only: bool = False) -> Path | None:
    """Go on from what the ledger and the spare copy still have. `agree` asks the owner, and raises at a no.

    The new ledger is built in a file of its own, and takes the old one's place only when it is whole. If the old one
    may have something that the new one lacks, it is kept, and its folder is returned.
    """
    draft_path = home.ledger.with_name("recovering.db")
    aside = home.path / f"damaged-{clock.now()}"
    with home.locked():
        place = ledger_access.place_of(home)
        if home.spare.is_symlink() and not home.spare.exists():
            raise SamestreamError("spare.away", path=home.spare)
        with_spare = not ledger_only and not (isinstance(place, str) and is_spare_superseded(home))
        sqlite.remove(draft_path)
        try:
            with Ledger(SQLite(draft_path, writable=True)) as draft:
                rebuild(home, draft, load_key(home.persona_key), agree, with_spare=with_spare)
                if not with_spare:
                    Spare(home).remove()  # It has entries that the new ledger lacks, which no erase could reach.
                if isinstance(place, str):
                    with explain_file_errors(aside):
                        aside.mkdir(mode=0o700)
                        _replace_in_postgres(home, load_config(home.config), place, draft, aside)
                    anchor.anchor_here(home)
                    return aside
                is_kept = _may_have_more(home, draft)
            # The draft is closed first, which merges its journal into the file that is renamed.
            _replace_sqlite_file(home, draft_path, aside if is_kept else None)
            anchor.anchor_here(home)
            return aside if is_kept else None
        finally:
            sqlite.remove(draft_path)


def rebuild(
    home: Home, draft: Ledger, key: SigningKey, agree: Callable[[RecoveryLoss], None], *, with_spare: bool = True
) -> None:
    """Fill the empty draft with what is left, and once the owner agrees, append the recovery to it."""
    pin = load_pin(home)
    spare_head = Spare(home).head()
    seen = max(pinned_state(pin), SeenState(spare_head.generation, spare_head.seq))
    surviving = SurvivingEntries(home, with_spare=with_spare)
    checker, kept_count = fill(draft, surviving, lambda: first_key_of(home))
    if spare_head.seq and not kept_count:
        raise SamestreamError("spare.only_copy", path=home.spare)
    if checker.key != key.public:
        raise ResidentError("resident.foreign_key", path=home.persona_key)

    lost_count = max(draft.head.seq, seen.seq) - kept_count
    agree(
        RecoveryLoss(
            kept=kept_count,
            lost=lost_count,
            bodiless=len(checker.bodiless),
            since=draft.head.at,
            spare_at=surviving.spare_head.at,
            doubt=_reason_to_doubt(home, draft),
        )
    )

    body = Recovery(lost=lost_count, breaks=tuple(checker.breaks), site=draft.database.assign_site_id(), signature="")
    revocations = [] if with_spare else lost_revocations(home, draft)
    open_generation(draft, key, seen.generation, body, tuple(sorted(checker.bodiless)), revocations)


def fill(
    draft: Ledger, entries: Iterable[audit.StoredEntry], first_key: Callable[[], str]
) -> tuple[audit.ChainChecker, int]:
    """Copy the entries into an empty ledger. Return the checker that has seen them all, and how many they are."""
    checker = audit.ChainChecker()
    rest = iter(entries)
    first = next(rest, None)
    if not (first and first[0].seq == 1 and isinstance(first[0].body, Persona)):
        # The persona's id comes from the key in the first entry, so that entry is made anew.
        appended = draft.append([EntryDraft(Persona(first_key()), audience="shared")])
        checker.add(appended[0])
    if first and first[0].seq > checker.head.seq:
        rest = chain([first], rest)

    kept_count = 0
    with draft.database.writing() as connection:
        for page in audit.split_into_pages(rest):
            insert_entries(connection, page)
            for entry, _ in page:
                checker.add(entry)
            kept_count += len(page)
    draft.head = checker.head
    return checker, kept_count


def first_key_of(home: Home) -> str:
    """Return the key from which the persona's id comes, without reading the ledger."""
    first = next(Spare(home).entries(), None)
    body = decode_entry(*first).entry.body if first else None
    if isinstance(body, Persona):
        return body.public_key
    pin = load_pin(home)
    return pin.persona_key if pin else load_key(home.persona_key).public


def _reason_to_doubt(home: Home, draft: Ledger) -> Literal["moved", "copied"] | None:
    last_custody = draft.custody_entry()
    if last_custody and last_custody.kind == "handover":
        return "moved"
    return "copied" if anchor.is_copy(home) else None


def _may_have_more(home: Home, draft: Ledger) -> bool:
    """Return whether the old file may have something that the draft lacks. A sound, earlier state of it has not."""
    if not home.ledger.exists() or not home.ledger.stat().st_size:
        return False
    try:
        with ledger_access.open_for_reading(home) as old:
            audit.verify(old)
            return old.hash_at(old.head.seq) != draft.hash_at(old.head.seq)
    except SamestreamError:
        # Nobody can tell what a damaged file still has.
        return True


def _replace_sqlite_file(home: Home, draft_path: Path, aside: Path | None) -> None:
    """Put the draft in the place of the old file.

    The old files are linked aside before any goes, so a crash here leaves a ledger that can be recovered again.
    """
    database_file, *journals = sqlite.files_of(home.ledger)
    with explain_file_errors(aside or home.ledger):
        if aside:
            aside.mkdir(mode=0o700)
            for file in filter(Path.exists, (database_file, *journals)):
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
