"""Reading a whole ledger: to verify it, or to save what is sound in a damaged one."""

from collections.abc import Iterator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path

from sqlalchemy import select

from samestream.core import chain
from samestream.core.entries import Entry, Header, Persona, Recovery
from samestream.ledger.database import LedgerError
from samestream.ledger.projections import TABLES, project
from samestream.ledger.store import Ledger, store
from samestream.words import Words


def verify(ledger: Ledger) -> tuple[Header, int]:
    """Check the file, the chain, the signatures and the projections. Gives the head and the number of seals."""
    head, seals, damaged = chain.NOTHING, 0, ledger.database.damaged
    bodiless: set[int] = set()
    with ledger.database.snapshot() as stored, Ledger(None, writable=True) as scratch:
        ledger.database.check()
        with scratch.database.writing() as rebuilt:
            for entry, content, sound in _chained(ledger):
                if not sound:
                    raise damaged(Words("flaw.digest", seq=entry.seq))
                if content is None:
                    bodiless.add(entry.seq)
                if isinstance(entry.body, Recovery):
                    bodiless -= set(entry.cites)
                project(rebuilt, entry)
                head, seals = entry, seals + (entry.kind == "seal")
            if bodiless:  # whatever removes a body leaves a mark
                raise damaged(Words("flaw.missing", seq=min(bodiless)))
            for table in TABLES:
                query = select(table).order_by(table.c.seq)
                for have, want in zip_longest(stored.execute(query), rebuilt.execute(query)):
                    if have != want:
                        raise damaged(Words("flaw.projection", table=table.name, seq=(have or want)[0]))
    return head, seals


def salvage(source: Path, into: Ledger) -> list[int]:
    """Copy entries until the chain breaks or the file gives out. Gives the seqs of those copied without a body."""
    bodiless: list[int] = []
    with into.database.writing() as connection:
        for entry, content in _readable(source):
            store(connection, [(entry, content)])
            into.head = entry
            if content is None:
                bodiless.append(entry.seq)
    return bodiless


def _readable(source: Path) -> Iterator[tuple[Entry, bytes | None]]:
    try:
        with Ledger(source, damaged=True) as ledger:
            for entry, content, _ in _chained(ledger):
                yield entry, content
    except LedgerError as error:
        if not error.is_lasting:
            raise


def _chained(ledger: Ledger) -> Iterator[tuple[Entry, bytes | None, bool]]:
    before, persona = chain.NOTHING, None
    with closing(ledger.scan()) as found:
        for entry, content, sound in found:
            persona = persona or entry.body
            if not isinstance(persona, Persona):
                raise ledger.database.damaged(Words("flaw.missing", seq=1))
            if flaw := chain.flaw(before, entry, persona):
                raise ledger.database.damaged(Words(f"flaw.{flaw}", seq=entry.seq))
            yield entry, content, sound
            before = entry
