"""This module makes the commits for files that the owner has changed by hand, and recognises a note that was moved."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping

from samestream.core.entries import Entry, EntryDraft
from samestream.core.memory import versions
from samestream.core.trust import audiences


class VanishedNotes:
    """This holds the notes that have gone from the disk, and whose deletion is not yet committed.

    A note that appears as another goes, with the same text or the same file name, was moved. It keeps the other's past.
    """

    def __init__(self) -> None:
        self.paths: dict[str, None] = {}
        self._paths_by_likeness: dict[Hashable, list[str]] = defaultdict(list)

    def add(self, path: str, text: str) -> None:
        self.paths[path] = None
        for likeness in _likenesses(path, text):
            self._paths_by_likeness[likeness].append(path)

    def discard(self, path: str) -> None:
        self.paths.pop(path, None)
        if not self.paths:
            self._paths_by_likeness.clear()

    def take_origin(self, new_path: str, text: str, is_gone: Callable[[str], bool]) -> str:
        """Return the path from which a new note was moved, and let go of it. It is empty if there is none."""
        if not self.paths:
            return ""
        for likeness in _likenesses(new_path, text):
            candidates = self._paths_by_likeness.get(likeness, [])
            while candidates:
                old_path = candidates.pop()
                if old_path in self.paths and is_gone(old_path):
                    self.discard(old_path)
                    return old_path
        return ""


def make_commits(
    new_texts: Mapping[str, str | None], bases: Mapping[str, Entry | None], origins: Mapping[str, str]
) -> list[EntryDraft]:
    """Return the commits for the changed files, deletions first.

    `new_texts` has None for a file that is gone, and `bases` has each file's current version. `origins` has the old
    path of each note that was moved, by its new one.
    """
    new_path_of = {old_path: path for path, old_path in origins.items()}
    deletions = []
    writes = []
    for path, text in new_texts.items():
        if text is None:
            moved_to = new_path_of.get(path, "")
            # The model is told of a move, and need not be told of a deletion too. But it does not hear of a move into
            # a narrower folder.
            is_told_as_move = bool(moved_to) and audiences.of_path(moved_to) == "owner"
            deletion = versions.draft_version(
                path, bases[path], None, "owner", silent=is_told_as_move, moved_to=moved_to
            )
            deletions.append(deletion)
            continue

        base = bases[origins.get(path, path)]
        # The same name with other text must not inherit the owner's permission to share the note with rooms.
        is_namesake = path in origins and versions.differs_from_version(base, text)
        audience = audiences.of_path(path) if is_namesake else None
        writes.append(versions.draft_version(path, base, text, "owner", audience=audience))
    return deletions + writes


def _likenesses(path: str, text: str) -> list[Hashable]:
    """Return what a note may have in common with itself after a move, the surest sign first."""
    text_hash = hash(versions.tidy_text(text))
    file_name = path.rpartition("/")[2]
    return [(text_hash, file_name), text_hash, file_name]
