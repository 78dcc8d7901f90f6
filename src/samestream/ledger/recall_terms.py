"""Which passages hold which terms: FTS5 in SQLite, and a plain table in PostgreSQL."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, Protocol

from sqlalchemy import BigInteger, ColumnElement, Connection, Select, bindparam, column, func, insert, select, table

from samestream.ledger import prepared_statements
from samestream.ledger.schema import passages

PRIME = 2_147_483_647

_fts = table("terms", column("rowid"), column("text"), column("terms"))
_listed = table("terms_listed", column("term"), column("doc"))
_plain = table("terms", column("term"), column("n", BigInteger))
_add = insert(_fts)


class TermIndex(Hashable, Protocol):
    def add(self, connection: Connection, held: Mapping[int, Sequence[str]]) -> None: ...

    def remove(self, connection: Connection, held: Mapping[int, Sequence[str]]) -> None: ...

    def merge(self, connection: Connection, wholly: bool) -> None:
        """Wholly, it leaves no removed term behind. Otherwise it is a bounded share of that work."""

    def holding(self, count: int, least: int, *filters: ColumnElement[bool]) -> Select[Any]:
        """The numbers from `least` on that have that many terms, the newest up to `limit`, as one text."""

    def sought(self, wanted: Sequence[str]) -> dict[str, str]:
        """The values for that query."""

    def contents(self, connection: Connection) -> Iterator[Any]:
        """Each term with a check sum of where it occurs, to compare two indexes."""


class _FullText:
    def add(self, connection: Connection, held: Mapping[int, Sequence[str]]) -> None:
        prepared_statements.run(connection, _add, *({"rowid": n, "text": " ".join(terms)} for n, terms in held.items()))

    def remove(self, connection: Connection, held: Mapping[int, Sequence[str]]) -> None:
        connection.execute(_add, [{"terms": "delete", "rowid": n, "text": " ".join(x)} for n, x in held.items()])

    def merge(self, connection: Connection, wholly: bool) -> None:
        order = "(terms) VALUES ('optimize')" if wholly else "(terms, rank) VALUES ('merge', 500)"
        connection.exec_driver_sql(f"INSERT INTO terms{order}")

    def holding(self, count: int, least: int, *filters: ColumnElement[bool]) -> Select[Any]:
        n = _fts.c.rowid
        found = select(n).join(passages, passages.c.n == n + 0)  # + 0: the index leads the join
        found = found.where(_fts.c.terms.match(bindparam("term")), *filters, *[n >= least] * bool(least))
        return select(func.group_concat(found.order_by(n.desc()).limit(bindparam("limit")).subquery().c.rowid))

    def sought(self, wanted: Sequence[str]) -> dict[str, str]:
        return {"term": " ".join(f'"{term}"' for term in wanted)}

    def contents(self, connection: Connection) -> Iterator[Any]:
        sums = select(_listed.c.term, func.count(), func.sum(_listed.c.doc % PRIME)).group_by(_listed.c.term)
        return iter(connection.execute(sums))


class _Table:
    """Unlike PostgreSQL's own text search, it can give a term's newest passages without reading the rest."""

    def add(self, connection: Connection, held: Mapping[int, Sequence[str]]) -> None:
        connection.connection.cursor().execute(f"INSERT INTO terms {_PAIRS}", _columns(held))

    def remove(self, connection: Connection, held: Mapping[int, Sequence[str]]) -> None:
        connection.connection.cursor().execute(f"DELETE FROM terms WHERE (term, n) IN ({_PAIRS})", _columns(held))

    def merge(self, connection: Connection, wholly: bool) -> None:
        pass

    def holding(self, count: int, least: int, *filters: ColumnElement[bool]) -> Select[Any]:
        first, *others = [_plain.alias() for _ in range(count)]
        allowed = select(passages.c.n).where(passages.c.n == first.c.n, *filters).scalar_subquery().is_not(None)
        found = select(first.c.n).where(first.c.term == bindparam("term0"), first.c.n >= least, allowed)
        for at, other in enumerate(others, 1):
            found = found.join(other, (other.c.n == first.c.n) & (other.c.term == bindparam(f"term{at}")))
        newest = found.order_by(first.c.n.desc()).limit(bindparam("limit")).subquery()
        return select(func.array_to_string(func.array_agg(newest.c.n), ","))

    def sought(self, wanted: Sequence[str]) -> dict[str, str]:
        return {f"term{at}": term for at, term in enumerate(wanted)}

    def contents(self, connection: Connection) -> Iterator[Any]:
        sums = select(_plain.c.term, func.count(), func.sum(_plain.c.n % PRIME)).group_by(_plain.c.term)
        return iter(connection.execute(sums.order_by(_plain.c.term).execution_options(yield_per=5000)))


_PAIRS = """SELECT string_to_table(held, ' ') COLLATE "C", n FROM unnest(%s::text[], %s::bigint[]) AS given(held, n)"""


def _columns(held: Mapping[int, Sequence[str]]) -> list[list[Any]]:
    return [[" ".join(terms) for terms in held.values()], list(held)]


@lru_cache
def _of(dialect: str) -> TermIndex:
    return _FullText() if dialect == "sqlite" else _Table()


def of(connection: Connection) -> TermIndex:
    return _of(connection.dialect.name)
