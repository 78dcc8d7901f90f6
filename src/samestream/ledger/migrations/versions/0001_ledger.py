"""Entries, their bodies, and the projections."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, Text

revision = "0001"
down_revision = None

BYTEWISE = Text().with_variant(Text(collation="C"), "postgresql")  # in the order that SQLite has


def _seq(name: str = "seq") -> Column[int]:
    return Column(name, BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False)


def upgrade() -> None:
    op.create_table(
        "entries",
        _seq(),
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
    )
    op.create_index("entries_kind", "entries", ["kind", "seq"])
    op.create_table(
        "bodies", _seq(), Column("salt", LargeBinary, nullable=False), Column("content", LargeBinary, nullable=False)
    )
    op.create_table(
        "inbox",
        _seq(),
        Column("key", LargeBinary),
        Column("takes", Integer, nullable=False),
        Column("outcome", BigInteger),
        Column("chat", BigInteger),
    )
    op.create_table(
        "outbox", _seq(), *(Column(name, BigInteger, nullable=False) for name in ("chat", "message", "part", "doubts"))
    )
    op.create_index("inbox_key", "inbox", ["key"])
    op.create_index("inbox_outcome", "inbox", ["outcome"])
    op.create_table(
        "bench",
        _seq(),
        Column("bench", BigInteger, primary_key=True, autoincrement=False),
        Column("kind", Text, nullable=False),
        Column("until", BigInteger),
        sqlite_with_rowid=False,
    )
    op.create_index("bench_until", "bench", ["bench", "until"])
    op.create_table(
        "visits",
        _seq(),
        Column("lane", BigInteger, nullable=False),
        Column("audience", Text, nullable=False),
        Column("scope", Text, nullable=False),
        Column("open", Boolean, nullable=False),
    )
    op.create_index("visits_lane", "visits", ["lane", "seq"])
    op.create_index("visits_open", "visits", ["open"])
    op.create_table("files", _seq(), Column("path", Text, nullable=False), Column("present", Boolean, nullable=False))
    op.create_index("files_path", "files", ["path"], unique=True)
    op.create_table(
        "agenda",
        _seq(),
        Column("kind", Text, nullable=False),
        Column("open", Boolean, nullable=False),
        Column("mark", BigInteger),
        Column("outcome", BigInteger),
    )
    op.create_index("agenda_open", "agenda", ["open"])
    op.create_index("agenda_kind", "agenda", ["kind", "seq"])
    op.create_table("pending", _seq())
    op.create_table("forgotten", _seq())
    op.create_table("erased_posts", Column("post", LargeBinary, primary_key=True), _seq())
    op.create_table("imports", _seq(), Column("key", Text, nullable=False))
    op.create_index("imports_key", "imports", ["key"])
    op.create_table(
        "passages",
        _seq("n"),
        Column("seq", BigInteger, nullable=False),
        Column("at", BigInteger, nullable=False),
        Column("visit", BigInteger, nullable=False),
        Column("audience", Text, nullable=False),
        Column("speaker", Text, nullable=False),
        Column("length", Integer, nullable=False),
        Column("traits", Integer, nullable=False),
        Column("hidden", Integer, nullable=False),
    )
    op.create_index("passages_at", "passages", ["at"])
    sums = ("requests", "input", "cached", "output", "cost", "held", "seq", "reserved")
    op.create_table(
        "spend",
        Column("slot", BigInteger, primary_key=True),
        Column("model", BYTEWISE, primary_key=True),
        Column("purpose", BYTEWISE, primary_key=True),
        *(Column(name, BigInteger, nullable=False) for name in sums),
    )
    op.create_index("spend_seq", "spend", ["seq"])
    op.create_table(
        "site",
        Column("id", Text, nullable=False),
        Column("holder", Text, unique=True),
        Column("node", Text),
        Column("since", BigInteger),
        Column("until", BigInteger),
        Column("doubt", Text),
        Column("unscrubbed", Boolean, nullable=False),
    )
    op.execute("INSERT INTO site (id, unscrubbed) VALUES ('', false)")
    op.create_table(
        "nodes",
        Column("id", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("name", "address", "problem")),
        Column("seen", BigInteger, nullable=False),
    )
    (_for_sqlite if op.get_bind().dialect.name == "sqlite" else _for_postgresql)()


def _for_postgresql() -> None:
    op.create_table("terms", Column("term", BYTEWISE, primary_key=True), _seq("n"))
    for worded in ("bodies.content", "terms.term", "files.path", "passages.speaker", "imports.key"):
        op.execute("ALTER TABLE {} ALTER {} SET STATISTICS 0".format(*worded.split(".")))  # samples outlive an erase


def _for_sqlite() -> None:
    op.execute("CREATE VIRTUAL TABLE terms USING fts5(text, content='', detail=none, columnsize=0, tokenize=ascii)")
    op.execute("CREATE VIRTUAL TABLE terms_listed USING fts5vocab(terms, instance)")
