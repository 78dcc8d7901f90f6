"""This module holds SQLite's index of terms, which is cut into shards so that an erase rewrites only a small one.

A shard is an FTS5 table that stores no text, and whose row ids are the passage numbers of one range. Talk, tool
results, later parts of files and notes are each numbered upwards from a start of their own, and fill their own shards.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any, TypeAlias

from sqlalchemy import ColumnElement, Connection, Select, bindparam, column, delete, func, insert, select, table

from samestream.core.recall.file_parts import FIRST_PART_NUMBER
from samestream.core.recall.ranks import FIRST_NOTE_NUMBER, FIRST_RESULT_NUMBER
from samestream.ledger import prepared_statements
from samestream.ledger.schema import passages, term_shards

TermsByNumber: TypeAlias = Mapping[int, Sequence[str]]  # It maps a passage's number to its distinct terms.

# A shard is full with this many terms, summed over its passages. More make an erase slower, and fewer a search.
SHARD_TERMS = 400_000
RANGE_STARTS = (0, FIRST_RESULT_NUMBER, FIRST_PART_NUMBER, FIRST_NOTE_NUMBER)
NAME_PREFIX = "terms_"
CHECKSUM_MODULUS = 2_147_483_647  # Passage numbers are reduced by this prime, so that their sum cannot overflow.

# A search is compiled once for this name, and each shard's own is then put in its place.
_ANY_SHARD_NAME = "any_shard"
# FTS5 has a hidden column with the table's own name, which takes both searches and commands.
_ANY_SHARD = table(_ANY_SHARD_NAME, column("rowid"), column(_ANY_SHARD_NAME))

_IS_IN_RANGE = term_shards.c.first.between(bindparam("lowest"), bindparam("highest"))
_SELECT_NEWEST_FIRST = select(term_shards).where(_IS_IN_RANGE).order_by(term_shards.c.first.desc())
_SELECT_NEWEST = _SELECT_NEWEST_FIRST.limit(1)
_SAVE_SHARD = insert(term_shards).prefix_with("OR REPLACE")


@dataclass
class _Shard:
    """This is a row of `term_shards`."""

    first: int
    last: int = 0
    size: int = 0

    @property
    def name(self) -> str:
        return f"{NAME_PREFIX}{self.first}"


class ShardedTermIndex:
    """This is the `TermIndex` of SQLite."""

    def add(self, connection: Connection, terms_by_number: TermsByNumber) -> None:
        for first, numbers in _group_by_shard(connection, terms_by_number).items():
            _add_to_shard(connection, first, numbers, terms_by_number)

    def remove(self, connection: Connection, terms_by_number: TermsByNumber) -> set[str]:
        """Give FTS5 the `delete` command for each passage. It keeps the terms until the shard is merged."""
        names = set()
        for first, numbers in _group_by_shard(connection, terms_by_number).items():
            name = _Shard(first).name
            commands = [(number, " ".join(terms_by_number[number])) for number in numbers]
            connection.exec_driver_sql(f"INSERT INTO {name}({name}, rowid, text) VALUES ('delete', ?, ?)", commands)
            names.add(name)
        return names

    def search_query(self, term_count: int, numbers: range, *conditions: ColumnElement[bool]) -> Select[Any]:
        """Match all the terms with one FTS5 expression. `search` chooses the shards that have the numbers."""
        number = _ANY_SHARD.c.rowid
        # Adding 0 makes SQLite start from the matching terms, and not from the passages.
        matches = select(number, passages.c.length).join(passages, passages.c.n == number + 0)
        matches = matches.where(_ANY_SHARD.c[_ANY_SHARD_NAME].match(bindparam("term")), *conditions)
        newest = matches.order_by(number.desc()).limit(bindparam("limit")).subquery()
        return select(*(func.group_concat(listed) for listed in newest.c))

    def search(
        self, connection: Connection, query: Select[Any], numbers: range, terms: Sequence[str], limit: int
    ) -> tuple[str, str]:
        """Ask one shard after another, from the newest, until there are enough passages."""
        sql, parameter_names, constants = prepared_statements.compile_once(query, connection.dialect, ())
        values = {**constants, "term": " ".join(f'"{term}"' for term in terms), "limit": limit}
        cursor = connection.connection.cursor()
        found_numbers = []
        found_lengths = []
        for shard in _shards_in(connection, numbers):
            cursor.execute(sql.replace(_ANY_SHARD_NAME, shard.name), [values[name] for name in parameter_names])
            [(joined_numbers, joined_lengths)] = cursor.fetchall()
            if joined_numbers:
                found_numbers.append(joined_numbers)
                found_lengths.append(joined_lengths)
                values["limit"] -= joined_numbers.count(",") + 1
            if not values["limit"]:
                break
        return ",".join(found_numbers), ",".join(found_lengths)

    def checksums(self, connection: Connection) -> Iterator[Any]:
        """Sum each term over the shards, because two indexes of one ledger need not be cut at the same places."""
        listings = [_checksums_of(connection, name) for name in _start_listings(connection)]
        for term, rows in groupby(heapq.merge(*listings), key=lambda row: row[0]):
            _, counts, sums = zip(*rows, strict=True)
            yield term, sum(counts), sum(sums)


def merge(connection: Connection, name: str) -> None:
    """Merge a shard into one segment, which leaves out the terms that were removed."""
    connection.exec_driver_sql(f"INSERT INTO {name}({name}) VALUES ('optimize')")


def tables_behind(name: str) -> list[str]:
    """Return the plain tables in which FTS5 keeps a shard's terms."""
    return [f"{name}_data", f"{name}_idx"]


def drop_all(connection: Connection) -> None:
    for first in connection.scalars(select(term_shards.c.first)).all():
        connection.exec_driver_sql(f"DROP TABLE {_Shard(first).name}")
    connection.execute(delete(term_shards))


def _group_by_shard(connection: Connection, terms_by_number: TermsByNumber) -> dict[int, list[int]]:
    """Return the numbers, in order, by the `first` of the shard whose range has them."""
    numbers_by_first = defaultdict(list)
    first = None
    for number in sorted(terms_by_number, reverse=True):
        if first is None or number < first:
            range_start = max(start for start in RANGE_STARTS if start <= number)
            bounds = {"lowest": range_start, "highest": number}
            rows = prepared_statements.run(connection, _SELECT_NEWEST, bounds).fetchall()
            first = rows[0][0] if rows else _create(connection, range_start).first
        numbers_by_first[first].append(number)
    return {first: numbers[::-1] for first, numbers in numbers_by_first.items()}


def _add_to_shard(connection: Connection, first: int, numbers: Sequence[int], terms_by_number: TermsByNumber) -> None:
    """Add passages to a shard. Once it is full, those beyond its last passage begin a new one."""
    [shard] = _shards_in(connection, range(first, first + 1))
    cursor = connection.connection.cursor()
    for number in numbers:
        if shard.size >= SHARD_TERMS and number > shard.last:
            prepared_statements.run(connection, _SAVE_SHARD, asdict(shard))
            merge(connection, shard.name)  # One segment is the fastest to search.
            shard = _create(connection, number)
        terms = terms_by_number[number]
        cursor.execute(f"INSERT INTO {shard.name}(rowid, text) VALUES (?, ?)", (number, " ".join(terms)))
        shard.last = max(shard.last, number)
        shard.size += len(terms)
    prepared_statements.run(connection, _SAVE_SHARD, asdict(shard))


def _create(connection: Connection, first: int) -> _Shard:
    shard = _Shard(first)
    options = "content='', detail=none, columnsize=0, tokenize=ascii"
    connection.exec_driver_sql(f"CREATE VIRTUAL TABLE {shard.name} USING fts5(text, {options})")
    prepared_statements.run(connection, _SAVE_SHARD, asdict(shard))
    return shard


def _shards_in(connection: Connection, numbers: range) -> list[_Shard]:
    """Return the shards that begin among these numbers, newest first."""
    bounds = {"lowest": numbers.start, "highest": numbers.stop - 1}
    return [_Shard(*row) for row in prepared_statements.run(connection, _SELECT_NEWEST_FIRST, bounds).fetchall()]


def _start_listings(connection: Connection) -> list[str]:
    """Make, for this connection alone, a table for each shard that lists its terms. Return their names."""
    names = []
    for first in connection.scalars(select(term_shards.c.first)).all():
        shard = _Shard(first).name
        name = f"temp.listed_{shard}"
        connection.exec_driver_sql(
            f"CREATE VIRTUAL TABLE IF NOT EXISTS {name} USING fts5vocab(main, {shard}, instance)"
        )
        names.append(name)
    return names


def _checksums_of(connection: Connection, listing: str) -> Iterator[tuple[str, int, int]]:
    query = f"SELECT term, count(*), sum(doc % {CHECKSUM_MODULUS}) FROM {listing} GROUP BY term ORDER BY term"
    return map(tuple, connection.exec_driver_sql(query))
