"""This module makes the commits for files that the owner has changed by hand, and recognises a note that was moved."""

from samestream.core.entries import Entry, EntryDraft
from samestream.core.memory import versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.trust import audiences


def make_commits(new_texts: dict[str, str | None], bases: dict[str, Entry | None]) -> list[EntryDraft]:
    """Return the commits for the changed files, deletions first.

    `new_texts` has None for a file that is gone, and `bases` has each file's current version. A note that appears as
    another goes, with the same text or the same file name, was moved. It keeps the other's past.
    """
    deleted = {path: bases[path] for path, text in new_texts.items() if text is None and path not in PERSONA_FILES}
    deleted_by_text = {versions.tidy_text(versions.text_of(base) or ""): path for path, base in deleted.items()}
    deleted_by_name = {_file_name(path): path for path in deleted}

    writes = []
    told_as_moved = set()
    new_path_of: dict[str, str] = {}
    for path, text in new_texts.items():
        if path in deleted:
            continue
        base = bases[path]
        audience = None

        is_new_note = path not in PERSONA_FILES and versions.text_of(base) is None
        if deleted and is_new_note and text is not None:
            old_path = deleted_by_text.pop(versions.tidy_text(text), "")
            if not old_path:
                old_path = deleted_by_name.pop(_file_name(path), "")
                # The same name with other text must not inherit the owner's permission to share the note with rooms.
                audience = audiences.of_path(path)
            if old_path:
                base = deleted[old_path]
                new_path_of[old_path] = path
                # The model is told of a move, and need not be told of a deletion too. But it does not hear of a move
                # into a narrower folder.
                if audiences.of_path(path) == "owner":
                    told_as_moved.add(old_path)
        writes.append(versions.draft_version(path, base, text, "owner", audience=audience))

    deletions = [
        versions.draft_version(
            path, base, None, "owner", silent=path in told_as_moved, moved_to=new_path_of.get(path, "")
        )
        for path, base in deleted.items()
    ]
    return deletions + writes


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]
