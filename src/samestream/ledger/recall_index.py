"""The search index. It is given terms and gives back numbers: it neither splits text nor ranks.

A note's old version loses its row in `passages`, which hides its terms.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    and_,
    bindparam,
    delete,
    false,
    func,
    insert,
    or_,
    select,
    true,
    update,
)

from samestream.core import kinds
from samestream.core.entries import Audience, Entry, Scope
from samestream.core.recall import ranks
from samestream.core.recall.passages import TALK, SearchableText, spoken
from samestream.core.recall.periods import Span
from samestream.core.recall.ranks import NOTES, RESULTS, IndexedPassage
from samestream.core.recall.terms import terms
from samestream.core.trust import audiences
from samestream.core.trust.audiences import Reach
from samestream.ledger import prepared_statements
from samestream.ledger import recall_terms as engines
from samestream.ledger.schema import entries as headers
from samestream.ledger.schema import passages, visits

SEALED, FORGOTTEN, GONE = 1, 2, 3  # hidden from other visits; from all models; from everyone, keeping only its number
ERASED = {"at": 0, "speaker": "", "length": 0, "traits": 0, "hidden": GONE}

_p = passages.c
_add_passage = insert(passages)
_remove = delete(passages).where(_p.n == bindparam("number"))
_last = select(_p.n, _p.seq, headers.c.at, headers.c.kind == "imported", _p.visit, _p.audience)
_last = _last.join(headers, headers.c.seq == _p.seq).where(_p.n < RESULTS).order_by(_p.n.desc()).limit(1)


def add(connection: Connection, entries: Iterable[Entry]) -> None:
    """Numbers follow from headers alone, so a ledger with erased bodies gives the same ones again."""
    if not (found := [(entry, said) for entry in entries if (said := spoken(entry)) or entry.kind in TALK]):
        return
    n, seq, at, *place = prepared_statements.run(connection, _last).fetchone() or (0, 0, 0)
    rows, held = [], {}
    for entry, said in found:
        if (scope := scope_of(connection, entry)) == "instant":
            continue
        if entry.kind in TALK:
            here = [entry.kind == "imported", entry.visit, entry.audience]
            follows = place == here and (seq in entry.cites if here[0] else abs(entry.at - at) < ranks.PAUSE)
            n, seq, at, place = n + (1 if follows else ranks.GAP), entry.seq, entry.at, here
        number = n if entry.kind in TALK else _apart(kinds.of(entry).search, entry.seq)
        row = {"n": number, "seq": entry.seq, "visit": entry.visit, "audience": entry.audience} | ERASED
        if said:
            every = _terms_of(said)
            row |= {"at": said.at, "speaker": said.speaker.replace("\0", ""), "length": len(set(every))}
            row |= {"traits": ranks.traits(said.text, every), "hidden": SEALED if scope == "session" else 0}
            held[number] = list(dict.fromkeys(every))
        rows.append(row)
    if rows:
        prepared_statements.run(connection, _add_passage, *rows)
    if held:
        engines.of(connection).add(connection, held)


def scope_of(connection: Connection, entry: Entry) -> Scope:
    """Of the visit whose transcript it belongs to. One that is unknown, as after damage, counts as a session."""
    if not entry.bench or entry.kind == "memory_commit":
        return "continuity"
    scope: Scope | None = connection.scalar(select(visits.c.scope).where(visits.c.seq == entry.visit))
    return scope or "session"


def remove_note(connection: Connection, seq: int) -> None:
    connection.execute(_remove, {"number": _apart("note", seq)})


def hide(connection: Connection, seqs: Sequence[int], erased: bool) -> None:
    chosen = _p.seq.in_(seqs)
    if erased:
        connection.execute(delete(passages).where(chosen, _p.n >= RESULTS))
    connection.execute(
        update(passages).where(chosen, _p.hidden < GONE).values(ERASED if erased else {"hidden": FORGOTTEN})
    )


def unlist(connection: Connection, entries: Sequence[Entry]) -> bool:
    """Take out the terms of entries that still have their bodies, if any have terms. The bytes stay until a merge."""
    entries = [entry for entry in entries if spoken(entry) and scope_of(connection, entry) != "instant"]
    talk = dict(connection.execute(select(_p.seq, _p.n).where(_p.seq.in_([each.seq for each in entries]))).all())
    held = {
        talk.get(entry.seq) or _apart(kinds.of(entry).search, entry.seq): list(dict.fromkeys(_terms_of(said)))
        for entry in entries
        if (said := spoken(entry))
    }
    if held:
        engines.of(connection).remove(connection, held)
    return bool(held)


def size(connection: Connection, notes: bool = False) -> int:
    """About how many passages of history there are, or how many notes."""
    return connection.scalar(select(func.count()).where(_p.n >= NOTES) if notes else _last) or 0


def holding(connection: Connection, reach: Reach, wanted: Sequence[str], limit: int) -> list[int]:
    """The numbers of the newest passages that hold all these terms, in order. Notes count as the newest of all."""
    engine = engines.of(connection)
    return _numbers(connection.scalar(_holding(engine, reach, len(wanted)), engine.sought(wanted) | {"limit": limit}))


def during(connection: Connection, reach: Reach, spans: Sequence[Span], limit: int) -> list[int]:
    within = or_(*(_p.at.between(start, end - 1) for start, end in spans))
    query = select(_p.n).where(within, *_filters(reach)).order_by(_p.at.desc(), _p.n.desc()).limit(limit)
    return sorted(connection.scalars(query))


def described(connection: Connection, reach: Reach, numbers: Collection[int]) -> list[IndexedPassage]:
    return [IndexedPassage._make(row) for row in connection.execute(_described(reach), {"numbers": sorted(numbers)})]


def heard(listener: Audience, audience: ColumnElement[str]) -> ColumnElement[bool]:
    """As `hears` has it."""
    if audiences.is_room(listener):
        return audience.in_([listener, "shared"])
    return and_(true(), *(audience != each for each in audiences.NARROW if not audiences.hears(listener, each)))


def _apart(search: kinds.Search, seq: int) -> int:
    return (NOTES if search == "note" else RESULTS) + seq * ranks.GAP


def _terms_of(said: SearchableText) -> list[str]:
    return terms(f"{said.title} {said.text}")


def _numbers(joined: str | None) -> list[int]:
    return sorted(msgspec.json.decode(f"[{joined or ''}]", type=list[int]))


@lru_cache(16)
def _holding(engine: engines.TermIndex, reach: Reach, count: int) -> Select[Any]:
    """They come as one text, which costs a tenth of as many rows."""
    return engine.holding(count, 0 if reach.history or reach.visit else NOTES, *_filters(reach))


@lru_cache(16)
def _described(reach: Reach) -> Select[Any]:
    chosen = _p.n.in_(bindparam("numbers", expanding=True))
    return select(_p.n, _p.seq, _p.speaker, _p.length, _p.traits).where(chosen, *_filters(reach)).order_by(_p.n)


def _filters(reach: Reach) -> Iterator[ColumnElement[bool]]:
    """As `reaches` has it."""
    yield heard(reach.audience, _p.audience)
    others = _p.hidden <= (FORGOTTEN if reach.owners else 0)
    allowed = [others & (_p.n >= NOTES)] * reach.notes + [others & (_p.n < NOTES)] * reach.history
    own = (_p.visit == reach.visit) & (_p.n < NOTES) & (_p.hidden <= SEALED)
    yield or_(false(), *([others] if len(allowed) == 2 else allowed), *[own] * bool(reach.visit))
    if reach.within:
        yield _p.at.between(reach.within[0], reach.within[1] - 1)
