"""This module records which passages hold which terms: with FTS5 in SQLite, and in a plain table in PostgreSQL."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, Protocol, TypeAlias

from sqlalchemy import BigInteger, ColumnElement, Connection, Select, bindparam, column, func, insert, select, table

from samestream.ledger import prepared_statements
from samestream.ledger.schema import passages

TermsByNumber: TypeAlias = Mapping[int, Sequence[str]]  # It maps a passage's number to its distinct terms.

CHECKSUM_MODULUS = 2_147_483_647  # Passage numbers are reduced by this prime, so that their sum cannot overflow.
ROWS_PER_FETCH = 5000

# FTS5 has a hidden column with the table's own name, which takes both searches and commands.
_FTS_TERMS = table("terms", column("rowid"), column("text"), column("terms"))
_FTS_OCCURRENCES = table("terms_listed", column("term"), column("doc"))
_INSERT_FTS_ROW = insert(_FTS_TERMS)

_PLAIN_TERMS = table("terms", column("term"), column("n", BigInteger))
# This turns two arrays, of joined terms and of passage numbers, into one row for each term of each passage.
_TERM_ROWS_SQL = (
    """SELECT string_to_table(held, ' ') COLLATE "C", n FROM unnest(%s::text[], %s::bigint[]) AS given(held, n)"""
)


class TermIndex(Hashable, Protocol):
    """A term index finds passages by their terms. Each engine has its own kind."""

    def add(self, connection: Connection, terms_by_number: TermsByNumber) -> None: ...

    def remove(self, connection: Connection, terms_by_number: TermsByNumber) -> None:
        """Remove passages. Their terms must be exactly those that were added."""

    def merge(self, connection: Connection, wholly: bool) -> None:
        """Compact the index. Done wholly, this leaves no removed term behind; otherwise it does a bounded share."""

    def search_query(self, term_count: int, numbers: range, *conditions: ColumnElement[bool]) -> Select[Any]:
        """Build the query for the newest passages among `numbers` that hold all of `term_count` terms.

        It takes `search_parameters` and a `limit`. It returns their numbers and lengths, as two texts with commas.
        """

    def search_parameters(self, terms: Sequence[str]) -> dict[str, str]:
        """Return the parameters with which the search query looks for these terms."""

    def checksums(self, connection: Connection) -> Iterator[Any]:
        """Return each term with a count and a checksum of its passages, so that two indexes can be compared."""


def term_index_for(connection: Connection) -> TermIndex:
    """Return the term index for the connection's engine."""
    return _index_for_dialect(connection.dialect.name)


@lru_cache
def _index_for_dialect(dialect: str) -> TermIndex:
    """Keep one index for each dialect, because the cache of search queries has the index in its keys."""
    return _SQLiteTermIndex() if dialect == "sqlite" else _PostgresTermIndex()


class _SQLiteTermIndex:
    """This index is an FTS5 table that stores no text, and whose row ids are the passage numbers."""

    def add(self, connection: Connection, terms_by_number: TermsByNumber) -> None:
        rows = [{"rowid": number, "text": " ".join(terms)} for number, terms in terms_by_number.items()]
        prepared_statements.run(connection, _INSERT_FTS_ROW, *rows)

    def remove(self, connection: Connection, terms_by_number: TermsByNumber) -> None:
        """Insert FTS5's `delete` command for each passage."""
        commands = [
            {"terms": "delete", "rowid": number, "text": " ".join(terms)} for number, terms in terms_by_number.items()
        ]
        connection.execute(_INSERT_FTS_ROW, commands)

    def merge(self, connection: Connection, wholly: bool) -> None:
        """Insert FTS5's command to merge everything, or about 500 pages."""
        if wholly:
            connection.exec_driver_sql("INSERT INTO terms(terms) VALUES ('optimize')")
        else:
            connection.exec_driver_sql("INSERT INTO terms(terms, rank) VALUES ('merge', 500)")

    def search_query(self, term_count: int, numbers: range, *conditions: ColumnElement[bool]) -> Select[Any]:
        """Match all the terms with one FTS5 expression."""
        number = _FTS_TERMS.c.rowid
        # Adding 0 makes SQLite start from the matching terms, and not from the passages.
        matches = select(number, passages.c.length).join(passages, passages.c.n == number + 0)
        matches = matches.where(_FTS_TERMS.c.terms.match(bindparam("term")), *conditions)
        matches = matches.where(number >= numbers.start, number < numbers.stop)
        newest = matches.order_by(number.desc()).limit(bindparam("limit")).subquery()
        return select(func.group_concat(newest.c.rowid), func.group_concat(newest.c.length))

    def search_parameters(self, terms: Sequence[str]) -> dict[str, str]:
        return {"term": " ".join(f'"{term}"' for term in terms)}

    def checksums(self, connection: Connection) -> Iterator[Any]:
        term = _FTS_OCCURRENCES.c.term
        query = select(term, func.count(), func.sum(_FTS_OCCURRENCES.c.doc % CHECKSUM_MODULUS)).group_by(term)
        return iter(connection.execute(query))


class _PostgresTermIndex:
    """This index is a table with one row for each term of each passage.

    Unlike PostgreSQL's own text search, it can find a term's newest passages without reading the rest.
    """

    def add(self, connection: Connection, terms_by_number: TermsByNumber) -> None:
        cursor = connection.connection.cursor()
        cursor.execute(f"INSERT INTO terms {_TERM_ROWS_SQL}", _as_arrays(terms_by_number))

    def remove(self, connection: Connection, terms_by_number: TermsByNumber) -> None:
        cursor = connection.connection.cursor()
        cursor.execute(f"DELETE FROM terms WHERE (term, n) IN ({_TERM_ROWS_SQL})", _as_arrays(terms_by_number))

    def merge(self, connection: Connection, wholly: bool) -> None:
        """Do nothing, since a plain table has no segments to merge. A scrub removes its dead rows."""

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

    def search_parameters(self, terms: Sequence[str]) -> dict[str, str]:
        return {f"term{position}": term for position, term in enumerate(terms)}

    def checksums(self, connection: Connection) -> Iterator[Any]:
        term = _PLAIN_TERMS.c.term
        query = select(term, func.count(), func.sum(_PLAIN_TERMS.c.n % CHECKSUM_MODULUS)).group_by(term)
        return iter(connection.execute(query.order_by(term).execution_options(yield_per=ROWS_PER_FETCH)))


def _as_arrays(terms_by_number: TermsByNumber) -> list[list[Any]]:
    joined_terms = [" ".join(terms) for terms in terms_by_number.values()]
    numbers = list(terms_by_number)
    return [joined_terms, numbers]
