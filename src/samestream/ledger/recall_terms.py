"""This module records which passages hold which terms: in `term_shards` on SQLite, and in a table on PostgreSQL."""

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Any, Protocol

from sqlalchemy import BigInteger, ColumnElement, Connection, Select, bindparam, column, func, select, table

from samestream.ledger.schema import passages
from samestream.ledger.term_shards import CHECKSUM_MODULUS, ShardedTermIndex, TermsByNumber

ROWS_PER_FETCH = 5000

_PLAIN_TERMS = table("terms", column("term"), column("n", BigInteger))
# This turns two arrays, of joined terms and of passage numbers, into one row for each term of each passage.
_TERM_ROWS_SQL = (
    """SELECT string_to_table(held, ' ') COLLATE "C", n FROM unnest(%s::text[], %s::bigint[]) AS given(held, n)"""
)


class TermIndex(Hashable, Protocol):
    """A term index finds passages by their terms. Each engine has its own kind."""

    def add(self, connection: Connection, terms_by_number: TermsByNumber) -> None: ...

    def remove(self, connection: Connection, terms_by_number: TermsByNumber) -> set[str]:
        """Remove passages, and return the tables that held them. Their terms must be exactly those that were added."""

    def search_query(self, term_count: int, numbers: range, *conditions: ColumnElement[bool]) -> Select[Any]:
        """Build the query that `search` takes, for the passages among `numbers` that hold all of `term_count` terms."""

    def search(
        self, connection: Connection, query: Select[Any], numbers: range, terms: Sequence[str], limit: int
    ) -> tuple[str, str]:
        """Return the numbers and the lengths of the newest passages that hold the terms, as two texts with commas."""

    def checksums(self, connection: Connection) -> Iterator[Any]:
        """Return each term with a count and a checksum of its passages, so that two indexes can be compared."""


def term_index_for(connection: Connection) -> TermIndex:
    """Return the term index for the connection's engine."""
    return _index_for_dialect(connection.dialect.name)


@lru_cache
def _index_for_dialect(dialect: str) -> TermIndex:
    """Keep one index for each dialect, because the cache of search queries has the index in its keys."""
    return ShardedTermIndex() if dialect == "sqlite" else _PostgresTermIndex()


class _PostgresTermIndex:
    """This index is a table with one row for each term of each passage.

    Unlike PostgreSQL's own text search, it can find a term's newest passages without reading the rest.
    """

    def add(self, connection: Connection, terms_by_number: TermsByNumber) -> None:
        cursor = connection.connection.cursor()
        cursor.execute(f"INSERT INTO terms {_TERM_ROWS_SQL}", _as_arrays(terms_by_number))

    def remove(self, connection: Connection, terms_by_number: TermsByNumber) -> set[str]:
        cursor = connection.connection.cursor()
        cursor.execute(f"DELETE FROM terms WHERE (term, n) IN ({_TERM_ROWS_SQL})", _as_arrays(terms_by_number))
        return {"terms", "passages"}

    def search_query(self, term_count: int, numbers: range, *conditions: ColumnElement[bool]) -> Select[Any]:
        """Walk the first term's passages from the newest, and join the table again for each further term."""
        first, *others = [_PLAIN_TERMS.alias() for _ in range(term_count)]
        allowed_length = select(passages.c.length).where(passages.c.n == first.c.n, *conditions).scalar_subquery()
        matches = select(first.c.n, allowed_length.label("length")).where(
            first.c.term == bindparam("term0"),
            first.c.n >= numbers.start,
            first.c.n < numbers.stop,
            allowed_length.is_not(None),
        )
        for position, other in enumerate(others, start=1):
            matches = matches.join(other, (other.c.n == first.c.n) & (other.c.term == bindparam(f"term{position}")))
        newest = matches.order_by(first.c.n.desc()).limit(bindparam("limit")).subquery()
        return select(*(func.array_to_string(func.array_agg(listed), ",") for listed in newest.c))

    def search(
        self, connection: Connection, query: Select[Any], numbers: range, terms: Sequence[str], limit: int
    ) -> tuple[str, str]:
        parameters = {f"term{position}": term for position, term in enumerate(terms)}
        found_numbers, found_lengths = list(connection.execute(query, {**parameters, "limit": limit}).one())
        return found_numbers or "", found_lengths or ""

    def checksums(self, connection: Connection) -> Iterator[Any]:
        """Put the terms in lower case, as SQLite's index does. A few have capitals, such as the "TM" made of "™"."""
        listed = select(func.lower(_PLAIN_TERMS.c.term).label("term"), _PLAIN_TERMS.c.n).distinct().subquery()
        term = listed.c.term
        query = select(term, func.count(), func.sum(listed.c.n % CHECKSUM_MODULUS)).group_by(term)
        return iter(connection.execute(query.order_by(term).execution_options(yield_per=ROWS_PER_FETCH)))


def _as_arrays(terms_by_number: TermsByNumber) -> list[list[Any]]:
    joined_terms = [" ".join(terms) for terms in terms_by_number.values()]
    numbers = list(terms_by_number)
    return [joined_terms, numbers]
