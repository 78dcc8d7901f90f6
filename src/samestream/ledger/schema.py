"""This module declares and explains the tables, as the newest migration leaves them.

`entries` and `bodies` are the ledger itself. `site`, `nodes`, `erasing` and `stale_tables` belong to one copy of it.
All the other tables are projections: they are written with their entry, and can be built again from the ledger.

A column named `seq` holds an entry's position in the ledger. Visits, benches, lanes and chats are identified by the
seq of the entry that began them. Times are in milliseconds since 1970, UTC. Only types that SQLite and PostgreSQL share
are used; the index of terms differs between the two, so `recall_terms` and `term_shards` declare its tables.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    func,
    literal_column,
)

REVISION = "0002"  # This is the newest migration.
UNBOUNDED = 2**62  # This is greater than any seq or count, and still fits an integer column.

Seq = BigInteger().with_variant(Integer, "sqlite")  # SQLite makes a primary key the row id only if it is an INTEGER.
BytewiseText = Text().with_variant(Text(collation="C"), "postgresql")  # It sorts alike in every locale and engine.
metadata = MetaData()

# This table holds each entry's header, which has no content and is never changed. The columns are the fields of
# `Header`, in the same order.
entries = Table(
    "entries",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("at", BigInteger, nullable=False),
    Column("kind", Text, nullable=False),
    Column("visit", BigInteger, nullable=False),  # It is 0 outside any visit.
    Column("bench", BigInteger, nullable=False),  # It is 0 for the main bench.
    Column("audience", Text, nullable=False),  # It says who may hear of the entry.
    Column("actor", Text, nullable=False),  # It says who caused the entry.
    Column("generation", BigInteger, nullable=False),  # It rises with each recovery.
    Column("epoch", BigInteger, nullable=False),  # It rises when a writer takes over, which shuts out the one before.
    Column("cites", Text, nullable=False),  # This is a JSON array of the seqs that the entry refers to.
    Column("digest", LargeBinary, nullable=False),  # This is the hash of the body's salt and content.
    Column("prev", LargeBinary, nullable=False),  # This is the hash of the header before, which makes the chain.
    Index("entries_kind", "kind", "seq"),
)

# This table holds each entry's content. An erase empties the row, and the chain of headers stays whole.
# Rows must only ever be appended or emptied, here and in `imports`, or SQLite leaves copies of them: see `sqlite`.
bodies = Table(
    "bodies",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    # An erase empties the salt too, so that nobody can test a guess at the content against the header's digest.
    Column("salt", LargeBinary, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

# This table has one row, which describes this copy of the ledger. Most of it is for nodes that share a database.
site = Table(
    "site",
    metadata,
    Column("id", Text, nullable=False),  # It is random, and empty while the copy is unfinished.
    # This is the lease's token. It is unique so that a writer's key lock blocks a change of holder, but not a renewal.
    Column("holder", Text, unique=True),
    Column("node", Text),  # This node took the lease last.
    Column("since", BigInteger),  # The lease was last renewed at this time, by the database's clock.
    Column("until", BigInteger),  # The lease runs out at this time.
    Column("doubt", Text),  # This is "GENERATION SEQ" of an entry that a node has seen and the database has lost.
    Column("unscrubbed", Boolean, nullable=False),  # Only a rebuild of the whole database can finish an erase.
)

# This table lists the erased entries whose bodies and terms have yet to be removed. No read returns those bodies.
erasing = Table("erasing", metadata, Column("seq", Seq, primary_key=True, autoincrement=False))

# This table lists the tables whose pages may hold erased bytes until they are rewritten.
stale_tables = Table("stale_tables", metadata, Column("name", Text, primary_key=True))

# This table lists the nodes that share the database, as each has announced itself.
nodes = Table(
    "nodes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("address", Text, nullable=False),
    Column("problem", Text, nullable=False),  # This is the code of the error that keeps it from taking over, or empty.
    Column("seen", BigInteger, nullable=False),  # The node last announced itself at this time.
)

# This table has a row for each message, and says whether it has been answered.
inbox = Table(
    "inbox",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("key", LargeBinary),  # This hash of the sender's id finds a message that is sent twice. An erase clears it.
    Column("takes", Integer, nullable=False),  # It is 0 in the queue, 1 once its turn began, and 1 more for each crash.
    Column("outcome", BigInteger),  # This is the reply or the failure. It is null while the message waits.
    Column("chat", BigInteger),  # The message came from this chat, if it came from a chat app.
    Index("inbox_key", "key"),
    Index("inbox_outcome", "outcome"),
)

# This table has a row for each entry that a chat has yet to receive in full.
outbox = Table(
    "outbox",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("chat", BigInteger, nullable=False),
    Column("message", BigInteger, nullable=False),  # This is the message that the entry answers in that chat, or 0.
    Column("part", BigInteger, nullable=False),  # A long text is sent in parts, and this one is next.
    Column("doubts", BigInteger, nullable=False),  # This many sends of that part may have arrived.
)

# This table says which entries the fold needs for each bench, and until when. Rows stay, for replaying the past.
bench = Table(
    "bench",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("bench", BigInteger, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),  # This is the entry's kind, or "apart" for a drop that only one visit sees.
    Column("until", BigInteger),  # This entry took it off the bench. It is null while it is still there.
    Index("bench_until", "bench", "until"),
    sqlite_with_rowid=False,
)

# This table has a row for each visit.
visits = Table(
    "visits",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("lane", BigInteger, nullable=False),  # Visits that follow one another in one conversation share a lane.
    Column("audience", Text, nullable=False),
    Column("scope", Text, nullable=False),  # This is the scope of the contract in force, which limits recall.
    Column("open", Boolean, nullable=False),
    Index("visits_lane", "lane", "seq"),
    Index("visits_open", "open"),
)

# This table points to the current version of each note and persona file.
files = Table(
    "files",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("path", Text, nullable=False),
    Column("present", Boolean, nullable=False),  # It is false if that version deleted the file.
    Column("folder", BytewiseText, nullable=False),  # This is the path up to and with its last slash.
    Column("name", Text, nullable=False),  # This is the file's name in the form in which names are compared.
    Column("audience", Text, nullable=False),
    # This many versions have followed the agent's last. It is null if the agent has not written the file of late.
    Column("since_agent", Integer),
    Index("files_path", "path", unique=True),
    Index("files_folder", "folder", "path", "present", "audience"),
    Index("files_name", "name"),
    Index("files_audience", "audience"),
    Index("files_since_agent", "since_agent"),
)

# This table has a row for each job, grant and order. `work` reads it.
agenda = Table(
    "agenda",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),  # This is the entry's kind, or "task" for an order to run code.
    Column("open", Boolean, nullable=False),  # More is to come of an open item.
    Column("mark", BigInteger),  # This is the latest entry that changed the item's state.
    Column("outcome", BigInteger),  # This entry says how an order ended, or is the latest change of a job.
    Index("agenda_open", "open"),
    Index("agenda_kind", "kind", "seq"),
)

# This table says which entries cite an entry, so that an erase need not read the others. `citations` explains it.
citations = Table(
    "citations",
    metadata,
    Column("cited", Seq, primary_key=True, autoincrement=False),
    Column("seq", BigInteger, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)

# This table lists the candidates for notes that wait for the owner's decision.
pending = Table("pending", metadata, Column("seq", Seq, primary_key=True, autoincrement=False))

# This table lists what recall can find, with what ranking needs, so that a search reads no bodies.
passages = Table(
    "passages",
    metadata,
    Column("n", Seq, primary_key=True, autoincrement=False),  # `recall_index` explains how passages are numbered.
    Column("seq", BigInteger, nullable=False),
    Column("at", BigInteger, nullable=False),  # It was said at this time, which for an import is before its entry.
    Column("visit", BigInteger, nullable=False),
    Column("audience", Text, nullable=False),
    Column("speaker", Text, nullable=False),  # This is a role and never a name. An import's is in `imports`.
    Column("length", Integer, nullable=False),  # The passage has this many distinct terms.
    Column("traits", Integer, nullable=False),  # These bit flags for ranking say, for example, that it asks a question.
    Column("hidden", Integer, nullable=False),  # It says from whom, with the values in `recall_index`.
    Index("passages_at", "at"),
    Index("passages_seq", "seq"),
)

# This table lists the shards of SQLite's index of terms. It is empty on PostgreSQL.
term_shards = Table(
    "term_shards",
    metadata,
    Column("first", Seq, primary_key=True, autoincrement=False),  # The shard's passages are numbered from here.
    Column("last", BigInteger, nullable=False),  # This is the highest number that it has had.
    Column("size", BigInteger, nullable=False),  # This many terms have been added to it.
)

# This table lists the entries that no model may see again, although the owner can still read them.
forgotten = Table("forgotten", metadata, Column("seq", Seq, primary_key=True, autoincrement=False))

# This table lists the posts in chat apps whose content was erased, so that it is not taken in again from the app.
erased_posts = Table(
    "erased_posts",
    metadata,
    Column("post", LargeBinary, primary_key=True),  # This is a hash of the post's id.
    Column("seq", Seq, primary_key=True, autoincrement=False),  # This is the erase.
)

# This table has a row for each imported message, so that importing the same archive again adds nothing twice.
# An erase empties the row's texts.
imports = Table(
    "imports",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("key", Text, nullable=False),  # It identifies the message in its source.
    Column("speaker", Text, nullable=False),
)
# A key is a hash of the message. An index keeps old copies of what it holds, so it gets too little to tell the text by.
KEY_START_CHARS = 4
key_start = func.substr(imports.c.key, literal_column("1"), literal_column(str(KEY_START_CHARS)))
Index("imports_key_start", key_start)

# This table sums model requests by time, model and purpose. Money is in millionths of the currency's unit.
spend = Table(
    "spend",
    metadata,
    Column("slot", BigInteger, primary_key=True),  # It counts quarter hours since 1970.
    Column("model", Text, primary_key=True),
    Column("purpose", Text, primary_key=True),
    Column("requests", BigInteger, nullable=False),
    Column("input", BigInteger, nullable=False),  # This and the next two count tokens.
    Column("cached", BigInteger, nullable=False),
    Column("output", BigInteger, nullable=False),
    Column("cost", BigInteger, nullable=False),
    Column("held", BigInteger, nullable=False),  # This much is set aside for requests whose cost is not known.
    Column("seq", BigInteger, nullable=False),  # This is the row's last request, by which its usage finds the row.
    Column("reserved", BigInteger, nullable=False),  # This much was set aside for that request.
    Index("spend_seq", "seq"),
)
