"""This first migration creates all the tables, which `schema` explains.

It has been released, so what it does must never change. A change to the tables needs a new migration.
"""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, Text

revision = "0001"
down_revision = None

# PostgreSQL sorts such text byte by byte, as SQLite does, so that an audit can compare the two.
BYTEWISE = Text().with_variant(Text(collation="C"), "postgresql")


def _seq(name: str = "seq") -> Column[int]:
    return Column(name, BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False)


def upgrade() -> None:
    """Create the tables in a blank database."""
    _create_ledger()
    _create_message_queues()
    _create_benches_and_visits()
    _create_files_and_work()
    _create_recall_and_spend()
    _create_site_and_nodes()
    if op.get_bind().dialect.name == "sqlite":
        _create_sqlite_terms()
    else:
        _create_postgresql_terms()
        _disable_postgresql_samples()


def _create_ledger() -> None:
    """Create the tables of headers and bodies."""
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


def _create_message_queues() -> None:
    """Create the inbox and the outbox."""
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


def _create_benches_and_visits() -> None:
    """Create the tables from which benches and visits are folded."""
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


def _create_files_and_work() -> None:
    """Create the tables of files and work items, and the small lists of entries."""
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


def _create_recall_and_spend() -> None:
    """Create the table of searchable passages and the sums of spend."""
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


def _create_site_and_nodes() -> None:
    """Create the tables that belong to this copy of the ledger alone."""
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


def _create_postgresql_terms() -> None:
    op.create_table("terms", Column("term", BYTEWISE, primary_key=True), _seq("n"))


def _disable_postgresql_samples() -> None:
    """Keep no statistics of columns with content, because the sampled values would outlive an erase."""
    for name in ("bodies.content", "terms.term", "files.path", "passages.speaker", "imports.key"):
        table, column = name.split(".")
        op.execute(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")


def _create_sqlite_terms() -> None:
    op.execute("CREATE VIRTUAL TABLE terms USING fts5(text, content='', detail=none, columnsize=0, tokenize=ascii)")
    op.execute("CREATE VIRTUAL TABLE terms_listed USING fts5vocab(terms, instance)")
