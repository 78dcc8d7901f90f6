"""Entries, their bodies, and the inbox and bench projections."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, LargeBinary, Text

revision = "0001"
down_revision = None


def _seq() -> Column[int]:
    return Column("seq", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False)


def upgrade() -> None:
    op.create_table(
        "entries",
        _seq(),
        Column("at", BigInteger, nullable=False),
        Column("kind", Text, nullable=False),
        Column("visit", BigInteger, nullable=False),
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
        "inbox", _seq(), Column("key", Text), Column("takes", Integer, nullable=False), Column("outcome", BigInteger)
    )
    op.create_index("inbox_key", "inbox", ["key"])
    op.create_index("inbox_outcome", "inbox", ["outcome"])
    op.create_table("bench", _seq(), Column("kind", Text, nullable=False), Column("until", BigInteger))
    op.create_index("bench_until", "bench", ["until"])
