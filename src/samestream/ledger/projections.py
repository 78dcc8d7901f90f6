"""Keeping the inbox and the bench's index in step with the entries."""

from sqlalchemy import Connection, bindparam, insert, update

from samestream.core.entries import Entry, Lease, Message
from samestream.ledger.schema import Seq, bench, inbox

TABLES = (inbox, bench)
HEAD_KINDS = ("instructions", "memory_commit")
BENCH_KINDS = (*HEAD_KINDS, "message", "turn", "remark", "tool_call", "tool_result", "reply", "failure", "drop")

_cited, _by = bindparam("cited", type_=Seq), bindparam("by", type_=Seq)
_queue, _seat = insert(inbox), insert(bench)
_take = update(inbox).where(inbox.c.seq == _cited, inbox.c.takes == 0).values(takes=1)
_close = update(inbox).where(inbox.c.seq == _cited).values(outcome=_by)
_unseat = update(bench).where(bench.c.seq == _cited, bench.c.until.is_(None)).values(until=_by)


def project(connection: Connection, entry: Entry) -> None:
    """`bench` says from when until when the fold needs each entry, so no start-up or replay reads the others."""
    each_cited = [{"cited": seq, "by": entry.seq} for seq in entry.cites]
    match entry.kind:  # a reply also cites its request, which has no row in the inbox
        case "message":
            key = entry.body.key if isinstance(entry.body, Message) else None
            connection.execute(_queue, {"seq": entry.seq, "key": key, "takes": 0})
        case "turn":
            connection.execute(_take, [{"cited": seq} for seq in entry.cites])
        case "lease" if isinstance(entry.body, Lease) and entry.body.after_crash:
            cut_off = inbox.c.outcome.is_(None), inbox.c.takes > 0
            connection.execute(update(inbox).where(*cut_off).values(takes=inbox.c.takes + 1))
        case "reply" | "failure":
            connection.execute(_close, each_cited)
        case "drop":
            connection.execute(_unseat, each_cited)
        case "instructions":
            outdated = bench.c.until.is_(None), bench.c.kind.in_(HEAD_KINDS), bench.c.seq.not_in(entry.cites)
            connection.execute(update(bench).where(*outdated).values(until=entry.seq))
    if entry.kind in BENCH_KINDS:
        connection.execute(_seat, {"seq": entry.seq, "kind": entry.kind})
