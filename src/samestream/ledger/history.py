"""Finding one's way in the history. Each read walks an index from a given place, so none grows with the ledger."""

from bisect import bisect_left
from collections.abc import Sequence

import msgspec
from sqlalchemy import ColumnElement, and_, exists, func, or_, select

from samestream.core import kinds
from samestream.core.entries import Drop, Entry, Usage
from samestream.ledger import schema
from samestream.ledger.schema import entries
from samestream.ledger.store import PAGE, Ledger

UNLISTED = kinds.names_where(lambda kind: not kind.history)
QUIET = msgspec.json.encode(Drop(0, "quiet"))  # as it is stored, right after the ending of such a run

_e = entries.c


def listed(also: int, of_quiet_runs: Sequence[str]) -> ColumnElement[bool]:
    """Those that a reader wants, and that one. Of a run that had nothing to report, those kinds are left out."""
    return or_(and_(_e.kind.not_in(UNLISTED), ~_routine(of_quiet_runs)), _e.seq + 0 == also)


def beside(
    ledger: Ledger, seq: int, wanted: ColumnElement[bool], back: int, on: int
) -> tuple[list[Entry], list[Entry]]:
    """So many before that place, and so many from it on, in order."""
    return ledger.where(_e.seq < seq, wanted, newest=back)[::-1], ledger.where(_e.seq >= seq, wanted, oldest=on)


def first_since(ledger: Ledger, at: int) -> int:
    def time_of(seq: int) -> int:
        return found[0].at if (found := ledger.after(seq - 1, 1)) else at

    return bisect_left(range(1, ledger.head.seq + 1), at, key=time_of) + 1


def following(ledger: Ledger, seq: int, kind: str) -> Entry | None:
    return next(iter(ledger.where(_e.kind == kind, _e.seq > seq, oldest=1)), None)


def requests(ledger: Ledger, bench: int, before: int, count: int) -> list[Entry]:
    """Newest first."""
    return ledger.where(_e.kind == "model_request", _e.seq > bench, _e.seq < before, _e.bench == bench, newest=count)


def counted(ledger: Ledger, bench: int, first: int, count: int) -> dict[int, int]:
    """The tokens that the provider reported, for that many requests from one on."""
    found = ledger.where(_e.kind == "usage", _e.seq > first, _e.bench == bench, oldest=count)
    return {e.cites[0]: e.body.tokens.input for e in found if isinstance(e.body, Usage) and e.body.tokens}


def sleeps(ledger: Ledger, bench: int, first: int, last: int) -> list[int]:
    return [each.seq for each in ledger.where(_e.kind == "sleep", _e.seq.between(first, last), _e.bench == bench)]


def said_among(ledger: Ledger, seqs: Sequence[int]) -> int:
    count = select(func.count()).where(_e.kind.concat("").in_(("message", "reply")))  # concat: not by the kinds' index
    with ledger.database.reading() as connection:
        pages = [seqs[at : at + PAGE] for at in range(0, len(seqs), PAGE)]
        return sum(connection.scalar(count.where(_e.seq.in_(page))) or 0 for page in pages)


def _routine(of_quiet_runs: Sequence[str]) -> ColumnElement[bool]:
    """What unattended runs leave behind. It is left out here, or a frequent job would fill whole pages with it.

    Such a visit is a lane of its own, and begins with the resident's message.
    """
    other, visits, inbox, bodies = schema.entries.alias().c, schema.visits.c, schema.inbox.c, schema.bodies.alias().c
    unattended = exists().where(
        visits.seq == _e.visit, visits.lane == visits.seq, other.seq == _e.visit + 1, other.actor == "resident",
        other.kind == "message",
    )  # fmt: skip
    hush = and_(_e.kind == "drop", exists().where(bodies.seq == _e.seq, bodies.content == QUIET))
    framing = or_(and_(_e.kind.in_(("visit", "closed")), unattended), hush)
    if not of_quiet_runs:
        return framing
    quiet = exists().where(inbox.seq == _e.visit + 1, bodies.seq == inbox.outcome + 1, bodies.content == QUIET)
    granted = and_(_e.kind == "order", exists().where(other.seq == _e.seq + 1, other.kind == "mark"))
    return or_(framing, and_(or_(_e.kind.in_(of_quiet_runs), granted), quiet))
