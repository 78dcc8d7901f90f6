"""This migration is for entries that version 0.1.0 would misread: corrections, the traces of notes, and side turns.

The new revision makes that version refuse the ledger.
"""

import msgspec
from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, Text, inspect, select

from samestream.core.entries import Header
from samestream.ledger import citations, file_table, queries, recall_index
from samestream.ledger.rows import decode_row
from samestream.ledger.schema import BytewiseText, Seq, entries, files
from samestream.ledger.term_shards import ShardedTermIndex

revision = "0002"
down_revision = "0001"

PAGE_VERSIONS = 200
PAGE_PASSAGES = 2000


def upgrade() -> None:
    _widen_files_table()
    if not inspect(op.get_bind()).has_table("erasing"):
        _prepare_for_cheap_erasing()
    _index_names_of_notes()
    _index_rest_of_long_files()
    _index_citations()


def _prepare_for_cheap_erasing() -> None:
    """Put all content where an erase can reach it without a rebuild, and have the resident rebuild one last time."""
    op.create_table("erasing", Column("seq", Seq, primary_key=True, autoincrement=False))
    op.create_table("stale_tables", Column("name", Text, primary_key=True))
    op.create_table(
        "term_shards",
        Column("first", Seq, primary_key=True, autoincrement=False),
        Column("last", BigInteger, nullable=False),
        Column("size", BigInteger, nullable=False),
    )
    op.create_index("passages_seq", "passages", ["seq"])
    _move_speakers_to_imports()
    if op.get_bind().dialect.name == "sqlite":
        _cut_terms_into_shards()
    else:
        op.execute("ALTER TABLE imports ALTER key SET STATISTICS 0, ALTER speaker SET STATISTICS 0")
        op.execute("ALTER INDEX imports_key_start ALTER 1 SET STATISTICS 0")
    op.execute("UPDATE site SET unscrubbed = true WHERE EXISTS (SELECT 1 FROM entries)")


def _move_speakers_to_imports() -> None:
    """Give every imported message a row that has its speaker. That of an erased one is empty."""
    op.create_table(
        "wider_imports",
        Column("seq", Seq, primary_key=True, autoincrement=False),
        Column("key", Text, nullable=False),
        Column("speaker", Text, nullable=False),
    )
    op.execute(
        """INSERT INTO wider_imports
        SELECT entries.seq, coalesce(imports.key, ''), coalesce(passages.speaker, '') FROM entries
        LEFT JOIN imports ON imports.seq = entries.seq LEFT JOIN passages ON passages.seq = entries.seq
        WHERE entries.kind = 'imported' ORDER BY entries.seq"""
    )
    op.drop_table("imports")
    op.rename_table("wider_imports", "imports")
    op.execute("CREATE INDEX imports_key_start ON imports (substr(key, 1, 4))")
    op.execute("UPDATE passages SET speaker = '' WHERE seq IN (SELECT seq FROM imports)")


def _cut_terms_into_shards() -> None:
    connection = op.get_bind()
    # The old index is in the order of terms, and shards are filled in the order of passages.
    op.execute("CREATE TABLE old_terms (n INTEGER PRIMARY KEY, terms TEXT)")
    op.execute("INSERT INTO old_terms SELECT doc, group_concat(term, ' ') FROM terms_listed GROUP BY doc")
    op.drop_table("terms_listed")
    op.drop_table("terms")
    next_page = f"SELECT n, terms FROM old_terms WHERE n > ? ORDER BY n LIMIT {PAGE_PASSAGES}"
    after = 0
    while rows := connection.exec_driver_sql(next_page, (after,)).all():
        ShardedTermIndex().add(connection, {number: terms.split(" ") for number, terms in rows})
        after = rows[-1][0]
    op.drop_table("old_terms")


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
    if connection.dialect.name == "postgresql":
        for column in ("path", "folder", "name"):  # Sampled values would outlive an erase.
            op.execute(f"ALTER TABLE files ALTER {column} SET STATISTICS 0")

    for path, is_present, *header_values in old_rows:
        fields = dict(zip(Header.__struct_fields__, header_values, strict=True))
        fields["cites"] = msgspec.json.decode(fields["cites"])
        file_table.replace_version(connection, msgspec.convert(fields, Header), path, is_present)


def _index_citations() -> None:
    op.create_table(
        "citations",
        Column("cited", Seq, primary_key=True, autoincrement=False),
        Column("seq", BigInteger, primary_key=True, autoincrement=False),
        sqlite_with_rowid=False,
        if_not_exists=True,
    )
    op.execute("DELETE FROM citations")
    connection = op.get_bind()
    for kind in citations.CITING_KINDS:
        query = select(entries).where(entries.c.kind == kind, entries.c.cites != "[]").order_by(entries.c.seq)
        after = 0
        while rows := connection.execute(query.where(entries.c.seq > after).limit(PAGE_VERSIONS)).all():
            fields = [dict(zip(Header.__struct_fields__, row, strict=True)) for row in rows]
            for header in fields:
                header["cites"] = msgspec.json.decode(header["cites"])
            citations.add(connection, msgspec.convert(fields, list[Header]))
            after = rows[-1].seq
