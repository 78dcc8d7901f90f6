"""The search index, in SQLite's FTS5. It is given terms and gives back numbers: it neither splits text nor ranks.

A note's old version loses its row in `passages`, which hides its terms.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, Select, bindparam, column, delete, func, insert, or_, select, table

from samestream.core import ranking
from samestream.core.entries import Audience, Entry
from samestream.core.periods import Span
from samestream.core.ranking import NOTES, Passage
from samestream.core.spoken import spoken
from samestream.core.terms import terms
from samestream.ledger.schema import passages

_terms = table("terms", column("rowid"), column("text"), column("terms"))
_listed = table("terms_listed", column("term"), column("doc"))
_p = passages.c
_add_passage, _add_terms = insert(passages), insert(_terms)
_remove = delete(passages).where(_p.n == bindparam("number"))
_last = select(_p.n, _p.at, _p.visit, _p.audience).where(_p.n < NOTES).order_by(_p.n.desc()).limit(1)


class Reach(NamedTuple):
    """What a search may find. Whatever lies outside it has no part in a hit, a score or a neighbour."""

    audience: Audience
    visits: tuple[int, ...] | None = None  # None: all
    within: Span | None = None
    notes_only: bool = False


def add(connection: Connection, entries: Iterable[Entry]) -> None:
    if not (found := [(entry, said) for entry in entries if (said := spoken(entry))]):
        return
    n, at, *place = connection.execute(_last).first() or (0, 0)
    rows, texts = [], []
    for entry, said in found:
        if said.speaker:
            follows = place == [entry.visit, entry.audience] and abs(said.at - at) < ranking.PAUSE
            n, at, place = n + (1 if follows else ranking.GAP), said.at, [entry.visit, entry.audience]
        number = n if said.speaker else _note(entry.seq)
        held = dict.fromkeys(every := terms(f"{said.title} {said.text}"))
        where = {"n": number, "seq": entry.seq, "at": said.at, "visit": entry.visit, "audience": entry.audience}
        rows.append(where | {"speaker": said.speaker, "length": len(held), "traits": ranking.traits(said.text, every)})
        texts.append({"rowid": number, "text": " ".join(held)})
    connection.execute(_add_passage, rows)
    connection.execute(_add_terms, texts)


def remove_note(connection: Connection, seq: int) -> None:
    connection.execute(_remove, {"number": _note(seq)})


def size(connection: Connection, notes: bool = False) -> int:
    """About how many passages of history there are, or how many notes."""
    return connection.scalar(select(func.count()).where(_p.n >= NOTES) if notes else _last) or 0


def holding(connection: Connection, reach: Reach, wanted: Sequence[str], limit: int) -> list[int]:
    """The numbers of the newest passages that hold all these terms, in order. Notes count as the newest of all."""
    return _numbers(
        connection.scalar(_holding(reach), {"term": " ".join(f'"{term}"' for term in wanted), "limit": limit})
    )


def during(connection: Connection, reach: Reach, spans: Sequence[Span], limit: int) -> list[int]:
    within = or_(*(_p.at.between(start, end - 1) for start, end in spans))
    query = select(_p.n).where(within, *_filters(reach)).order_by(_p.at.desc(), _p.n.desc()).limit(limit)
    return sorted(connection.scalars(query))


def described(connection: Connection, reach: Reach, numbers: Collection[int]) -> list[Passage]:
    return [Passage._make(row) for row in connection.execute(_described(reach), {"numbers": sorted(numbers)})]


def contents(connection: Connection) -> Iterator[Any]:
    """Each term with a check sum of where it occurs, to compare two indexes."""
    sums = select(_listed.c.term, func.count(), func.sum(_listed.c.doc % 2_147_483_647)).group_by(_listed.c.term)
    return iter(connection.execute(sums))


def _note(seq: int) -> int:
    return NOTES + seq * ranking.GAP


def _numbers(joined: str | None) -> list[int]:
    return sorted(msgspec.json.decode(f"[{joined or ''}]", type=list[int]))


@lru_cache(16)
def _holding(reach: Reach) -> Select[Any]:
    """They come as one text, which costs a tenth of as many rows."""
    found = select(_terms.c.rowid).join(passages, _p.n == _terms.c.rowid + 0)  # + 0: the index leads the join
    found = found.where(_terms.c.terms.match(bindparam("term")), *_filters(reach))
    found = found.where(_terms.c.rowid >= NOTES) if reach.notes_only else found
    return select(func.group_concat(found.order_by(_terms.c.rowid.desc()).limit(bindparam("limit")).subquery().c.rowid))


@lru_cache(16)
def _described(reach: Reach) -> Select[Any]:
    chosen = _p.n.in_(bindparam("numbers", expanding=True))
    return select(_p.n, _p.seq, _p.speaker, _p.length, _p.traits).where(chosen, *_filters(reach)).order_by(_p.n)


def _filters(reach: Reach) -> Iterator[ColumnElement[bool]]:
    if reach.audience != "private":  # as `hears` has it
        yield _p.audience != "private" if reach.audience == "owner" else _p.audience.in_([reach.audience, "shared"])
    if reach.visits is not None:
        yield or_(_p.visit.in_(reach.visits), _p.n >= NOTES)
    if reach.within:
        yield _p.at.between(reach.within[0], reach.within[1] - 1)
    if reach.notes_only:
        yield _p.n >= NOTES
