"""Taking back a batch of changes to memory, all at once or not at all."""

from collections.abc import Sequence

from samestream.agent.memory.memory_files import FileChange, MemoryFiles
from samestream.core.entries import Entry
from samestream.core.memory.batches import NoteChange
from samestream.core.memory.lineage import traces_of
from samestream.core.memory.links import traces_after_relinking
from samestream.core.memory.note_format import line_keys
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.memory.undo import UndoError, UndoneFile, UndoPlan
from samestream.core.memory.versions import path_of, text_of
from samestream.core.trust import audiences
from samestream.errors import ConflictError, FileError, FileFullError, NotFoundError, RequestError, error_for
from samestream.ledger.retractions import is_made_private
from samestream.ledger.store import Ledger
from samestream.memory import files, links
from samestream.memory.change_batches import Batch


class NoteUndo:
    """This undoes changes in the owner's name. The caller commits hand edits first."""

    def __init__(self, ledger: Ledger, memory_files: MemoryFiles) -> None:
        self._ledger = ledger
        self._memory_files = memory_files

    def plan(self, batch: Batch) -> UndoPlan:
        """Work out what the undo would do, or raise the reason why it cannot be done. Nothing is changed."""
        changes = batch.standing_changes
        if not changes:
            raise ConflictError("request.undone")
        for change in changes:
            if not change.after.cites and change.after.actor != "agent":
                raise NotFoundError("request.no_change")  # The file came as it is, and was not changed.
            self._require_unforgotten(change)

        try:
            plan = UndoPlan(changes, batch.log, self._memory_files.read, self._ledger.get)
        except UndoError as error:
            raise error_for(f"request.{error.why}", path=error.path) from error
        if not plan.files:
            raise ConflictError("request.undone")
        self._require_kept_private(changes, plan.files)
        for file in plan.files:
            if len((file.text or "").encode()) >= files.max_bytes(file.path):
                raise FileFullError("file.full", path=file.path, limit=files.max_bytes(file.path))
        return plan

    def undo(self, batch: Batch) -> list[Entry]:
        """Take back what still stands of a batch. Return the new versions, which are a batch themselves."""
        plan = self.plan(batch)
        changes = [*_file_changes(plan.files), *self._mended_links(plan.files, batch.began)]
        number = self._ledger.tip.seq + 1
        numbered_changes = [change._replace(batch=number) for change in changes]
        return self._memory_files.commit_all(numbered_changes, after=plan.corrections())

    def _require_unforgotten(self, change: NoteChange) -> None:
        """Refuse to bring back what the agent took out of a note, if a forget has since reached that note."""
        has_removed = any(text_line.startswith("- ") for text_line in change.diff.splitlines())
        is_agents_removal = has_removed and change.after.actor == "agent"
        if change.before and is_agents_removal and self._ledger.forgotten_among([change.before.seq]):
            raise RequestError("request.forgotten")

    def _require_kept_private(self, changes: Sequence[NoteChange], undone_files: Sequence[UndoneFile]) -> None:
        """Refuse to bring lines back outside silt/private/ from a version that has since been made private."""
        widened_keys = {key for file in undone_files for key in _keys_widened_in(file)}
        for before in (change.before for change in changes if change.before):
            if widened_keys.intersection(line_keys(text_of(before))) and is_made_private(self._ledger, before):
                raise RequestError("request.made_private")

    def _mended_links(self, undone_files: Sequence[UndoneFile], began: int) -> list[FileChange]:
        """Return changes to the other notes whose links would break as a note moves back.

        A note that has not changed since the batch `began` is left alone. Its links never meant the new name.
        """
        undone_paths = {path for file in undone_files for path in (file.path, path_of(file.current))}
        filled_paths = {file.path for file in undone_files if file.text is not None}
        texts: dict[str, str] = {}

        def read(path: str) -> str | None:
            return texts.get(path) or self._read_if_possible(path)

        for file in undone_files:
            is_moved = file.moved_from and text_of(file.current) is not None
            # If another note comes back to the path that this one leaves, the links to that path are its own.
            if is_moved and file.moved_from not in filled_paths and read(file.path) is None:
                relinked = links.relinked(self._ledger, file.moved_from, file.path, read, also=[*PERSONA_FILES, *texts])
                texts |= {path: text for path, text in relinked.items() if path not in undone_paths}

        changes = []
        for path, text in texts.items():
            version = self._ledger.version(path)
            if version and version.seq < began:
                continue
            old_traces = traces_of(version, self._ledger.get)
            traces = traces_after_relinking(self._memory_files.read(path) or "", text, old_traces)
            is_silent = path not in PERSONA_FILES
            changes.append(
                FileChange(path, text, "owner", undoes=undone_files[0].undoes, silent=is_silent, traces=traces)
            )
        return changes

    def _read_if_possible(self, path: str) -> str | None:
        try:
            return self._memory_files.read(path)
        except FileError:
            # A note that cannot be read keeps its links, and is no reason to refuse the undo.
            return None


def _keys_widened_in(file: UndoneFile) -> set[str]:
    """Return the keys of the lines that an undo puts outside silt/private/, and that the file does not have there."""
    if audiences.is_private(audiences.of_path(file.path)):
        return set()
    wide_text = None if audiences.is_private(file.current.audience) else text_of(file.current)
    return set(line_keys(file.text)) - set(line_keys(wide_text))


def _file_changes(undone_files: Sequence[UndoneFile]) -> list[FileChange]:
    """Return one change for each path, deletions first. A path that one file leaves and another takes has only one."""
    deletions = {}
    writes = {}
    for file in undone_files:
        old_path = path_of(file.current)
        if file.text is None:
            deletions[old_path] = FileChange(old_path, None, "owner", undoes=file.undoes)
            continue
        is_moved = bool(file.moved_from) and text_of(file.current) is not None
        if is_moved:
            # A model that hears of the move must not also be told that what the note said no longer holds.
            is_told_as_moved = audiences.hears(audiences.of_path(old_path), audiences.of_path(file.path))
            deletions[old_path] = FileChange(
                old_path, None, "owner", undoes=file.undoes, silent=is_told_as_moved, moved_to=file.path
            )
        writes[file.path] = FileChange(
            file.path,
            file.text,
            "owner",
            audience=file.audience,
            undoes=file.undoes,
            traces=file.traces,
            moved_from=old_path if is_moved else "",
            restores=file.current if text_of(file.current) is None else None,
        )
    return [*(change for path, change in deletions.items() if path not in writes), *writes.values()]
