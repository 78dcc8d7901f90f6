"""This module answers what the Memory page asks: a folder, a search, the deleted notes, one file, and a conflict.

Files go by their exact paths here. Each list has a limit, so that no answer grows with the number of notes.
"""

from collections import Counter

from sqlalchemy import select

from samestream.core.api.memory import EditConflict, FileList, ListedFile, NoteEditRequest, OpenedFile
from samestream.core.entries import Entry, MemoryCommit
from samestream.core.memory import note_paths, versions
from samestream.core.memory.combined_edits import combine_edits
from samestream.core.memory.links import name_of
from samestream.core.memory.note_format import without_front_matter
from samestream.core.recall.terms import fold_text, split_terms
from samestream.core.timestamps import to_iso_time
from samestream.core.trust.audiences import HEARS_EVERYTHING
from samestream.ledger import file_queries
from samestream.ledger.retractions import is_made_private
from samestream.ledger.schema import files
from samestream.ledger.store import Ledger, seq_pages
from samestream.memory import provenance
from samestream.memory.links import linked_paths
from samestream.memory.note_lookup import ALL_NOTES, notes_with_words
from samestream.memory.version_chain import previous_version

MAX_EXCERPT_CHARS = 160
CHARS_BEFORE_MATCH = 30
MAX_MOVES_FOLLOWED = 100


def list_folder(ledger: Ledger, folder: str, limit: int) -> FileList:
    """List what is in a folder, with its subfolders first."""
    if not folder.endswith("/"):
        return FileList([], more=0)
    count_by_child = Counter(file_queries.files_in(ledger, folder).keys())
    for inner_folder, count in file_queries.file_counts(ledger, folder).items():
        if inner_folder != folder:
            count_by_child[inner_folder[: inner_folder.index("/", len(folder)) + 1]] += count
    children = sorted(count_by_child, key=lambda child: (not child.endswith("/"), child.casefold(), child))
    items = [ListedFile(child, count_by_child[child]) for child in children[:limit]]
    return FileList(items, more=len(children) - len(items))


def list_snapshots(ledger: Ledger, limit: int) -> FileList:
    """List the snapshots, newest first."""
    seqs = list(file_queries.files_under(ledger, "snapshots/").values())
    items = [_listed(version) for version in reversed(ledger.get_many(seqs[:limit]))]
    return FileList(items, more=len(seqs) - len(items))


def search_notes(ledger: Ledger, text: str, limit: int) -> FileList:
    """List the files with this text in their path, and then the notes with its words in them, newest first."""
    text = text.strip()
    wanted = fold_text(text)
    query = select(files.c.path, files.c.seq).where(files.c.present, ~files.c.path.startswith("snapshots/"))
    with ledger.database.reading() as connection:
        # The paths are compared here, since SQLite folds only English letters and neither database drops accents.
        seq_by_path = {path: seq for path, seq in connection.execute(query).all() if wanted in fold_text(path)}
    if split_terms(text):
        seq_by_path |= notes_with_words(ledger, ALL_NOTES, text)

    def rank(path: str) -> tuple[bool, bool, int]:
        name = fold_text(name_of(path))
        return name != wanted, wanted not in name, -seq_by_path[path]

    seqs = [seq_by_path[path] for path in sorted(seq_by_path, key=rank)[:limit]]
    version_by_seq = {version.seq: version for version in ledger.get_many(seqs)}
    items = [_listed(version_by_seq[seq], _excerpt(version_by_seq[seq], text)) for seq in seqs]
    return FileList(items, more=len(seq_by_path) - len(items))


def list_deleted(ledger: Ledger, limit: int) -> FileList:
    """List the deleted notes that can be restored, newest first. `more` is only an upper bound."""
    query = select(files.c.seq).where(~files.c.present, files.c.path.startswith("silt/")).order_by(files.c.seq.desc())
    with ledger.database.reading() as connection:
        seqs = connection.scalars(query).all()

    items: list[ListedFile] = []
    for page in seq_pages(seqs):
        for deletion in reversed(ledger.get_many(page)):
            last_text = _restorable_version(ledger, deletion)
            if last_text and len(items) == limit:
                return FileList(items, more=len(seqs) - seqs.index(deletion.seq))
            if last_text:
                items.append(_listed(deletion, _excerpt(last_text)))
    return FileList(items, more=0)


def open_file(ledger: Ledger, path: str) -> OpenedFile | None:
    """Return the newest version at this very path, or None if there has never been one."""
    version = ledger.version(path)
    if not version:
        return None
    text = versions.text_of(version)
    present_path = _follow_moves(ledger, path)
    return OpenedFile(
        note=provenance.describe_note(version) if text is not None else None,
        links={} if note_paths.is_snapshot(path) else linked_paths(ledger, path, text or "", HEARS_EVERYTHING),
        moved_to=None if present_path == path else present_path,
        deletion=version.seq if _restorable_version(ledger, version) else None,
    )


def compare_edit(ledger: Ledger, edit: NoteEditRequest) -> EditConflict:
    """Compare an edit with the file as it is now, wherever it has been moved to."""
    path = _follow_moves(ledger, edit.path)
    current = ledger.version(path)
    base_text = versions.text_of(ledger.get(edit.base)) or ""
    their_text = versions.text_of(current)
    my_text = edit.text or ""
    return EditConflict(
        path=path,
        seq=current.seq if current and their_text is not None else 0,
        theirs=versions.diff(base_text, their_text),
        mine=versions.diff(base_text, my_text),
        combined=my_text if their_text is None else combine_edits(base_text, their_text, my_text),
    )


def _follow_moves(ledger: Ledger, path: str) -> str:
    for _ in range(MAX_MOVES_FOLLOWED):
        moved_to = _moved_to(ledger.version(path))
        if not moved_to:
            break
        path = moved_to
    return path


def _moved_to(version: Entry | None) -> str:
    return version.body.moved_to if version and isinstance(version.body, MemoryCommit) else ""


def _restorable_version(ledger: Ledger, deletion: Entry) -> Entry | None:
    """Return the version that undoing a deletion brings back.

    A note that was moved, forgotten, made private or erased has none.
    """
    if versions.text_of(deletion) is not None or _moved_to(deletion):
        return None
    before = previous_version(ledger, deletion)
    if not before or not versions.text_of(before) or ledger.forgotten_among([before.seq]):
        return None
    return None if is_made_private(ledger, before) else before


def _listed(version: Entry, excerpt: str = "") -> ListedFile:
    return ListedFile(versions.path_of(version), seq=version.seq, at=to_iso_time(version.at), excerpt=excerpt)


def _excerpt(version: Entry, sought: str = "") -> str:
    """Return the part of a note that has most of what is sought, or else its first line that is no heading."""
    text = versions.text_of(version) or ""
    words = fold_text(sought).split()
    lines = [line.strip() for line in (*without_front_matter(text).splitlines(), *text.splitlines()) if line.strip()]

    def merit(line: str) -> tuple[int, bool]:
        folded_line = fold_text(line)
        return len([word for word in words if word in folded_line]), not line.startswith("#")

    line = max(lines, key=merit, default="")
    match_start = max((fold_text(line).find(word) for word in words[:1]), default=0)
    start = max(match_start - CHARS_BEFORE_MATCH, 0)
    return ("…" if start else "") + line[start : start + MAX_EXCERPT_CHARS]
