"""This module asks about the files on the ledger through indexes, so that no answer needs a look at every note.

A folder is given with a slash at its end, as in "silt/people/". The home itself is "".
"""

from collections.abc import Collection, Iterator

from sqlalchemy import ColumnElement, Select, and_, func, select, true, tuple_

from samestream.core.entries import OFF_BENCH, Audience
from samestream.core.memory import note_paths
from samestream.core.trust.audiences import HEARS_EVERYTHING
from samestream.ledger.recall_index import audience_condition
from samestream.ledger.schema import UNBOUNDED, entries, files
from samestream.ledger.store import PAGE_ENTRIES, Ledger

SILT = "silt/"

_PATHS_AND_SEQS = select(files.c.path, files.c.seq)


def files_under(
    ledger: Ledger, folder: str, heard_by: Audience = HEARS_EVERYTHING, limit: int = UNBOUNDED
) -> dict[str, int]:
    """Return the files in a folder and its subfolders, each with the seq of its version, newest first."""
    # Adding 0 keeps the database from going through all the files in the order of their seqs.
    query = _present(heard_by).where(_is_under(folder)).order_by((files.c.seq + 0).desc())
    return _fetch(ledger, query.limit(limit))


def files_in(ledger: Ledger, folder: str, heard_by: Audience = HEARS_EVERYTHING) -> dict[str, int]:
    """Return the files directly in a folder, each with the seq of its version, in the order of their paths."""
    return _fetch(ledger, _present(heard_by).where(files.c.folder == folder).order_by(files.c.path))


def pages_under(ledger: Ledger, folder: str) -> Iterator[dict[str, int]]:
    """Yield the files below a folder a page at a time. The ledger may be written between two pages."""
    query = _PATHS_AND_SEQS.where(files.c.present, files.c.folder < _end_of(folder))
    query = query.order_by(files.c.folder, files.c.path).limit(PAGE_ENTRIES)
    page = _fetch(ledger, query.where(files.c.folder >= folder))
    while page:
        last_path = next(reversed(page))
        is_later = tuple_(files.c.folder, files.c.path) > (note_paths.folder_of(last_path), last_path)
        yield page
        page = _fetch(ledger, query.where(is_later)) if len(page) == PAGE_ENTRIES else {}


def current_seqs(ledger: Ledger, paths: Collection[str], *, deleted: bool = False) -> dict[str, int]:
    """Return the seq of the current version of each of these files that is present. `deleted` includes those files."""
    query = _PATHS_AND_SEQS if deleted else _PATHS_AND_SEQS.where(files.c.present)
    listed = list(paths)
    seq_by_path: dict[str, int] = {}
    for start in range(0, len(listed), PAGE_ENTRIES):
        seq_by_path |= _fetch(ledger, query.where(files.c.path.in_(listed[start : start + PAGE_ENTRIES])))
    return seq_by_path


def paths_named(ledger: Ledger, name: str) -> list[str]:
    """Return the paths that a name may mean, by the rules of `find_matching_paths`."""
    return note_paths.find_matching_paths(name, namesakes(ledger, name))


def namesakes(ledger: Ledger, name: str, *, deleted: bool = False) -> dict[str, int]:
    """Return the files in any folder that a name could mean, newest first. `deleted` includes those files."""
    query = _PATHS_AND_SEQS.where(files.c.name == note_paths.file_name_key(name)).order_by(files.c.seq.desc())
    return _fetch(ledger, query if deleted else query.where(files.c.present))


def changed_since(ledger: Ledger, seq: int, limit: int = UNBOUNDED) -> dict[str, int]:
    """Return the files whose current version comes after an entry, deleted ones too, oldest first."""
    return _fetch(ledger, _PATHS_AND_SEQS.where(files.c.seq > seq).order_by(files.c.seq).limit(limit))


def untold_since(ledger: Ledger, seq: int, limit: int) -> dict[str, int]:
    """Return the files whose current version comes after an entry and is on no bench, oldest first."""
    bench_of_version = select(entries.c.bench).where(entries.c.seq == files.c.seq).scalar_subquery()
    query = _PATHS_AND_SEQS.where(files.c.seq > seq, bench_of_version == OFF_BENCH.bench)
    return _fetch(ledger, query.order_by(files.c.seq).limit(limit))


def gone_since(ledger: Ledger, seq: int, heard_by: Audience) -> dict[str, int]:
    """Return the files that have been deleted after an entry, or that the listener has ceased to hear."""
    is_there = and_(files.c.present, audience_condition(heard_by, files.c.audience))
    return _fetch(ledger, _PATHS_AND_SEQS.where(files.c.seq > seq, ~is_there))


def newest_notes(ledger: Ledger, heard_by: Audience = HEARS_EVERYTHING, limit: int = UNBOUNDED) -> dict[str, int]:
    """Return the notes that have changed last, newest first."""
    # The test is on the path, so that the database goes through the newest files and stops at the limit.
    is_note = func.substr(files.c.path, 1, len(SILT)) == SILT
    return _fetch(ledger, _present(heard_by).where(is_note).order_by(files.c.seq.desc()).limit(limit))


def agents_notes(ledger: Ledger, heard_by: Audience, limit: int) -> dict[str, int]:
    """Return the notes that the agent keeps, newest first. The owner may have edited or moved them since."""
    is_note = func.substr(files.c.path, 1, len(SILT)) == SILT
    query = _present(heard_by).where(files.c.since_agent >= 0, is_note).order_by((files.c.seq + 0).desc())
    return _fetch(ledger, query.limit(limit))


def agent_note_counts(ledger: Ledger, heard_by: Audience = HEARS_EVERYTHING) -> dict[str, int]:
    """Return, for each folder, how many notes directly in it have a current version that is the agent's."""
    query = _counts(heard_by).where(files.c.since_agent == 0).group_by(files.c.folder + "")
    return {folder: count for folder, count in _fetch(ledger, query).items() if folder.startswith(SILT)}


def file_counts(ledger: Ledger, folder: str, heard_by: Audience = HEARS_EVERYTHING) -> dict[str, int]:
    """Return how many files are directly in this folder and in each one below it. Empty ones are left out."""
    return _fetch(ledger, _counts(heard_by).where(_is_under(folder)).group_by(files.c.folder))


def _present(heard_by: Audience) -> Select[str, int]:
    return _PATHS_AND_SEQS.where(files.c.present, audience_condition(heard_by, files.c.audience))


def _counts(heard_by: Audience) -> Select[str, int]:
    return _present(heard_by).with_only_columns(func.min(files.c.folder), func.count())


def _is_under(folder: str) -> ColumnElement[bool]:
    return and_(files.c.folder >= folder, files.c.folder < _end_of(folder)) if folder else true()


def _end_of(folder: str) -> str:
    """Return the first text that sorts after every path in the folder. "0" is the character after the slash."""
    return folder.removesuffix("/") + "0"


def _fetch(ledger: Ledger, query: Select[str, int]) -> dict[str, int]:
    with ledger.database.reading() as connection:
        return dict(connection.execute(query).all())
