"""Giving a file a new version, other than by forgetting or erasing. The commit comes first and the file second."""

from collections.abc import Mapping
from typing import NamedTuple

from samestream.agent.live_visit import LiveVisit
from samestream.agent.settings import Settings
from samestream.core.entries import Actor, Audience, Candidate, Entry, EntryDraft
from samestream.core.memory import persona_files, versions
from samestream.core.memory.note_format import is_dated
from samestream.core.memory.passing_notes import PASSING_NOTE, without_expired_lines
from samestream.core.trust import audiences
from samestream.errors import FileChangedError, FileError, FileFullError, SamestreamError
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger
from samestream.memory import files, recall
from samestream.memory.working_tree import WorkingTree

EXPIRING_NOTES = {
    audiences.narrowed_path(PASSING_NOTE, audience) for audience in ("owner", *audiences.NARROW_AUDIENCES)
}
# This many of the newest commits are searched for a change to undo, and for lines that the owner has struck.
RECENT_COMMITS_SEARCHED = 500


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


class MemoryFiles:
    """This keeps the memory files on the disk and their versions on the ledger in step."""

    def __init__(self, main: LiveVisit, ledger: Ledger, settings: Settings, tree: WorkingTree) -> None:
        self._main = main
        self._ledger = ledger
        self._settings = settings
        self._tree = tree

    def persona_versions(self) -> Mapping[str, Entry]:
        """Return the current version of each persona file."""
        return persona_files.newest_versions(self._main.bench)

    def commit_hand_edits(self) -> list[Phrase]:
        """Commit what the owner has changed on the disk. Return what was wrong with the files."""
        edits, problems = self._tree.find_hand_edits(self._main.bench, self._settings.secrets)
        if edits:
            self._tree.record_written(self._main.commit(*edits)[-1])
        return problems

    def remove_expired_lines(self) -> None:
        """Remove the moods and lapses whose time is up from their notes."""
        for path in EXPIRING_NOTES & self._tree.present_paths:
            text = versions.text_of(self._ledger.version(path)) or ""
            today = recall.today(self._settings.zone)
            if without_expired_lines(text, today) != text:
                kept = without_expired_lines(self.read(path) or "", today)
                self.commit(FileChange(path, kept.strip() or None, "resident"))

    def read(self, path: str) -> str | None:
        """Return the file as it is on the disk, with any secrets in it."""
        return files.read(self._settings.home, path)

    def text_with(self, candidate: Candidate) -> str:
        """Return the file's text with the candidate applied.

        This patches the file itself and not its version, which lacks the file's secrets and its own spacing.
        """
        path = candidate.path
        whole = self.read(path)
        text = versions.apply_change(whole, candidate.old, candidate.text)
        if text is None and is_dated(candidate.text):  # A correction stands, though what it corrects has gone.
            text = versions.apply_change(whole, "", f"- {candidate.text.lstrip('-*+ ')}")
        if text is None:
            raise FileChangedError("file.changed", path=path)
        if len(text.encode()) >= files.max_bytes(path):
            raise FileFullError("file.full", path=path, limit=files.max_bytes(path))
        return text

    def commit(self, change: FileChange, live_visit: LiveVisit | None = None) -> Entry:
        """Commit in that visit's name, or in none. If the file cannot be written, a second commit undoes the first."""
        live_visit = live_visit or self._main
        path = change.path
        base = self._ledger.version(path)
        if files.is_linked(self._settings.home, path):
            raise FileError("file.not_text", path=self._settings.home.path / path)
        text = self._settings.redact(change.text) if change.text else change.text
        draft = versions.draft_version(
            path, base, text, change.actor, change.sources, change.audience, undoes=change.undoes, silent=change.silent
        )
        drafts = [change.cause, draft] if change.cause else [draft]
        version = live_visit.commit(*drafts)[-1]
        try:
            self._tree.write(version, change.text)
        except SamestreamError:
            if not versions.differs_from_version(base, self.read(path)):
                reverted = versions.draft_version(path, version, versions.text_of(base), "resident", undoes=version.seq)
                live_visit.commit(reverted)
            raise
        return version
