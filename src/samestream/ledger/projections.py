"""This module keeps the projections in step with the entries. `schema` explains each of their tables.

A projection is written in the same transaction as its entry, and follows from the entries alone, so that an audit
can build it again and compare.
"""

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
from samestream.core.fold import benches_of, is_for_own_visit_only, is_quiet_drop, seqs_replaced_by
from samestream.core.trust import audiences
from samestream.core.trust.visits import initial_state
from samestream.core.work import task_rules
from samestream.ledger import citations, file_table, outbox, prepared_statements, recall_index, schema, spend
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
    visits,
)

PROJECTION_TABLES = (
    inbox,
    bench,
    files,
    pending,
    imports,
    passages,
    schema.spend,
    forgotten,
    erased_posts,
    visits,
    schema.outbox,
    agenda,
    schema.citations,
)
KEY_HASH_BYTES = 12
ERASED_IMPORT = {"key": "", "speaker": ""}
# After a mark with one of these states, more is to come of the job or the order.
OPEN_MARK_STATES = ("approved", "begun", "active", "running", "paused", "lapsed")
# The `bench` table has this in place of the kind, for a drop that counts for one visit alone.
PERSONAL_DROP = "apart"
# The `bench` rows of these kinds end when their visit closes.
PERSONAL_KINDS = kinds.names_where(lambda kind: kind.seen_by == "visit") | {PERSONAL_DROP}
HEAD_KINDS = kinds.names_where(lambda kind: kind.bench in ("head", "delta"))
BENCH_KINDS = kinds.names_where(lambda kind: kind.bench not in (kinds.NO, "side", "remove"))

# These statements run often, so they are built once. In an update, no parameter may share a column's name.
_CITED = bindparam("cited", type_=Seq)
_CITING = bindparam("citing", type_=Seq)

_QUEUE_MESSAGE = insert(inbox)
_TAKE_MESSAGE = update(inbox).where(inbox.c.seq == _CITED, inbox.c.takes == 0).values(takes=1)
_ANSWER_MESSAGE = update(inbox).where(inbox.c.seq == _CITED).values(outcome=_CITING)

_IS_ON_BENCH = (bench.c.bench == bindparam("bench_id"), bench.c.until.is_(None))
_PUT_ON_BENCH = insert(bench)
_TAKE_OFF_BENCH = update(bench).where(bench.c.seq == _CITED, *_IS_ON_BENCH).values(until=_CITING)


def project(connection: Connection, entries: Sequence[Entry]) -> None:
    """Update every projection for entries whose headers have just been inserted."""
    # Visits come first, because the recall index looks up the scope of each entry's visit.
    for entry in entries:
        if isinstance(entry.body, Visit):
            _open_visit(connection, entry)
    recall_index.add(connection, entries)
    citations.add(connection, entries)

    import_rows = [_import_row(entry) for entry in entries if entry.kind == "imported"]
    if import_rows:
        connection.execute(insert(imports), import_rows)

    for entry in entries:
        _project_by_kind(connection, entry)
        _project_bench(connection, entry)


def hash_key(key: str) -> bytes:
    """Return the short hash under which a sender's id for a message, or a chat app's id for a post, is stored."""
    return hashlib.sha256(key.encode()).digest()[:KEY_HASH_BYTES]


def _import_row(entry: Entry) -> dict[str, object]:
    if not isinstance(entry.body, Imported):
        return {"seq": entry.seq, **ERASED_IMPORT}
    speaker = entry.body.speaker.replace("\0", "")  # PostgreSQL cannot store this character.
    return {"seq": entry.seq, "key": entry.body.key, "speaker": speaker}


def _project_by_kind(connection: Connection, entry: Entry) -> None:
    """Update the tables that follow particular kinds. A kind with no case here has no such table."""
    match entry.kind:
        case "message" if not _is_for_task(connection, entry):
            _queue_message(connection, entry)
        case "turn":
            rows = [{"cited": seq} for seq in entry.cites]
            prepared_statements.run(connection, _TAKE_MESSAGE, *rows)
        case "lease" if isinstance(entry.body, Lease) and entry.body.after_crash:
            interrupted = update(inbox).where(inbox.c.outcome.is_(None), inbox.c.takes > 0)
            connection.execute(interrupted.values(takes=inbox.c.takes + 1))
        case "reply" | "failure":
            # A reply also cites its model request, which matches no row of the inbox.
            rows = [{"cited": seq, "citing": entry.seq} for seq in entry.cites]
            prepared_statements.run(connection, _ANSWER_MESSAGE, *rows)
            outbox.add(connection, entry)
        case "delivery" | "posting" if entry.body:
            outbox.add(connection, entry)
        case "job" | "grant" | "order" if entry.body:
            is_task = isinstance(entry.body, Order) and entry.body.action in ("code", task_rules.START)
            item_kind = "task" if is_task else entry.kind
            connection.execute(insert(agenda), {"seq": entry.seq, "kind": item_kind, "open": True})
        case "mark" if isinstance(entry.body, Mark):
            update_item = update(agenda).where(agenda.c.seq == entry.cites[0])
            connection.execute(update_item.values(mark=entry.seq, open=entry.body.state in OPEN_MARK_STATES))
        case "outcome":
            update_item = update(agenda).where(agenda.c.seq == entry.cites[0])
            connection.execute(update_item.values(outcome=entry.seq, open=False))
        case "job_change":
            connection.execute(update(agenda).where(agenda.c.seq == entry.cites[0]).values(outcome=entry.seq))
        case "closed":
            _close_visit(connection, entry)
        case "memory_commit" if isinstance(entry.body, MemoryCommit):
            _replace_version(connection, entry, entry.body)
        case "candidate" if isinstance(entry.body, Candidate) and entry.body.verdict == "wait":
            connection.execute(insert(pending), {"seq": entry.seq})
        case "decision":
            connection.execute(delete(pending).where(pending.c.seq == entry.cites[0]))
        case "model_request" | "usage":
            spend.add(connection, entry)
        case "forget":
            _forget(connection, entry.cites)
        case "restoration":
            recall_index.show_again(connection, entry.cites)
            connection.execute(delete(forgotten).where(forgotten.c.seq.in_(entry.cites)))
        case "seclusion":
            recall_index.narrow(connection, entry.cites, audiences.limit_of(entry))
        case "erase":
            _erase(connection, entry)


def _project_bench(connection: Connection, entry: Entry) -> None:
    """Record from when until when the fold needs each entry, so that no start-up or replay reads the others."""
    effect = kinds.of(entry).bench
    if effect == "replace" and not is_for_own_visit_only(entry):
        rows = [{"cited": seq, "citing": entry.seq, "bench_id": entry.bench} for seq in seqs_replaced_by(entry)]
        connection.execute(_TAKE_OFF_BENCH, rows)
    elif effect == "head":
        outdated = update(bench).where(*_IS_ON_BENCH, bench.c.kind.in_(HEAD_KINDS), bench.c.seq.not_in(entry.cites))
        connection.execute(outdated.values(until=entry.seq), {"bench_id": entry.bench})
    elif effect == "remove":
        removed = update(bench).where(bench.c.seq.in_(entry.cites), bench.c.until.is_(None))
        connection.execute(removed.values(until=entry.seq))

    if entry.kind in BENCH_KINDS and not is_quiet_drop(entry):
        is_personal_drop = isinstance(entry.body, Drop) and is_for_own_visit_only(entry)
        row_kind = PERSONAL_DROP if is_personal_drop else entry.kind
        for bench_id in benches_of(entry):
            prepared_statements.run(connection, _PUT_ON_BENCH, {"seq": entry.seq, "bench": bench_id, "kind": row_kind})


def _is_for_task(connection: Connection, message: Entry) -> bool:
    """Return whether a message is in a background task's visit, which alone cites anything. No turn waits for it."""
    if not message.bench or not message.cites:
        return False
    visit_cites = connection.scalar(select(schema.entries.c.cites).where(schema.entries.c.seq == message.visit))
    return visit_cites not in (None, "[]")


def _queue_message(connection: Connection, entry: Entry) -> None:
    key = hash_key(entry.body.key) if isinstance(entry.body, Message) else None
    # A message from a chat app cites its chat. One from the resident cites its cause instead.
    chat = entry.cites[0] if entry.cites and entry.actor != "resident" else None
    prepared_statements.run(connection, _QUEUE_MESSAGE, {"seq": entry.seq, "key": key, "takes": 0, "chat": chat})


def _open_visit(connection: Connection, entry: Entry) -> None:
    state = initial_state(entry)
    new_row = insert(visits).values(
        seq=state.view.visit, lane=state.terms.lane, audience=state.view.audience, scope=state.contract.scope, open=True
    )
    connection.execute(new_row)


def _close_visit(connection: Connection, entry: Entry) -> None:
    """Mark the visit as closed, and take off its bench the entries that only this visit saw."""
    connection.execute(update(visits).where(visits.c.seq == entry.visit).values(open=False))
    visit_of_row = select(schema.entries.c.visit).where(schema.entries.c.seq == bench.c.seq).scalar_subquery()
    personal = update(bench).where(*_IS_ON_BENCH, bench.c.kind.in_(PERSONAL_KINDS), visit_of_row == entry.visit)
    connection.execute(personal.values(until=entry.seq), {"bench_id": entry.bench})


def _replace_version(connection: Connection, entry: Entry, version: MemoryCommit) -> None:
    """Make this the file's current version, and take the version before it out of recall."""
    previous_seq = file_table.replace_version(connection, entry, version.path, is_present=version.text is not None)
    if previous_seq:
        recall_index.remove_note(connection, previous_seq)


def _forget(connection: Connection, seqs: Sequence[int]) -> None:
    recall_index.hide(connection, seqs, erased=False)
    # An entry may be forgotten twice, so its row in `forgotten` is deleted before it is inserted.
    for table in (pending, agenda, forgotten):
        connection.execute(delete(table).where(table.c.seq.in_(seqs)))
    connection.execute(insert(forgotten), [{"seq": seq} for seq in seqs])
    _end_jobs_changed_by(connection, seqs)


def _end_jobs_changed_by(connection: Connection, seqs: Sequence[int]) -> None:
    """End each job whose latest change goes. It must not fall back to terms that the owner has replaced."""
    connection.execute(delete(agenda).where(agenda.c.kind == "job", agenda.c.outcome.in_(seqs)))


def _erase(connection: Connection, entry: Entry) -> None:
    """Leave the tables as if the cited entries had never had bodies, which is how a rebuild will find them."""
    recall_index.hide(connection, entry.cites, erased=True)
    for table in (pending, agenda, files):
        connection.execute(delete(table).where(table.c.seq.in_(entry.cites)))
    connection.execute(update(imports).where(imports.c.seq.in_(entry.cites)).values(ERASED_IMPORT))
    _end_jobs_changed_by(connection, entry.cites)
    connection.execute(update(inbox).where(inbox.c.seq.in_(entry.cites)).values(key=None))
    if isinstance(entry.body, Erase) and entry.body.posts:
        rows = [{"seq": entry.seq, "post": hash_key(post)} for post in entry.body.posts]
        connection.execute(insert(erased_posts), rows)
