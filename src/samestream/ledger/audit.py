"""Reading a whole ledger: to verify it, or to save what is sound in a damaged one."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice, zip_longest
from pathlib import Path

from sqlalchemy import Connection, select

from samestream.core import chain
from samestream.core.entries import Draft, Entry, Erase, Header, Persona, Recovery
from samestream.ledger import index
from samestream.ledger.database import LedgerError
from samestream.ledger.projections import TABLES, project
from samestream.ledger.store import PAGE, Ledger, add_headers, store
from samestream.words import Words

TAIL = 200  # entries whose links are checked at each start
LONGEST_HOLE = 5000  # unreadable entries in a row, after which the rest is given up


def verify(ledger: Ledger, persona: Persona) -> tuple[Header, int]:
    """Check the file, the chain, the signatures and the projections. Gives the head and the number of seals."""
    seals, damaged = 0, ledger.database.damaged
    chained = _Chain(chain.NOTHING, persona)
    with ledger.database.snapshot(), Ledger(None, writable=True) as scratch, closing(ledger.scan()) as found:
        ledger.database.check()
        with scratch.database.writing() as rebuilt:
            while page := list(islice(found, PAGE)):
                for entry, _, sound in page:
                    if not sound:
                        raise damaged(Words("flaw.digest", seq=entry.seq))
                    chained.add(entry)
                    seals += entry.kind == "seal"
                add_headers(rebuilt, [entry for entry, _, _ in page])
                project(rebuilt, [entry for entry, _, _ in page])
            chained.demand_whole(ledger)
            _compare(ledger, rebuilt)
    return chained.head, seals


def _compare(ledger: Ledger, rebuilt: Connection) -> None:
    with ledger.database.reading() as stored:
        for table in TABLES:
            query = select(table).order_by(*table.primary_key)
            for have, want in zip_longest(stored.execute(query), rebuilt.execute(query)):
                if have != want:
                    raise ledger.database.damaged(Words("flaw.projection", table=table.name, seq=(have or want).seq))
        if any(have != want for have, want in zip_longest(index.contents(stored), index.contents(rebuilt))):
            raise ledger.database.damaged(Words("flaw.index"))


def verify_tail(ledger: Ledger, persona: Persona) -> None:
    first, *rest = ledger.after(max(ledger.head.seq - TAIL, 0))
    chained = _Chain(first, persona)
    for entry in rest:
        chained.add(entry)
    chained.demand_whole(ledger)


class _Chain:
    """A break or a missing body is a flaw until a signed recovery owns up to it."""

    def __init__(self, head: Header, persona: Persona) -> None:
        self.head, self._persona = head, persona
        self.breaks: dict[tuple[int, str], chain.Flaw] = {}
        self.bodiless: set[int] = set()

    def add(self, entry: Entry) -> None:
        if flaw := chain.flaw(self.head, entry, self._persona):
            self.breaks[entry.seq, chain.hash_of(self.head).hex()] = flaw
        elif isinstance(entry.body, Recovery):
            self.breaks = {where: why for where, why in self.breaks.items() if where not in entry.body.breaks}
            self.bodiless -= set(entry.cites)
        elif isinstance(entry.body, Erase):
            self.bodiless -= set(entry.cites)
        if entry.body is None:
            self.bodiless.add(entry.seq)
        self.head = entry

    def demand_whole(self, ledger: Ledger) -> None:
        flaws = [(seq, why) for (seq, _), why in self.breaks.items()] + [(seq, "missing") for seq in self.bodiless]
        if flaws:
            seq, why = min(flaws)
            raise ledger.database.damaged(Words(f"flaw.{why}", seq=seq))


def salvage(source: Path, into: Ledger, persona: Persona) -> tuple[int, list[tuple[int, str]], list[int]]:
    """Copy all that can be read. Gives how many entries that is, where the chain breaks, and which have no body."""
    chained, kept = _Chain(chain.NOTHING, persona), 0
    first = next(readable(source), None)
    if not first or (first[0].seq, first[0].body) != (1, persona):
        chained.add(into.append([Draft(persona, audience="shared")])[0])
    with into.database.writing() as connection:
        for entry, content in readable(source, after=chained.head.seq):
            store(connection, [(entry, content)])
            chained.add(entry)
            kept += 1
    into.head = chained.head
    return kept, list(chained.breaks), sorted(chained.bodiless)


def readable(source: Path, after: int = 0) -> Iterator[tuple[Entry, bytes | None]]:
    """Entry by entry, stepping over those that cannot be read. A body that was changed is left out."""
    try:
        ledger = Ledger(source, damaged=True)
    except LedgerError as error:
        if error.is_lasting or not source.exists():
            return
        raise
    with ledger:
        misses = 0
        while misses < LONGEST_HOLE:
            try:
                found = list(ledger.scan(after, limit=1))
            except LedgerError as error:
                if not error.is_lasting:
                    raise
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
