"""The migrations and the schema in the code agree."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from samestream.ledger import schema
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_make_the_tables_that_the_code_uses():
    with Ledger(SQLite(None, writable=True)) as ledger, ledger.database.reading() as connection:
        shared = {"include_name": lambda name, *_: not (name or "").startswith("terms")}  # SQLite's own index aside
        assert compare_metadata(MigrationContext.configure(connection, opts=shared), schema.metadata) == []
