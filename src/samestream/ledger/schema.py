"""The tables, as the newest migration leaves them. Only types that SQLite and PostgreSQL share are used."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, MetaData, Table, Text

REVISION = "0001"

Seq = BigInteger().with_variant(Integer, "sqlite")  # so that SQLite uses it as the row id
metadata = MetaData()

entries = Table(
    "entries",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("at", BigInteger, nullable=False),
    Column("kind", Text, nullable=False),
    Column("visit", BigInteger, nullable=False),
    Column("bench", BigInteger, nullable=False),
    Column("audience", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("generation", BigInteger, nullable=False),
    Column("epoch", BigInteger, nullable=False),
    Column("cites", Text, nullable=False),
    Column("digest", LargeBinary, nullable=False),
    Column("prev", LargeBinary, nullable=False),
    Index("entries_kind", "kind", "seq"),
)

bodies = Table(
    "bodies",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("salt", LargeBinary, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

site = Table(  # one row, which is this copy's own. All but `id` is for nodes that share it: see lease.py
    "site",
    metadata,
    Column("id", Text, nullable=False),
    Column("holder", Text, unique=True),
    Column("node", Text),
    Column("since", BigInteger),
    Column("until", BigInteger),
    Column("doubt", Text),
    Column("unscrubbed", Boolean, nullable=False),  # an erase has yet to reach the last byte
)

nodes = Table(
    "nodes",
    metadata,
    Column("id", Text, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("name", "address", "problem")),
    Column("seen", BigInteger, nullable=False),
)

# Projections: written with their entry, and rebuildable from `entries` and `bodies`.

inbox = Table(
    "inbox",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("key", LargeBinary),
    Column("takes", Integer, nullable=False),  # 0 in the queue, 1 once its turn began, and one more for each crash
    Column("outcome", BigInteger),
    Column("chat", BigInteger),
    Index("inbox_key", "key"),
    Index("inbox_outcome", "outcome"),
)

outbox = Table(  # see outbox.py
    "outbox",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    *(Column(name, BigInteger, nullable=False) for name in ("chat", "message", "part", "doubts")),
)

bench = Table(
    "bench",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("bench", BigInteger, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),
    Column("until", BigInteger),
    Index("bench_until", "bench", "until"),
    sqlite_with_rowid=False,
)

visits = Table(
    "visits",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("lane", BigInteger, nullable=False),
    Column("audience", Text, nullable=False),
    Column("scope", Text, nullable=False),  # of the contract in force
    Column("open", Boolean, nullable=False),
    Index("visits_lane", "lane", "seq"),
    Index("visits_open", "open"),
)

files = Table(  # the current version of each file
    "files",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("path", Text, nullable=False),
    Column("present", Boolean, nullable=False),
    Index("files_path", "path", unique=True),
)

agenda = Table(  # see agenda.py
    "agenda",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),
    Column("open", Boolean, nullable=False),
    Column("mark", BigInteger),
    Column("outcome", BigInteger),
    Index("agenda_open", "open"),
    Index("agenda_kind", "kind", "seq"),
)

pending = Table("pending", metadata, Column("seq", Seq, primary_key=True, autoincrement=False))  # candidates that wait

passages = Table(  # what recall can find. Their terms are in an index of the engine's own kind
    "passages",
    metadata,
    Column("n", Seq, primary_key=True, autoincrement=False),
    Column("seq", BigInteger, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("visit", BigInteger, nullable=False),
    Column("audience", Text, nullable=False),
    Column("speaker", Text, nullable=False),
    Column("length", Integer, nullable=False),
    Column("traits", Integer, nullable=False),
    Column("hidden", Integer, nullable=False),  # from whom: see index.py
    Index("passages_at", "at"),
)

forgotten = Table("forgotten", metadata, Column("seq", Seq, primary_key=True, autoincrement=False))

erased_posts = Table(  # of chat apps
    "erased_posts",
    metadata,
    Column("post", LargeBinary, primary_key=True),
    Column("seq", Seq, primary_key=True, autoincrement=False),
)

imports = Table(
    "imports",
    metadata,
    Column("seq", Seq, primary_key=True, autoincrement=False),
    Column("key", Text, nullable=False),
    Index("imports_key", "key"),
)

spend = Table(  # money is in millionths
    "spend",
    metadata,
    Column("slot", BigInteger, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("purpose", Text, primary_key=True),
    *(Column(name, BigInteger, nullable=False) for name in ("requests", "input", "cached", "output", "cost", "held")),
    Column("seq", BigInteger, nullable=False),  # the last request, and what was set aside for it
    Column("reserved", BigInteger, nullable=False),
    Index("spend_seq", "seq"),
)
