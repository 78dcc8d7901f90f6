"""This module renames or moves a note for the owner, and mends the links to it in the same commit."""

import os
import posixpath

from samestream.agent.memory.memory_files import FileChange, MemoryFiles
from samestream.agent.settings import Settings
from samestream.core.api.memory import NoteMove
from samestream.core.memory import links, note_paths, private_parts, versions
from samestream.core.memory.lineage import Traces, traces_of
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.trust import audiences
from samestream.errors import FileChangedError, FileError, RequestError
from samestream.home.disk import explain_file_errors
from samestream.ledger.store import Ledger
from samestream.memory import files, provenance
from samestream.memory.links import relinked


class NoteMoves:
    """This carries out the owner's moves. The caller commits hand edits first."""

    def __init__(self, ledger: Ledger, settings: Settings, memory_files: MemoryFiles) -> None:
        self._ledger = ledger
        self._settings = settings
        self._memory_files = memory_files

    def move(self, name: str, to: str) -> NoteMove:
        """Move the named note. It keeps its versions, and each of its lines keeps its sources."""
        version = provenance.find_version(self._ledger, name)
        old_path = versions.path_of(version)
        if not note_paths.is_note(old_path):
            raise RequestError("request.move_not_note", path=old_path)
        new_path = self._destination(old_path, to.strip())
        _, moved, *mended = self._memory_files.commit_all(self.changes_for(old_path, new_path))
        mended_paths = list(map(versions.path_of, mended))
        return NoteMove(moved.seq, old_path, new_path, version.audience, moved.audience, relinked=mended_paths)

    def changes_for(self, old_path: str, new_path: str) -> list[FileChange]:
        """Return the batch that moves a note to a free path: its deletion, its arrival, and the mended files."""
        new_texts = self._texts_after_move(old_path, new_path)
        text = new_texts.pop(old_path)

        # The old file goes first, since on such a disk deleting it last would delete the new one.
        is_told_as_moved = audiences.hears(audiences.of_path(old_path), audiences.of_path(new_path))
        traces = self._traces(old_path, text)
        changes = [
            FileChange(old_path, None, "owner", silent=is_told_as_moved, moved_to=new_path),
            FileChange(new_path, text, "owner", traces=traces, moved_from=old_path),
        ]
        for path, new_text in new_texts.items():
            # The model has the persona files in view, and knows of the other links from the move itself.
            is_silent = path not in PERSONA_FILES
            traces = self._traces(path, new_text)
            changes.append(FileChange(path, new_text, "owner", silent=is_silent, traces=traces))

        batch = self._ledger.tip.seq + 1
        return [change._replace(batch=batch) for change in changes]

    def as_if_moved(self, path: str, new_path: str) -> tuple[str, Traces]:
        """Return a file's text and its traces, with the links that it would need at another path."""
        text = self._texts_after_move(path, new_path)[path]
        return text, self._traces(path, text)

    def free_path(self, path: str) -> str:
        """Return the path, with a number after its name if another file has it in any letter case."""
        path = files.as_on_disk(self._settings.home, path)
        taken = set(map(links.fold_name, self._neighbours_of(path)))
        return private_parts.free_path(path, lambda other: links.fold_name(other) in taken)

    def _texts_after_move(self, old_path: str, new_path: str) -> dict[str, str]:
        """Return the moved file's text under its old path, and that of each other file whose links must change."""
        text = self._memory_files.read(old_path)
        if text is None:
            raise FileChangedError("file.changed", path=old_path)

        def read_before_move(path: str) -> str | None:
            try:
                # On a disk that ignores letter case, the new path may be another name for the old file.
                return None if path == new_path else self._memory_files.read(path)
            except FileError:
                # A file that cannot be read keeps its links, and is no reason to leave a note where it is heard.
                return None

        return {old_path: text} | relinked(self._ledger, old_path, new_path, read_before_move, also=PERSONA_FILES)

    def _traces(self, path: str, new_text: str) -> Traces:
        """Return the traces for a file's text with its links mended."""
        redact = self._settings.redact
        old_text = self._memory_files.read(path) or ""
        traces = traces_of(self._ledger.version(path), self._ledger.get)
        return links.traces_after_relinking(redact(old_text), redact(new_text), traces)

    def _destination(self, old_path: str, to: str) -> str:
        """Return the path that the owner means, or refuse one that cannot take the note."""
        home = self._settings.home
        is_folder = to.endswith("/") or to == links.VAULT or os.path.isdir(home.silt / to.removeprefix("silt/"))
        is_own_name = links.fold_name(to) == links.fold_name(links.name_of(old_path))
        path = note_paths.destination_of(old_path, to, is_folder and not is_own_name)
        if not to or not files.can_hold_note(home, path) or self._settings.redact(path) != path:
            raise RequestError("request.no_place")
        if not links.can_be_linked(path, old_path):
            raise RequestError("request.move_unlinkable")

        path = files.as_on_disk(home, path)
        if path == old_path:
            raise RequestError("request.move_same", path=path)
        for neighbour in self._neighbours_of(path):
            # Two names that differ only in letter case would be one file on many disks.
            if neighbour != old_path and links.fold_name(neighbour) == links.fold_name(path):
                raise RequestError("request.move_taken", path=neighbour)
        return path

    def _neighbours_of(self, path: str) -> list[str]:
        """Return the paths of all that is in the folder of this one."""
        folder = posixpath.dirname(path)
        place = self._settings.home.path / folder
        with explain_file_errors(place):
            file_names = os.listdir(place) if place.is_dir() else []
        return [f"{folder}/{file_name}" for file_name in file_names]
