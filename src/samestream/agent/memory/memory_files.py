"""Giving a file a new version, other than by forgetting or erasing. The commit comes first and the file second."""

import asyncio
import os
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from samestream.agent.live_visit import LiveVisit
from samestream.agent.settings import Settings
from samestream.core.entries import Actor, Audience, Entry, EntryDraft
from samestream.core.memory import hand_traces, note_paths, persona_files, versions
from samestream.core.memory.lineage import Traces, traces_of
from samestream.core.memory.passing_notes import EXPIRING_NOTES, without_expired_lines
from samestream.errors import FileError, SamestreamError
from samestream.home.keys import find_keys
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger
from samestream.memory import files, recall
from samestream.memory.edit_corrections import corrections_after, has_many_new_corrections
from samestream.memory.notes_in_view import paths_that_matter, with_sparing_deltas
from samestream.memory.working_tree import WorkingTree

# A search waits for this many files to be indexed, and for this long at most.
MAX_QUICK_FILES = 5000
MAX_QUICK_SECONDS = 10
PAUSE_SECONDS = 0.002  # Between two slices, this lets all that is ready run until it has to wait.


class FileChange(NamedTuple):
    """This describes a new version of a file, before it is committed."""

    path: str
    text: str | None  # None deletes the file.
    actor: Actor
    sources: tuple[int, ...] = ()  # The change rests on these entries.
    cause: EntryDraft | None = None  # This is appended just before the version, in the same commit.
    audience: Audience | None = None
    undoes: int = 0  # This is the seq of the version that the change takes back.
    silent: bool = False  # The change puts no delta on a bench.
    batch: int = 0  # See `MemoryCommit.batch`.
    traces: Traces | None = None
    moved_from: str = ""  # The file goes on with the versions of this path, which an earlier change deletes.
    moved_to: str = ""  # See `MemoryCommit.moved_to`.
    restores: Entry | None = None  # The file goes on after this deletion, though another may have had its path since.


class MemoryFiles:
    """This keeps the memory files on the disk and their versions on the ledger in step."""

    def __init__(self, main: LiveVisit, ledger: Ledger, settings: Settings, tree: WorkingTree) -> None:
        self._main = main
        self._ledger = ledger
        self._settings = settings
        self._tree = tree
        self.has_fallen_behind = asyncio.Event()  # This is set when a look leaves work for `commit_slice`.

    def persona_versions(self) -> Mapping[str, Entry]:
        """Return the current version of each persona file."""
        return persona_files.newest_versions(self._main.bench)

    @property
    def backlog(self) -> int | None:
        """The number of files that are known to wait for indexing, or None if nothing is left to do."""
        return self._tree.backlog if self._tree.is_behind else None

    @property
    def may_miss_edits(self) -> bool:
        """Whether `commit_hand_edits` may have left some edits to `catch_up`."""
        return self._tree.may_miss_edits

    @property
    def unreadable_paths(self) -> set[str]:
        return self._tree.unreadable_paths

    def commit_hand_edits(self) -> list[Phrase]:
        """Commit what the owner has changed on the disk. Return what was wrong with the files.

        Of a large change this commits only what can matter to the next request, and leaves the rest to `commit_slice`.
        """
        self._tree.look(self._settings.secrets)
        self._commit_found(self._tree.find_hand_edits(self._main.bench, partial(paths_that_matter, self._ledger)))
        return self._tree.problems

    def commit_hand_edits_of(self, *paths: str) -> None:
        """Commit the edits of these notes ahead of all others, if `commit_hand_edits` may have left them out."""
        note_paths_given = [path for path in paths if note_paths.is_note(path) and "\0" not in path]
        if note_paths_given and self._tree.may_miss_edits:
            self._tree.look(self._settings.secrets)
            self._commit_found(self._tree.find_edits_of(note_paths_given))

    def commit_hand_edits_named(self, name: str) -> None:
        """Take in the waiting notes that the owner may mean by a name, ahead of all others."""
        self.commit_hand_edits_of(*self._tree.waiting_namesakes(name))

    def commit_slice(self) -> None:
        """Do some milliseconds of the work that a large change has left."""
        self._commit_found(self._tree.find_more(), is_left_over=True)
        if not self._tree.is_behind:
            self._tree.save_progress()

    def distrust_watches(self) -> None:
        """Have the next `catch_up` go through all folders, even those that are watched for changes."""
        self._tree.look(self._settings.secrets)
        self._tree.sweep_everything()

    async def catch_up(self, *, if_quick: bool = False) -> bool:
        """Commit every edit that has been saved by now, while other work goes on. Return whether none is left.

        With `if_quick`, this does not wait for the indexing of many notes.
        """
        self._tree.look(self._settings.secrets, thoroughly=True)
        self._commit_found(self._tree.find_hand_edits(self._main.bench, partial(paths_that_matter, self._ledger)))
        deadline = time.monotonic() + MAX_QUICK_SECONDS
        while self._tree.is_behind:
            if if_quick and (self._tree.backlog > MAX_QUICK_FILES or time.monotonic() > deadline):
                return False
            await asyncio.sleep(PAUSE_SECONDS)
            self.commit_slice()
        return True

    def remove_expired_lines(self) -> None:
        """Remove the moods and lapses whose time is up from their notes."""
        for path in EXPIRING_NOTES:
            if not os.path.isfile(f"{self._settings.home.path}/{path}"):
                continue
            text = versions.text_of(self._ledger.version(path)) or ""
            today = recall.today(self._settings.zone)
            if without_expired_lines(text, today) != text:
                kept = without_expired_lines(self.read(path) or "", today)
                self.commit(FileChange(path, kept.strip() or None, "resident"))

    def read(self, path: str) -> str | None:
        """Return the file as it is on the disk, with any secrets in it. A note that waits for indexing is taken in."""
        self.commit_hand_edits_of(path)
        return files.read(self._settings.home, path)

    def commit(self, change: FileChange, live_visit: LiveVisit | None = None) -> Entry:
        """Commit one change in that visit's name, or in none."""
        return self.commit_all([change], live_visit)[0]

    def commit_edit(self, path: str, text: str | None) -> Entry:
        """Commit a text that the owner has written in a page. Like a hand edit, it corrects the lines that it lacks."""
        change = FileChange(path, text, "owner")
        corrections = corrections_after(self._ledger, [self._draft_version(change)])
        return self.commit_all([change], after=corrections)[0]

    def commit_all(
        self,
        changes: Sequence[FileChange],
        live_visit: LiveVisit | None = None,
        before: Sequence[EntryDraft] = (),
        after: Sequence[EntryDraft] = (),
    ) -> list[Entry]:
        """Commit changes to several files at once, between the entries `before` and `after`. Return the versions.

        Each path may occur once. If a file cannot be written, a second commit undoes the whole of the first.
        A folder that a batch leaves empty is removed.
        """
        live_visit = live_visit or self._main
        drafts = list(before)
        for change in changes:
            if files.is_linked(self._settings.home, change.path):
                raise FileError("file.not_text", path=self._settings.home.path / change.path)
            if change.cause:
                drafts.append(change.cause)
            drafts.append(self._draft_version(change))
        old_versions = [self._ledger.version(change.path) for change in changes]
        old_texts = [files.read(self._settings.home, change.path) for change in changes]
        moves = [change for change in changes if change.moved_from]
        format_by_path = {move.path: files.format_of(self._settings.home, move.moved_from) for move in moves}

        entries = live_visit.commit(*with_sparing_deltas(self._ledger, self._with_traces(drafts)), *after)
        new_versions = [entry for entry in entries if entry.kind == "memory_commit"]
        overwritten: dict[str, str | None] = {}
        writes = list(zip(changes, old_texts, strict=True))
        # The ledger has no keys. So a file that gains one is also written first, before a crash can find it in none.
        early_writes = [(change, old_text) for change, old_text in writes if _gains_key(old_text, change.text)]
        try:
            for change, old_text in [*early_writes, *writes]:
                files.write(self._settings.home, change.path, change.text, format_by_path.get(change.path))
                overwritten[change.path] = old_text
        except SamestreamError:
            self._revert(live_visit, new_versions, old_versions, overwritten)
            raise
        if new_versions:
            self._tree.record_written(new_versions[-1])
        for change in changes:
            if change.text is None and change.batch:
                files.remove_empty_folders(self._settings.home, change.path)
        return new_versions

    def _commit_found(self, edits: Sequence[EntryDraft], is_left_over: bool = False) -> None:
        """Commit hand edits with the corrections that follow from them. Every hand edit passes through here."""
        if edits:
            # The notes that matter to a model were committed first, so the rest of a bulk change can go without.
            goes_without = is_left_over and has_many_new_corrections(self._ledger)
            corrections = [] if goes_without else corrections_after(self._ledger, edits)
            is_bulk = self._tree.has_queued_files
            drafts = with_sparing_deltas(self._ledger, self._with_traces(edits), may_name=not is_bulk)
            entries = self._main.commit(*drafts, *corrections)
            self._tree.record_committed(entries[: len(edits)])
        if self._tree.is_behind:
            self.has_fallen_behind.set()

    def _with_traces(self, drafts: Sequence[EntryDraft]) -> list[EntryDraft]:
        """Give traces to the owner's versions among the drafts, which must be the next entries to be appended."""
        recent = self._ledger.last(hand_traces.RECENT_VERSIONS_SEARCHED, ["memory_commit"])
        return hand_traces.with_traces(drafts, self._ledger.tip.seq + 1, recent, self._ledger.get)

    def _draft_version(self, change: FileChange) -> EntryDraft:
        return versions.draft_version(
            change.path,
            change.restores or self._ledger.version(change.moved_from or change.path),
            self._settings.redact(change.text) if change.text else change.text,
            change.actor,
            change.sources,
            change.audience,
            undoes=change.undoes,
            silent=change.silent,
            batch=change.batch,
            traces=change.traces,
            moved_to=change.moved_to,
        )

    def _revert(
        self,
        live_visit: LiveVisit,
        new_versions: Sequence[Entry],
        old_versions: Sequence[Entry | None],
        overwritten: Mapping[str, str | None],
    ) -> None:
        """Take back a commit of which only some files could be written. `overwritten` has their old texts."""
        reverts = []
        for new_version, old_version in zip(new_versions, old_versions, strict=True):
            revert = versions.draft_version(
                versions.path_of(new_version),
                new_version,
                versions.text_of(old_version),
                "resident",
                undoes=new_version.seq,
                traces=traces_of(old_version, self._ledger.get),
            )
            reverts.append(revert)
        last_revert = live_visit.commit(*reverts)[-1]
        for path, text in reversed(list(overwritten.items())):
            files.write(self._settings.home, path, text)
        self._tree.record_written(last_revert)


def _gains_key(old_text: str | None, text: str | None) -> bool:
    return any(key.value not in (old_text or "") for key in find_keys(text or ""))
