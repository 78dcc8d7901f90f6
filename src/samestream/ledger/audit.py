"""Reading a whole ledger: to verify it, to copy it, or to save what is sound in a damaged one."""

from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest

from sqlalchemy import Connection, select

from samestream.core.entries import Entry, Erase, Header, Persona, Recovery, Rotation
from samestream.core.ledger import chain
from samestream.errors import LedgerDamagedError
from samestream.i18n import Phrase
from samestream.ledger import recall_terms
from samestream.ledger.projections import TABLES, project
from samestream.ledger.rows import add_headers, store
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import PAGE, Ledger

Stored = tuple[Entry, bytes | None]

TAIL = 200  # entries whose links are checked at each start
LONGEST_HOLE = 5000  # unreadable entries in a row, after which the rest is given up
PAGE_BYTES = 4_000_000


class ChainChecker:
    """A break or a missing body is a flaw until a signed recovery owns up to it. With no `key`, the first entry's."""

    def __init__(self, head: Header = chain.NOTHING, key: str = "") -> None:
        self.head, self.first, self.key, self.seals = head, key, key, 0
        self.breaks: dict[tuple[int, str], chain.Flaw] = {}
        self.bodiless: set[int] = set()

    def add(self, entry: Entry) -> None:
        if not self.key and isinstance(entry.body, Persona):
            self.first = self.key = entry.body.public_key
        if flaw := chain.flaw(self.head, entry, self.key):
            self.breaks[entry.seq, chain.hash_of(self.head).hex()] = flaw
        elif isinstance(entry.body, Recovery):
            self.breaks = {where: why for where, why in self.breaks.items() if where not in entry.body.breaks}
            self.bodiless -= set(entry.cites)
        elif isinstance(entry.body, Erase):
            self.bodiless -= set(entry.cites)
        if isinstance(entry.body, Rotation):
            self.key = chain.keys(self.key, [entry.body])[-1]
        if entry.body is None:
            self.bodiless.add(entry.seq)
        self.head, self.seals = entry, self.seals + (entry.kind == "seal")

    @property
    def flaw(self) -> Phrase | None:
        flaws = [(seq, why) for (seq, _), why in self.breaks.items()] + [(seq, "missing") for seq in self.bodiless]
        return Phrase(f"flaw.{min(flaws)[1]}", seq=min(flaws)[0]) if flaws else None


def checked(ledger: Ledger, chained: ChainChecker) -> Iterator[Stored]:
    """All after the chain's head. Only at the end is it known to be sound."""
    for entry, content, sound in ledger.scan(chained.head.seq):
        if not sound:
            raise ledger.database.damaged(Phrase("flaw.digest", seq=entry.seq))
        chained.add(entry)
        yield entry, content
    if flaw := chained.flaw:
        raise ledger.database.damaged(flaw)


def paged(entries: Iterable[Stored]) -> Iterator[list[Stored]]:
    page, size = [], 0
    for each in entries:
        page.append(each)
        if (size := size + len(each[1] or b"")) > PAGE_BYTES or len(page) == PAGE:
            yield page
            page, size = [], 0
    yield from [page] * bool(page)


def verify(ledger: Ledger) -> ChainChecker:
    """Check the file, the chain, the signatures and the projections."""
    chained = ChainChecker()
    with ledger.database.snapshot(), SQLite(None, writable=True) as scratch, scratch.writing() as rebuilt:
        ledger.database.check()
        for page in paged(checked(ledger, chained)):
            add_headers(rebuilt, [entry for entry, _ in page])
            project(rebuilt, [entry for entry, _ in page])
        _compare(ledger, rebuilt)
    return chained


def _compare(ledger: Ledger, rebuilt: Connection) -> None:
    with ledger.database.reading() as stored:
        for table in TABLES:
            query = select(table).order_by(*table.primary_key).execution_options(yield_per=5000)
            with stored.execute(query) as rows:
                for have, want in zip_longest(rows, rebuilt.execute(query)):
                    if have != want:
                        flaw = Phrase("flaw.projection", table=table.name, seq=(have or want).seq)
                        raise ledger.database.damaged(flaw)
        listed = [recall_terms.of(each).contents(each) for each in (stored, rebuilt)]
        if any(have != want for have, want in zip_longest(*listed)):
            raise ledger.database.damaged(Phrase("flaw.index"))


def verify_tail(ledger: Ledger, since: int | None = None, progress: Callable[[int], None] = lambda _: None) -> Header:
    """The chain after that entry, or its last few links. Gives the head."""
    with ledger.database.snapshot():
        first = ledger.after(max((ledger.head.seq - TAIL + 1 if since is None else since) - 1, 0), 1)[0]
        for entry, _ in checked(ledger, chained := ChainChecker(first, ledger.keys(first.seq + 1)[-1])):
            progress(entry.seq)
    return chained.head


def pour(entries: Iterable[Stored], into: Ledger, progress: Callable[[int], None] = lambda _: None) -> None:
    """After what it has. Its projections are built on the way."""
    for page in paged(entries):
        with into.database.writing() as connection:
            store(connection, page)
        into.head = page[-1][0]
        progress(into.head.seq)


def readable(ledger: Ledger, after: int = 0) -> Iterator[Stored]:
    """Entry by entry, stepping over those that cannot be read. A body that was changed is left out."""
    misses = 0
    while misses < LONGEST_HOLE:
        try:
            found = list(ledger.scan(after, limit=1))
        except LedgerDamagedError:
            after, misses = after + 1, misses + 1
            continue
        if not found:
            return
        entry, content, _ = found[0]
        if entry.seq <= after:  # a damaged page can hand back anything
            after, misses = after + 1, misses + 1
            continue
        after, misses = entry.seq, 0
        yield entry, content
