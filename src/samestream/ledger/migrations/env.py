"""Alembic runs this script to migrate a ledger, on the connection that `Database` hands it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
