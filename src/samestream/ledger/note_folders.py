"""This module counts the notes that the agent keeps in each folder."""

from collections import Counter

from sqlalchemy import select

from samestream.core.memory import note_paths
from samestream.ledger.schema import entries, files
from samestream.ledger.store import Ledger


def agents_notes_by_folder(ledger: Ledger) -> Counter[str]:
    """Count the notes that lie directly in each folder, and whose current version is the agent's."""
    query = select(files.c.path).join(entries, entries.c.seq == files.c.seq)
    with ledger.database.reading() as connection:
        paths = connection.scalars(query.where(files.c.present, entries.c.actor == "agent")).all()
    return Counter(path.rpartition("/")[0] for path in paths if note_paths.is_note(path))
