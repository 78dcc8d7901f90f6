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
from sqlalchemy.exc import OperationalError

from samestream.core.recall.file_parts import FIRST_PART_NUMBER
from samestream.core.recall.ranks import FIRST_NOTE_NUMBER, FIRST_RESULT_NUMBER
from samestream.ledger import prepared_statements
from samestream.ledger.refill import refill
from samestream.ledger.schema import UNBOUNDED, passages, term_shards

TermsByNumber: TypeAlias = Mapping[int, Sequence[str]]  # It maps a passage's number to its distinct terms.

# A shard is full with this many terms, summed over its passages. More make an erase slower, and fewer a search.
SHARD_TERMS = 400_000
RANGE_STARTS = (0, FIRST_RESULT_NUMBER, FIRST_PART_NUMBER, FIRST_NOTE_NUMBER)
NAME_PREFIX = "terms_"
STRUCTURE_RECORD_ID = 10
MAX_STRUCTURE_BYTES = 1000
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
        """Give FTS5 the `delete` command for each passage. It keeps the terms until the shard is merged.

        FTS5 reports damage if more rows or terms are deleted than it has counted. A shard that was filled from a
        listing of terms has counted no passage without terms, and only one of two terms that differ in case.
        """
        listed = {number: _as_listed(terms) for number, terms in terms_by_number.items() if terms}
        names = set()
        for first, numbers in _group_by_shard(connection, listed).items():
            name = _Shard(first).name
            commands = [(number, " ".join(listed[number])) for number in numbers]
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
        names = [_listing_of(connection, shard.name) for shard in _shards_in(connection, range(UNBOUNDED))]
        listings = [_checksums_of(connection, name) for name in names]
        for term, rows in groupby(heapq.merge(*listings), key=lambda row: row[0]):
            _, counts, sums = zip(*rows, strict=True)
            yield term, sum(counts), sum(sums)


def rewrite(connection: Connection, name: str) -> None:
    """Leave no byte of a shard's removed terms. Merging and copying is ten times as fast as indexing again."""
    _merge(connection, name)
    if not (_is_cleanly_merged(connection, name) and _may_copy(connection, name)):
        _index_again(connection, name)
        return
    # FTS5 keeps the terms in these two plain tables.
    refill(connection, f"{name}_data")
    refill(connection, f"{name}_idx")


def drop_all(connection: Connection) -> None:
    for shard in _shards_in(connection, range(UNBOUNDED)):
        connection.exec_driver_sql(f"DROP TABLE {shard.name}")
    connection.execute(delete(term_shards))


def _as_listed(terms: Sequence[str]) -> list[str]:
    """Return the distinct terms that FTS5 makes of these. Like it, `bytes.lower` changes only the letters of ASCII."""
    return list(dict.fromkeys(" ".join(terms).encode().lower().decode().split(" ")))


def _merge(connection: Connection, name: str) -> None:
    connection.exec_driver_sql(f"INSERT INTO {name}({name}) VALUES ('optimize')")


def _is_cleanly_merged(connection: Connection, name: str) -> bool:
    """Tell whether the merge went into the shard's highest level. In any other, FTS5 keeps the removed terms.

    The structure record lists the levels upwards, and an empty one as two zeros. Each merge adds levels, and older
    versions of FTS5 take too many for damage, so a long record does not pass either.
    """
    query = f"SELECT block FROM {name}_data WHERE id = {STRUCTURE_RECORD_ID}"
    record: bytes = connection.exec_driver_sql(query).scalar_one()
    return not record.endswith(b"\0\0") and len(record) <= MAX_STRUCTURE_BYTES


def _may_copy(connection: Connection, name: str) -> bool:
    """Tell whether the tables behind a shard may be written. SQLite's defensive mode lets only FTS5 do that."""
    try:
        connection.exec_driver_sql(f"DELETE FROM {name}_data WHERE 0")
    except OperationalError:
        # The caller then takes the slower way.
        return False
    return True


def _index_again(connection: Connection, name: str) -> None:
    """Empty a shard, which overwrites its pages, and add the passages that it had."""
    query = f"SELECT doc, group_concat(term, ' ') FROM {_listing_of(connection, name)} GROUP BY doc ORDER BY doc"
    rows = [tuple(row) for row in connection.exec_driver_sql(query)]
    connection.exec_driver_sql(f"INSERT INTO {name}({name}) VALUES ('delete-all')")
    if rows:
        connection.exec_driver_sql(f"INSERT INTO {name}(rowid, text) VALUES (?, ?)", rows)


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
            _merge(connection, shard.name)  # One segment is the fastest to search.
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


def _listing_of(connection: Connection, name: str) -> str:
    """Make, for this connection alone, a table that lists each term of each of a shard's passages. Return its name."""
    listing = f"temp.listed_{name}"
    connection.exec_driver_sql(f"CREATE VIRTUAL TABLE IF NOT EXISTS {listing} USING fts5vocab(main, {name}, instance)")
    return listing


def _checksums_of(connection: Connection, listing: str) -> Iterator[tuple[str, int, int]]:
    query = f"SELECT term, count(*), sum(doc % {CHECKSUM_MODULUS}) FROM {listing} GROUP BY term ORDER BY term"
    return map(tuple, connection.exec_driver_sql(query))
