"""This module holds the queries for corrections, which walk the index of kinds and read no other bodies."""

from collections.abc import Iterator, Sequence

from sqlalchemy import select

from samestream.core.entries import Entry
from samestream.ledger.schema import entries
from samestream.ledger.store import PAGE_ENTRIES, Ledger, seq_pages


def pages_between(ledger: Ledger, after: int, upto: int) -> Iterator[list[Entry]]:
    """Yield the corrections that come after one seq and up to another, a page at a time."""
    is_correction = entries.c.kind == "correction"
    while after < upto:
        page = ledger.where(is_correction, entries.c.seq > after, entries.c.seq <= upto, oldest=PAGE_ENTRIES)
        if not page:
            return
        yield page
        after = page[-1].seq


def versions_among(ledger: Ledger, seqs: Sequence[int]) -> set[int]:
    """Return those of the seqs whose entries are versions of files."""
    query = select(entries.c.seq).where(entries.c.kind.concat("") == "memory_commit")
    version_seqs: set[int] = set()
    with ledger.database.reading() as connection:
        for page in seq_pages(seqs):
            version_seqs.update(connection.scalars(query.where(entries.c.seq.in_(page))))
    return version_seqs
