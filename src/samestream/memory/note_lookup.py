"""This module finds the notes that have some words, through the search index and without ranking them."""

from collections.abc import Iterable, Iterator

from sqlalchemy import select

from samestream.core.entries import Entry
from samestream.core.memory import note_paths
from samestream.core.recall.terms import split_terms
from samestream.core.trust.audiences import HEARS_EVERYTHING, Reach
from samestream.ledger import recall_index
from samestream.ledger.schema import files, passages
from samestream.ledger.store import Ledger, seq_pages

ALL_NOTES = Reach(HEARS_EVERYTHING, history=False, by_owner=True)

MAX_TERMS_SOUGHT = 8  # This many terms leave few notes, and each further one is a join in PostgreSQL.
MAX_NOTES_SOUGHT = 10_000_000  # The index wants a limit, and no vault comes near this one.


def notes_with_words(ledger: Ledger, reach: Reach, words: str) -> dict[str, int]:
    """Return the notes that have these words in their path or text, each with the seq of its version.

    Of many words only the longest are sought. Signs are not in the index, so signs alone rule out no note.
    """
    terms = sorted(set(split_terms(words)), key=lambda term: (-len(term), term))[:MAX_TERMS_SOUGHT]
    if not terms:
        return {path: seq for path, seq in ledger.files(heard_by=reach.audience).items() if note_paths.is_note(path)}

    seq_by_path: dict[str, int] = {}
    with ledger.database.reading() as connection:
        numbers = recall_index.find_by_terms(connection, reach, terms, recall_index.NOTE_NUMBERS, MAX_NOTES_SOUGHT)
        query = select(files.c.path, files.c.seq).join(passages, passages.c.seq == files.c.seq)
        for page in seq_pages(sorted(numbers)):
            seq_by_path.update(connection.execute(query.where(passages.c.n.in_(page))).all())
    return {path: seq for path, seq in seq_by_path.items() if not note_paths.is_snapshot(path)}


def read_versions(ledger: Ledger, seqs: Iterable[int]) -> Iterator[Entry]:
    """Yield the versions a page at a time, so that a common word does not bring every note into memory at once."""
    for page in seq_pages(sorted(seqs)):
        yield from ledger.get_many(page)
