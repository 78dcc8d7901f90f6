"""This migration is for entries that version 0.1.0 would misread: corrections, the traces of notes, and side turns.

The new revision makes that version refuse the ledger.
"""

import msgspec
from alembic import op
from sqlalchemy import Boolean, Column, Integer, Text, select

from samestream.core.entries import Header
from samestream.ledger import file_table, queries, recall_index
from samestream.ledger.rows import decode_row
from samestream.ledger.schema import BytewiseText, Seq, entries, files

revision = "0002"
down_revision = "0001"

PAGE_VERSIONS = 200


def upgrade() -> None:
    _widen_files_table()
    _index_names_of_notes()
    _index_rest_of_long_files()


def _index_rest_of_long_files() -> None:
    """Index all of each file, of which version 0.1.0 indexed only the first part."""
    connection = op.get_bind()
    for seq in connection.scalars(select(entries.c.seq).where(entries.c.kind == "file").order_by(entries.c.seq)).all():
        row = connection.execute(queries.ENTRIES_BY_SEQS, {"seqs": [seq]}).one()
        recall_index.add_later_parts(connection, decode_row(row).entry)


def _index_names_of_notes() -> None:
    """List each version of a note under its title and aliases. An erase expects these terms of old versions too."""
    connection = op.get_bind()
    seqs = connection.scalars(
        select(entries.c.seq).where(entries.c.kind == "memory_commit").order_by(entries.c.seq)
    ).all()
    for start in range(0, len(seqs), PAGE_VERSIONS):
        rows = connection.execute(queries.ENTRIES_BY_SEQS, {"seqs": seqs[start : start + PAGE_VERSIONS]}).all()
        recall_index.add_names(connection, [decode_row(row).entry for row in rows])


def _widen_files_table() -> None:
    """Add the columns by which notes are found without a look at all of them."""
    connection = op.get_bind()
    old_rows = connection.execute(
        select(files.c.path, files.c.present, entries).join(entries, entries.c.seq == files.c.seq)
    ).all()

    op.drop_table("files")
    op.create_table(
        "files",
        Column("seq", Seq, primary_key=True, autoincrement=False),
        Column("path", Text, nullable=False),
        Column("present", Boolean, nullable=False),
        Column("folder", BytewiseText, nullable=False),
        Column("name", Text, nullable=False),
        Column("audience", Text, nullable=False),
        Column("since_agent", Integer),
    )
    op.create_index("files_path", "files", ["path"], unique=True)
    op.create_index("files_folder", "files", ["folder", "path", "present", "audience"])
    for column in ("name", "audience", "since_agent"):
        op.create_index(f"files_{column}", "files", [column])

    for path, is_present, *header_values in old_rows:
        fields = dict(zip(Header.__struct_fields__, header_values, strict=True))
        fields["cites"] = msgspec.json.decode(fields["cites"])
        file_table.replace_version(connection, msgspec.convert(fields, Header), path, is_present)
