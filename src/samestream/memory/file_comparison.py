"""This module reads files and compares them with their versions, for one commit of hand edits."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from samestream.core.entries import Entry, EntryDraft
from samestream.core.memory import versions
from samestream.core.text import make_encodable
from samestream.errors import FileError, SamestreamError
from samestream.home import disk
from samestream.home.disk import Stamp
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.ledger import file_queries
from samestream.ledger.store import Ledger
from samestream.memory import files, hand_edit_commits, postponed_lines
from samestream.memory.clean_files import CleanFiles
from samestream.memory.hand_edit_commits import VanishedNotes


class SuspectPaths(NamedTuple):
    """These notes may differ from their versions, to judge by their stamps."""

    edited: list[str]
    new: list[str]
    gone: list[str]


class FileComparison:
    """This collects the files that differ. The others go to `clean_files`, or to `unreadable` with the reason."""

    def __init__(
        self,
        home: Home,
        ledger: Ledger,
        secrets: Secrets,
        clean_files: CleanFiles,
        unreadable: dict[str, SamestreamError],
    ) -> None:
        self._home = home
        self._ledger = ledger
        self._secrets = secrets
        self._clean_files = clean_files
        self._unreadable = unreadable
        self._bases: dict[str, Entry | None] = {}
        self._origins: dict[str, str] = {}
        self.new_texts: dict[str, str | None] = {}
        self.reliable_stamps: dict[str, Stamp] = {}  # The notes in `new_texts` had these before they were read.
        self.chars_read = 0

    def commits(self) -> list[EntryDraft]:
        return hand_edit_commits.make_commits(self.new_texts, self._bases, self._origins)

    def sort_by_stamps(self, paths: Collection[str]) -> SuspectPaths:
        """Return those of the notes that have to be read, or are gone."""
        suspects = SuspectPaths([], [], [])
        version_seqs = file_queries.current_seqs(self._ledger, _storable(paths))
        for path in paths:
            try:
                stamp = files.note_stamp(self._home, path)
            except SamestreamError:
                suspects.edited.append(path)  # Comparing it reports what is wrong.
                continue
            if stamp and path not in version_seqs:
                suspects.new.append(path)
            elif stamp and self._clean_files.fingerprint(path, stamp, version_seqs[path]) not in self._clean_files:
                suspects.edited.append(path)
            elif not stamp and path in version_seqs:
                suspects.gone.append(path)
        return suspects

    def compare_persona_file(self, path: str, base: Entry | None) -> None:
        self._unreadable.pop(path, None)
        try:
            text = self._read(path)
        except SamestreamError as error:
            self._unreadable[path] = error
            return
        if versions.differs_from_version(base, text):
            self._add(path, base, text)

    def compare_note(self, path: str, base: Entry | None, vanished: VanishedNotes) -> bool:
        """Compare a note or a snapshot, and return whether it is on the disk. A new one may have been moved here."""
        try:
            stamp = files.note_stamp(self._home, path)
            # This is asked before the file is read, so that a change after the reading is sure to show in the stamp.
            is_stamp_reliable = stamp is not None and disk.is_reliable_stamp(stamp)
            text = self._read(path) if stamp else None
        except SamestreamError as error:
            self._unreadable[path] = error
            return True
        self._unreadable.pop(path, None)
        if stamp is None or text is None:
            return False

        if base and not versions.differs_from_version(base, text):
            if is_stamp_reliable:
                self._clean_files.add(path, stamp, base.seq)
            return True

        self._add(path, base, text)
        if is_stamp_reliable:
            self.reliable_stamps[path] = stamp
        if versions.text_of(base) is None:
            old_path = vanished.take_origin(path, text, partial(files.is_gone, self._home))
            if old_path and self.add_deletion(old_path):
                self._origins[path] = old_path
        return True

    def add_deletion(self, path: str) -> bool:
        """Add the deletion of a note that is gone, unless that is committed already. Return whether it is added."""
        base = self._ledger.version(path)
        if versions.text_of(base) is None:
            return False
        self._add(path, base, None)
        return True

    def _add(self, path: str, base: Entry | None, text: str | None) -> None:
        self.new_texts[path] = text
        self._bases[path] = base

    def _read(self, path: str) -> str | None:
        """Return a file's text without its secrets. Refuse a name that is not valid UTF-8, or has a secret in it."""
        shown_path = make_encodable(self._secrets.redact(path))
        if shown_path != path:
            raise FileError("file.name", path=shown_path)
        postponed_lines.carry_out(self._home, self._ledger, self._secrets, path)
        text = files.read(self._home, path)
        if not text:
            return text
        self.chars_read += len(text)
        return self._secrets.redact(text)


def current_versions(ledger: Ledger, paths: Collection[str]) -> dict[str, Entry]:
    """Return the current version of each of these files that has one."""
    seqs = file_queries.current_seqs(ledger, _storable(paths), deleted=True).values()
    return {versions.path_of(version): version for version in ledger.get_many(seqs)}


def _storable(paths: Collection[str]) -> list[str]:
    """Return the paths that the ledger can be asked for. It holds no name that is not valid UTF-8."""
    return [path for path in paths if make_encodable(path) == path]
