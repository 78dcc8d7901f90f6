"""This module writes and reads the `citations` table, by which an erase finds what rests on an entry."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, insert, select

from samestream.core import kinds
from samestream.core.entries import Header
from samestream.ledger import prepared_statements
from samestream.ledger.schema import citations

# The three that are left out cite only within their own turn, so an ordinary turn adds no row.
CITING_KINDS = kinds.names_where(lambda kind: kind.is_erasable) - {"reply", "remark", "tool_call"}

_INSERT = insert(citations)


def add(connection: Connection, headers: Iterable[Header]) -> None:
    """Record what these entries cite. This needs only their headers, so an erase changes nothing in the table."""
    rows = [{"cited": cited, "seq": header.seq} for header in headers for cited in set(_recorded_cites(header))]
    if rows:
        prepared_statements.run(connection, _INSERT, *rows)


def citing(connection: Connection, seqs: Sequence[int]) -> set[int]:
    """Return the entries that cite any of these."""
    return set(connection.scalars(select(citations.c.seq).where(citations.c.cited.in_(seqs))))


def _recorded_cites(header: Header) -> tuple[int, ...]:
    if header.kind == "tool_result":
        return header.cites[1:]  # The first is its call.
    if header.kind == "imported":
        return header.cites[:1]  # It does not rest on the message before it.
    return header.cites if header.kind in CITING_KINDS else ()
