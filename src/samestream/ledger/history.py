"""This module holds the queries behind the history and trace pages.

Each one walks an index from a given entry, so none gets slower as the ledger grows. An expression such as `seq + 0`
or `kind || ''` keeps the database from choosing that column's index.
"""

from bisect import bisect_left
from collections.abc import Sequence

import msgspec
from sqlalchemy import ColumnElement, FromClause, and_, exists, func, or_, select

from samestream.core import kinds
from samestream.core.entries import Drop, Entry, Usage
from samestream.ledger.schema import bodies, entries, inbox, visits
from samestream.ledger.store import Ledger, seq_pages
from samestream.ledger.tasks import is_in_task

OVERLAPPING_REQUESTS = 100  # A request that a crash cut off is looked for among this many.
UNLISTED_KINDS = kinds.names_where(lambda kind: not kind.history)
# A run that had nothing to report is followed at once by a drop with exactly these stored bytes.
QUIET_DROP_CONTENT = msgspec.json.encode(Drop(0, "quiet"))


def listing_condition(also: int, of_quiet_runs: Sequence[str]) -> ColumnElement[bool]:
    """Return the condition for the entries that the history lists, and for the entry `also` in any case.

    The kinds in `of_quiet_runs` are left out where they belong to a run that had nothing to report. If there
    are any, so are all but the last of the new files that came together, since a vault brings thousands at once.
    """
    is_of_interest = and_(entries.c.kind.not_in(UNLISTED_KINDS), ~_is_routine(of_quiet_runs))
    if of_quiet_runs:
        following = entries.alias()
        is_followed_by_new_file = exists().where(following.c.seq == entries.c.seq + 1, _is_new_file(following))
        is_of_interest = and_(~and_(_is_new_file(entries), is_followed_by_new_file), is_of_interest)
    return or_(is_of_interest, entries.c.seq + 0 == also)


def is_new_file(entry: Entry) -> bool:
    """Return whether an entry is the first version of a file that the owner has made."""
    return entry.kind == "memory_commit" and entry.actor == "owner" and not entry.cites


def count_new_files_upto(ledger: Ledger, seq: int) -> int:
    """Return how many new files came one after the other, up to this one."""
    before = ledger.where(entries.c.seq < seq, ~_is_new_file(entries), newest=1)
    return seq - before[0].seq if before else seq


def entries_around(
    ledger: Ledger, seq: int, wanted: ColumnElement[bool], count_before: int, count_from: int
) -> tuple[list[Entry], list[Entry]]:
    """Return the wanted entries just before `seq` and those from `seq` on, each list oldest first."""
    earlier = ledger.where(entries.c.seq < seq, wanted, newest=count_before)
    earlier.reverse()
    later = ledger.where(entries.c.seq >= seq, wanted, oldest=count_from)
    return earlier, later


def first_seq_since(ledger: Ledger, at: int) -> int:
    """Return the seq of the first entry at or after a time, by binary search, since times have no index."""

    def time_of(seq: int) -> int:
        next_entries = ledger.after(seq - 1, limit=1)
        return next_entries[0].at if next_entries else at

    all_seqs = range(1, ledger.head.seq + 1)
    return bisect_left(all_seqs, at, key=time_of) + 1


def usage_of(ledger: Ledger, request: Entry) -> Entry | None:
    """Return the entry that says how a request ended, if it has."""
    is_its_usage = (entries.c.kind == "usage", entries.c.seq > request.seq, entries.c.cites == f"[{request.seq}]")
    matches = ledger.where(*is_its_usage, oldest=1)
    return matches[0] if matches else None


def open_requests(ledger: Ledger) -> list[Entry]:
    """Return those of the latest requests that have no usage."""
    requested = ledger.seqs_where(entries.c.kind == "model_request", newest=OVERLAPPING_REQUESTS)
    query = select(entries.c.cites).where(entries.c.kind == "usage", entries.c.seq > min(requested, default=0))
    with ledger.database.reading() as connection:
        ended = {msgspec.json.decode(cites)[0] for cites in connection.scalars(query)}
    return ledger.get_many(set(requested) - ended)


def requests(ledger: Ledger, bench: int, before: int, count: int) -> list[Entry]:
    """Return a bench's last model requests before an entry, newest first."""
    return ledger.where(
        entries.c.kind == "model_request",
        entries.c.seq > bench,
        entries.c.seq < before,
        entries.c.bench == bench,
        newest=count,
    )


def reported_input_tokens(ledger: Ledger, bench: int, first: int, count: int) -> dict[int, int]:
    """Return the input tokens that the provider reported, by request, for `count` requests from `first` on."""
    usages = ledger.where(entries.c.kind == "usage", entries.c.seq > first, entries.c.bench == bench, oldest=count)
    tokens_by_request = {}
    for usage in usages:
        if isinstance(usage.body, Usage) and usage.body.tokens:
            tokens_by_request[usage.cites[0]] = usage.body.tokens.input
    return tokens_by_request


def sleeps(ledger: Ledger, bench: int, first: int, last: int) -> list[int]:
    """Return the seqs of a bench's sleeps from `first` to `last` inclusive."""
    matches = ledger.where(entries.c.kind == "sleep", entries.c.seq.between(first, last), entries.c.bench == bench)
    return [entry.seq for entry in matches]


def count_messages_and_replies(ledger: Ledger, seqs: Sequence[int]) -> int:
    """Count the messages and replies among these entries."""
    query = select(func.count()).where(entries.c.kind.concat("").in_(("message", "reply")))
    total = 0
    with ledger.database.reading() as connection:
        for page in seq_pages(seqs):
            total += connection.scalar(query.where(entries.c.seq.in_(page))) or 0
    return total


def _is_new_file(table: FromClause) -> ColumnElement[bool]:
    """Return the condition that agrees with `is_new_file`."""
    return and_(table.c.kind.concat("") == "memory_commit", table.c.actor == "owner", table.c.cites == "[]")


def _is_routine(of_quiet_runs: Sequence[str]) -> ColumnElement[bool]:
    """Return the condition for the bookkeeping entries that unattended runs leave behind.

    The query itself must leave them out, or a frequent job would fill whole pages. An unattended run is a visit that
    is a lane of its own and that begins with a message from the resident.
    """
    neighbour = entries.alias().c
    body = bodies.alias().c

    in_unattended_run = exists().where(
        visits.c.seq == entries.c.visit,
        visits.c.lane == visits.c.seq,
        neighbour.seq == entries.c.visit + 1,
        neighbour.actor == "resident",
        neighbour.kind == "message",
    )
    opens_or_closes_run = and_(entries.c.kind.in_(("visit", "closed")), in_unattended_run)
    has_quiet_body = exists().where(body.seq == entries.c.seq, body.content == QUIET_DROP_CONTENT)
    is_quiet_drop = and_(entries.c.kind == "drop", has_quiet_body)
    is_bookkeeping = or_(opens_or_closes_run, is_quiet_drop)
    if not of_quiet_runs:
        return is_bookkeeping

    in_quiet_run = exists().where(
        inbox.c.seq == entries.c.visit + 1,
        body.seq == inbox.c.outcome + 1,
        body.content == QUIET_DROP_CONTENT,
    )
    # An order that a grant covers is marked at once, without waiting for the owner.
    is_marked_at_once = exists().where(neighbour.seq == entries.c.seq + 1, neighbour.kind == "mark")
    is_granted_order = and_(entries.c.kind == "order", is_marked_at_once)
    is_hidden_when_quiet = or_(entries.c.kind.in_(of_quiet_runs), is_granted_order)
    # A background task has a page of its own. The stream shows only what it asks the owner, and what it notes.
    is_task_step = or_(is_hidden_when_quiet, entries.c.kind.in_(("visit", "closed", "drop")))
    return or_(is_bookkeeping, and_(is_hidden_when_quiet, in_quiet_run), and_(is_task_step, is_in_task()))
