"""This module holds the queries that `Ledger` runs most often. They are built once, since building is slow."""

from sqlalchemy import bindparam, func, select

from samestream.ledger.schema import UNBOUNDED, bodies, entries, erased_posts, files, inbox

# These return whole entries, in rows for `rows.decode_row`. The join is outer because an erased entry has no body.
ENTRIES = select(entries, bodies.c.salt, bodies.c.content).outerjoin(bodies, bodies.c.seq == entries.c.seq)
NEWEST_ENTRY = ENTRIES.order_by(entries.c.seq.desc()).limit(1)
ENTRY_BY_SEQ = ENTRIES.where(entries.c.seq == bindparam("seq"))
ENTRIES_BY_SEQS = ENTRIES.where(entries.c.seq.in_(bindparam("seqs", expanding=True))).order_by(entries.c.seq)
ENTRIES_AFTER = ENTRIES.where(entries.c.seq > bindparam("seq")).order_by(entries.c.seq).limit(bindparam("count"))
NEWEST_ENTRIES_OF_KIND = (
    ENTRIES.where(entries.c.kind == bindparam("kind"), entries.c.seq < bindparam("before", UNBOUNDED))
    .order_by(entries.c.seq.desc())
    .limit(bindparam("count"))
)
VERSION_BY_PATH = ENTRIES.join(files, files.c.seq == entries.c.seq).where(files.c.path == bindparam("path"))

# These return only numbers.
HEAD_SEQ_AND_EPOCH = select(entries.c.seq, entries.c.epoch).order_by(entries.c.seq.desc()).limit(1)
LAST_SEQ_OF_KIND = select(func.max(entries.c.seq)).where(entries.c.kind == bindparam("kind"))
UNANSWERED_MESSAGES = select(inbox.c.seq, inbox.c.takes).where(inbox.c.outcome.is_(None))
OUTCOME_OF_MESSAGE = select(inbox.c.outcome).where(inbox.c.seq == bindparam("seq"))
MESSAGE_BY_KEY = select(inbox.c.seq).where(inbox.c.key == bindparam("key"))
ERASES_OF_POST = select(erased_posts.c.seq).where(erased_posts.c.post == bindparam("post"))
