"""This module has the reads with which a forget or an erase is planned. None of them decodes the bytes of a file."""

from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement, bindparam, case, func, select

from samestream.core.entries import AnyBody, Entry
from samestream.core.ledger import chain
from samestream.i18n import Phrase
from samestream.ledger import citations, prepared_statements
from samestream.ledger.rows import decode_row
from samestream.ledger.schema import UNBOUNDED, bench, bodies, entries
from samestream.ledger.store import Ledger, seq_pages
from samestream.ledger.tasks import is_in_task

# The pages are short, as another thread may have to wait while one is decoded.
PAGE_ENTRIES = 100
PAGE_FILES = 2
# A file's bytes are its last field. Inside a text, JSON would escape these quotation marks.
_START_OF_BYTES = b',"data":"'
# Rows of these kinds stay on a bench for long, and whatever repeats one of them cites it.
_CITED_WHEN_REPEATED = ("sleep", "instructions", "memory_commit")

_ENTRIES_AFTER = (
    select(entries, bodies.c.salt, case((entries.c.kind != "file", bodies.c.content)))
    .outerjoin(bodies, bodies.c.seq == entries.c.seq)
    .where(entries.c.seq > bindparam("after"), entries.c.kind != "model_request", entries.c.kind != "usage")
    .order_by(entries.c.seq)
    .limit(PAGE_ENTRIES)
)
_FIRST_OF_KIND = select(func.min(entries.c.seq)).where(
    entries.c.kind == bindparam("kind"), entries.c.seq > bindparam("after")
)
_BODIES_OF_KIND = (
    select(entries.c.seq, bodies.c.content)
    .outerjoin(bodies, bodies.c.seq == entries.c.seq)
    .where(entries.c.kind == bindparam("kind"), entries.c.seq > bindparam("after"))
    .order_by(entries.c.seq)
    .limit(bindparam("count"))
)


def entries_after(ledger: Ledger, after: int) -> Iterator[Entry]:
    """Yield the entries after that seq, in order, but no requests or usage. A file comes without its body."""
    while True:
        with ledger.database.reading() as connection:
            rows = prepared_statements.run(connection, _ENTRIES_AFTER, {"after": after}).fetchall()
            page = [decode_row(row, ledger.erasing) for row in rows]
        if not page:
            return
        for entry, _, is_sound in page:
            if not is_sound:
                raise ledger.database.damaged(Phrase("flaw.digest", seq=entry.seq))
            yield entry
        after = page[-1].entry.seq


def entries_of_kind(ledger: Ledger, kind: str, after: int = 0) -> Iterator[Entry]:
    while page := ledger.where(entries.c.kind == kind, entries.c.seq > after, oldest=PAGE_ENTRIES):
        yield from page
        after = page[-1].seq


def bodies_of_kind(ledger: Ledger, kind: str, after: int = 0) -> Iterator[tuple[int, AnyBody]]:
    """Yield seqs with their bodies, for a search. This checks no digest, and so is several times as fast as others."""
    count = PAGE_FILES if kind == "file" else PAGE_ENTRIES
    while True:
        with ledger.database.reading() as connection:
            parameters = {"kind": kind, "after": after, "count": count}
            rows = prepared_statements.run(connection, _BODIES_OF_KIND, parameters).fetchall()
            unerased = [(seq, content) for seq, content in rows if content and seq not in ledger.erasing]
            page = [(seq, _decode_without_bytes(kind, content)) for seq, content in unerased]
        if not rows:
            return
        yield from page
        after = rows[-1][0]


def first_of_kinds(ledger: Ledger, kinds: Sequence[str], after: int) -> int:
    """Return the first entry of any of these kinds after that seq, or UNBOUNDED."""
    with ledger.database.reading() as connection:
        cursors = (
            prepared_statements.run(connection, _FIRST_OF_KIND, {"kind": kind, "after": after}) for kind in kinds
        )
        return min(cursor.fetchall()[0][0] or UNBOUNDED for cursor in cursors)


def seqs_where(ledger: Ledger, *conditions: ColumnElement[bool]) -> list[int]:
    with ledger.database.reading() as connection:
        return list(connection.scalars(select(entries.c.seq).where(*conditions)))


def citing(ledger: Ledger, seqs: Sequence[int]) -> set[int]:
    """Return the entries that cite any of these from beyond their own turn."""
    with ledger.database.reading() as connection:
        return {seq for page in seq_pages(seqs) for seq in citations.citing(connection, page)}


def in_view_until(ledger: Ledger, seqs: Sequence[int]) -> int:
    """Return the last entry that joined or changed a bench while one of these was on it, or 0."""
    query = select(bench.c.bench, bench.c.until).where(bench.c.kind.not_in(_CITED_WHEN_REPEATED))
    # Adding 0 keeps the database from going back through the whole table.
    last_row = select(func.max(bench.c.seq + 0)).where(bench.c.until.is_(None))
    ends = [0]
    with ledger.database.reading() as connection:
        rows = {
            tuple(row) for page in seq_pages(seqs) for row in connection.execute(query.where(bench.c.seq.in_(page)))
        }
        for number, until in rows:
            ends.append(until or connection.scalar(last_row.where(bench.c.bench == number)) or 0)
    return max(ends)


def end_of_turn_before(ledger: Ledger, seq: int) -> int:
    """Return the last reply before `seq`, or 0. A background task runs beside other turns, so its reply ends none."""
    replies = ledger.seqs_where(entries.c.kind == "reply", entries.c.seq < seq, ~is_in_task(), newest=1)
    return replies[0] if replies else 0


def _decode_without_bytes(kind: str, content: bytes) -> AnyBody:
    end = content.find(_START_OF_BYTES) if kind == "file" else -1
    return chain.decode_body(content if end < 0 else content[:end] + b"}")
