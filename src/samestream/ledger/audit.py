"""This module reads a whole ledger in order to verify it, to copy it, or to save what is sound in a damaged one."""

from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest

from sqlalchemy import Connection, select

from samestream.core.entries import Entry, Erase, Header, Persona, Recovery, Rotation
from samestream.core.ledger import chain
from samestream.errors import LedgerDamagedError
from samestream.i18n import Phrase
from samestream.ledger import recall_terms
from samestream.ledger.projections import PROJECTION_TABLES, project
from samestream.ledger.rows import insert_entries, insert_headers
from samestream.ledger.schema import REVISION, erasing
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import PAGE_ENTRIES, Ledger

StoredEntry = tuple[Entry, bytes | None]  # The bytes are the body as it is stored, or None if the body is gone.

TAIL_ENTRIES = 200  # The links of this many entries are checked at each start.
MAX_UNREADABLE_IN_A_ROW = 5000  # After this many, the rest of a damaged ledger is given up.
PAGE_BYTES = 4_000_000
ROWS_PER_FETCH = 5000


class ChainChecker:
    """A checker follows the hash chain entry by entry and collects its flaws.

    A broken link or a missing body is a flaw until a later entry accounts for it. A signed recovery can account for
    either, and an erase for a missing body. Without a `key`, the checker trusts the key in the ledger's first entry.
    """

    def __init__(self, head: Header = chain.BEFORE_FIRST, key: str = "") -> None:
        self.head = head  # This is the last entry checked.
        self.first_key = key  # This is the public key that the check began with.
        self.key = key  # This is the public key in force, after any rotations.
        self.seal_count = 0
        # A break is identified by the seq of the entry after it and the hash of the entry before it.
        self.breaks: dict[tuple[int, str], chain.Flaw] = {}
        self.bodiless: set[int] = set()
        self.skipped_count = 0  # This many entries are missing from the chain since its last recovery.

    def add(self, entry: Entry) -> None:
        """Check the next entry against the one before it."""
        body = entry.body
        if not self.key and isinstance(body, Persona):
            self.first_key = body.public_key
            self.key = body.public_key

        flaw = chain.find_flaw(self.head, entry, self.key)
        if flaw:
            self.skipped_count += max(entry.seq - self.head.seq - 1, 0)
            self.breaks[entry.seq, chain.hash_of(self.head).hex()] = flaw
        elif isinstance(body, Recovery):
            self.skipped_count = 0
            self.breaks = {place: reason for place, reason in self.breaks.items() if place not in body.breaks}
            self.bodiless -= set(entry.cites)
        elif isinstance(body, Erase):
            self.bodiless -= set(entry.cites)

        if isinstance(body, Rotation):
            self.key = chain.follow_rotations(self.key, [body])[-1]
        if body is None:
            self.bodiless.add(entry.seq)
        if entry.kind == "seal":
            self.seal_count += 1
        self.head = entry

    @property
    def flaw(self) -> Phrase | None:
        """Describe the earliest flaw that nothing has accounted for, if there is one."""
        broken_links = [(seq, reason) for (seq, _), reason in self.breaks.items()]
        missing_bodies = [(seq, "missing") for seq in self.bodiless]
        if not broken_links and not missing_bodies:
            return None
        seq, reason = min(broken_links + missing_bodies)
        return Phrase(f"flaw.{reason}", seq=seq)


def verify(ledger: Ledger) -> ChainChecker:
    """Check the database's files, the chain, the signatures and the projections.

    The projections are checked by building them again in a scratch database and comparing the two. Those of an
    earlier release follow its rules, so they can be checked only once they are migrated.
    """
    checker = ChainChecker()
    with ledger.database.snapshot(), SQLite(None, writable=True) as scratch, scratch.writing() as rebuilt:
        ledger.database.check()
        for page in split_into_pages(read_verified(ledger, checker)):
            entries = [entry for entry, _ in page]
            insert_headers(rebuilt, entries)
            project(rebuilt, entries)
        if ledger.database.read_revision() == REVISION:
            _compare_projections(ledger, rebuilt)
    return checker


def verify_tail(ledger: Ledger, since: int | None = None, progress: Callable[[int], None] = lambda _: None) -> Header:
    """Check the chain after the entry `since`, or else its last few links, and return the head that was reached."""
    with ledger.database.snapshot():
        if since is None:
            since = ledger.head.seq - TAIL_ENTRIES + 1
        start = ledger.after(max(since - 1, 0), limit=1)[0]
        key_in_force = ledger.keys(before=start.seq + 1)[-1]
        checker = ChainChecker(start, key_in_force)
        for entry, _ in read_verified(ledger, checker):
            progress(entry.seq)
    return checker.head


def read_verified(ledger: Ledger, checker: ChainChecker) -> Iterator[StoredEntry]:
    """Yield every entry after the checker's head, and raise if the ledger is damaged.

    A later entry may account for a flaw, so the entries are known to be sound only once the last has been read.
    """
    for entry, content, is_sound in ledger.scan(checker.head.seq):
        if not is_sound:
            raise ledger.database.damaged(Phrase("flaw.digest", seq=entry.seq))
        checker.add(entry)
        yield entry, content
    flaw = checker.flaw
    if flaw:
        raise ledger.database.damaged(flaw)


def split_into_pages(entries: Iterable[StoredEntry]) -> Iterator[list[StoredEntry]]:
    """Group entries into pages that are bounded both in number and in bytes, since a body may be a whole file."""
    page: list[StoredEntry] = []
    page_bytes = 0
    for entry, content in entries:
        page.append((entry, content))
        page_bytes += len(content or b"")
        if page_bytes > PAGE_BYTES or len(page) == PAGE_ENTRIES:
            yield page
            page = []
            page_bytes = 0
    if page:
        yield page


def copy_entries(
    entries: Iterable[StoredEntry], into: Ledger, progress: Callable[[int], None] = lambda _: None
) -> None:
    """Copy entries to the end of another ledger, one transaction a page, and build its projections on the way."""
    for page in split_into_pages(entries):
        with into.database.writing() as connection:
            insert_entries(connection, page)
        last_entry, _ = page[-1]
        into.head = last_entry
        progress(last_entry.seq)


def salvage_entries(ledger: Ledger, after: int = 0) -> Iterator[StoredEntry]:
    """Yield the entries of a damaged ledger one at a time, and step over those that cannot be read.

    An entry whose body was changed comes without its body.
    """
    misses = 0
    while misses < MAX_UNREADABLE_IN_A_ROW:
        try:
            scanned = list(ledger.scan(after, limit=1))
        except LedgerDamagedError:
            # Damage is expected here, and the entries beyond it may be whole.
            after += 1
            misses += 1
            continue
        if not scanned:
            return
        entry, content, _ = scanned[0]
        if entry.seq <= after:
            # A damaged database page can return any row, even one that the query excludes.
            after += 1
            misses += 1
            continue
        after = entry.seq
        misses = 0
        yield entry, content


def _compare_projections(ledger: Ledger, rebuilt: Connection) -> None:
    """Raise if a projection table or the index of terms differs from its rebuilt copy."""
    with ledger.database.reading() as stored:
        for table in PROJECTION_TABLES:
            query = select(table).order_by(*table.primary_key).execution_options(yield_per=ROWS_PER_FETCH)
            with stored.execute(query) as stored_rows:
                for stored_row, rebuilt_row in zip_longest(stored_rows, rebuilt.execute(query)):
                    if stored_row != rebuilt_row:
                        flaw = Phrase("flaw.projection", table=table.name, seq=(stored_row or rebuilt_row).seq)
                        raise ledger.database.damaged(flaw)

        if stored.scalar(select(erasing.c.seq).limit(1)):
            return  # The terms of an erase under way are still being removed.
        stored_sums = recall_terms.term_index_for(stored).checksums(stored)
        rebuilt_sums = recall_terms.term_index_for(rebuilt).checksums(rebuilt)
        for stored_sum, rebuilt_sum in zip_longest(stored_sums, rebuilt_sums):
            if tuple(stored_sum or ()) != tuple(rebuilt_sum or ()):
                raise ledger.database.damaged(Phrase("flaw.index"))
