"""Keeping the tables that are derived from the entries in step with them."""

import hashlib
from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from samestream.core import kinds
from samestream.core.entries import (
    Candidate,
    Drop,
    Entry,
    Erase,
    Imported,
    Lease,
    Mark,
    MemoryCommit,
    Message,
    Order,
    Visit,
)
from samestream.core.fold import benches_of, is_personal, is_quiet, replaced
from samestream.core.trust.visits import opened
from samestream.ledger import outbox, prepared_statements, recall_index, schema
from samestream.ledger import spend as ledger_spend
from samestream.ledger.schema import (
    Seq,
    agenda,
    bench,
    erased_posts,
    files,
    forgotten,
    imports,
    inbox,
    passages,
    pending,
    spend,
    visits,
)
from samestream.ledger.schema import entries as headers

TABLES = (
    inbox,
    bench,
    files,
    pending,
    imports,
    passages,
    spend,
    forgotten,
    erased_posts,
    visits,
    schema.outbox,
    agenda,
)
OPEN = ("approved", "begun", "active", "running", "paused", "lapsed")  # marks after which there is more to come
APART = "apart"  # The `bench` table has this in place of the kind, for a drop that counts for one visit alone.
PERSONAL = kinds.names_where(lambda kind: kind.seen_by == "visit") | {APART}  # Their rows end with their visit.
HEAD_KINDS = kinds.names_where(lambda kind: kind.bench in ("head", "delta"))
BENCH_KINDS = kinds.names_where(lambda kind: kind.bench not in (kinds.NO, "side", "remove"))

_cited, _by = bindparam("cited", type_=Seq), bindparam("by", type_=Seq)
_queue, _live_visit = insert(inbox), insert(bench)
_take = update(inbox).where(inbox.c.seq == _cited, inbox.c.takes == 0).values(takes=1)
_close = update(inbox).where(inbox.c.seq == _cited).values(outcome=_by)
_seated = bench.c.bench == bindparam("on"), bench.c.until.is_(None)
_unseat = update(bench).where(bench.c.seq == _cited, *_seated).values(until=_by)
_named = files.c.path == bindparam("named")
_version, _outdate, _file = select(files.c.seq).where(_named), delete(files).where(_named), insert(files)


def short(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()[:12]


def project(connection: Connection, entries: Sequence[Entry]) -> None:
    for visit_state in [opened(entry) for entry in entries if isinstance(entry.body, Visit)]:
        row = (
            visit_state.view.visit,
            visit_state.terms.lane,
            visit_state.view.audience,
            visit_state.contract.scope,
            True,
        )
        connection.execute(insert(visits).values(row))
    recall_index.add(connection, entries)
    if keys := [{"seq": entry.seq, "key": entry.body.key} for entry in entries if isinstance(entry.body, Imported)]:
        connection.execute(insert(imports), keys)
    for entry in entries:
        _project(connection, entry)
        _project_bench(connection, entry)


def _project(connection: Connection, entry: Entry) -> None:
    """Update the tables that follow particular kinds. A kind with no case here has no such table."""
    match entry.kind:  # a reply also cites its request, which has no row in the inbox
        case "message":
            key = short(entry.body.key) if isinstance(entry.body, Message) else None
            chat = entry.cites[0] if entry.cites and entry.actor != "resident" else None
            prepared_statements.run(connection, _queue, {"seq": entry.seq, "key": key, "takes": 0, "chat": chat})
        case "turn":
            prepared_statements.run(connection, _take, *[{"cited": seq} for seq in entry.cites])
        case "lease" if isinstance(entry.body, Lease) and entry.body.after_crash:
            cut_off = inbox.c.outcome.is_(None), inbox.c.takes > 0
            connection.execute(update(inbox).where(*cut_off).values(takes=inbox.c.takes + 1))
        case "reply" | "failure":
            prepared_statements.run(connection, _close, *[{"cited": seq, "by": entry.seq} for seq in entry.cites])
            outbox.add(connection, entry)
        case "delivery" | "posting" if entry.body:
            outbox.add(connection, entry)
        case "job" | "grant" | "order" if entry.body:
            sort = "task" if isinstance(entry.body, Order) and entry.body.action == "code" else entry.kind
            connection.execute(insert(agenda), {"seq": entry.seq, "kind": sort, "open": True})
        case "mark" if isinstance(entry.body, Mark):
            marked = update(agenda).where(agenda.c.seq == entry.cites[0])
            connection.execute(marked.values(mark=entry.seq, open=entry.body.state in OPEN))
        case "outcome":
            connection.execute(
                update(agenda).where(agenda.c.seq == entry.cites[0]).values(outcome=entry.seq, open=False)
            )
        case "closed":
            connection.execute(update(visits).where(visits.c.seq == entry.visit).values(open=False))
            own = select(headers.c.visit).where(headers.c.seq == bench.c.seq).scalar_subquery() == entry.visit
            ended = update(bench).where(*_seated, bench.c.kind.in_(PERSONAL), own)
            connection.execute(ended.values(until=entry.seq), {"on": entry.bench})
        case "memory_commit" if isinstance(version := entry.body, MemoryCommit):
            if before := connection.scalar(_version, {"named": version.path}):
                recall_index.remove_note(connection, before)
                connection.execute(_outdate, {"named": version.path})
            connection.execute(_file, {"seq": entry.seq, "path": version.path, "present": version.text is not None})
        case "candidate" if isinstance(entry.body, Candidate) and entry.body.verdict == "wait":
            connection.execute(insert(pending), {"seq": entry.seq})
        case "model_request" | "usage":
            ledger_spend.add(connection, entry)
        case "forget" | "erase":
            _take_away(connection, entry)
        case "decision":
            connection.execute(delete(pending).where(pending.c.seq == entry.cites[0]))


def _project_bench(connection: Connection, entry: Entry) -> None:
    """`bench` says from when until when the fold needs each entry, so no start-up or replay reads the others."""
    joining = kinds.of(entry).bench
    if joining == "replace" and not is_personal(entry):
        connection.execute(_unseat, [{"cited": seq, "by": entry.seq, "on": entry.bench} for seq in replaced(entry)])
    elif joining == "head":
        outdated = *_seated, bench.c.kind.in_(HEAD_KINDS), bench.c.seq.not_in(entry.cites)
        connection.execute(update(bench).where(*outdated).values(until=entry.seq), {"on": entry.bench})
    elif joining == "remove":
        removed = bench.c.seq.in_(entry.cites), bench.c.until.is_(None)
        connection.execute(update(bench).where(*removed).values(until=entry.seq))
    if entry.kind in BENCH_KINDS and not is_quiet(entry):
        kind = APART if isinstance(entry.body, Drop) and is_personal(entry) else entry.kind
        for each in benches_of(entry):
            prepared_statements.run(connection, _live_visit, {"seq": entry.seq, "bench": each, "kind": kind})


def _take_away(connection: Connection, entry: Entry) -> None:
    """After an erase the tables are as if those entries had never had bodies."""
    cited, erased = entry.cites, entry.kind == "erase"
    recall_index.hide(connection, cited, erased)
    for table in (pending, agenda, files, imports) if erased else (pending, agenda, forgotten):
        connection.execute(delete(table).where(table.c.seq.in_(cited)))
    if erased:
        connection.execute(update(inbox).where(inbox.c.seq.in_(cited)).values(key=None))
    else:
        connection.execute(insert(forgotten), [{"seq": seq} for seq in cited])
    if isinstance(entry.body, Erase) and entry.body.posts:
        connection.execute(insert(erased_posts), [{"seq": entry.seq, "post": short(each)} for each in entry.body.posts])
