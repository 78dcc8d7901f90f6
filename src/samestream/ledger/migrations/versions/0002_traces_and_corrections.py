"""This migration is for entries that version 0.1.0 would misread: corrections, the traces of notes, and side turns.

The new revision makes that version refuse the ledger.
"""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    """Leave the tables as they are."""
