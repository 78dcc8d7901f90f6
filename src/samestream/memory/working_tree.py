"""This module keeps the files and the ledger in step.

As with Git, the files are a working tree, and the ledger holds their versions. A file that differs from its version
has been edited by hand.
"""

from collections.abc import KeysView
from contextlib import suppress
from typing import NamedTuple

from samestream.core.entries import Entry, EntryDraft, Erase, Forget, MemoryCommit
from samestream.core.fold import Bench
from samestream.core.memory import persona_files, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.text import make_encodable
from samestream.errors import FileError, SamestreamError
from samestream.home import disk
from samestream.home.disk import Stamp, explain_file_errors, read_text
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger
from samestream.memory import files, hand_edit_commits, mirror
from samestream.memory.version_chain import previous_version

MAX_PROBLEMS_TOLD = 3
_NO_COMMIT = -1  # No commit has this seq, so a comparison that names it is out of date.


class _PersonaComparison(NamedTuple):
    """While all of this stays the same, comparing the persona files with their versions has the same result."""

    stamps: dict[str, Stamp]
    last_change_seq: int  # This is the newest commit, forget or erase.
    secrets: list[str]


class _NotesComparison(NamedTuple):
    """The notes were compared with the versions up to this commit, with these secrets taken out of their text."""

    last_commit_seq: int
    secrets: list[str]


class WorkingTree:
    """This finds hand edits, and writes committed versions to their files.

    Hand edits are looked for before every request. So it remembers the stamps of the files that equalled their
    versions, and as a rule it reads no file at all.
    """

    def __init__(self, home: Home, ledger: Ledger) -> None:
        self._home = home
        self._ledger = ledger
        self._clean_stamps: dict[str, Stamp] = {}  # Each note equalled its version when it had this stamp.
        self._clean_persona: _PersonaComparison | None = None  # All persona files then equalled their versions.
        self._notes_comparison: _NotesComparison | None = None
        self.unreadable_paths: set[str] = set()  # These files could not be read at the last look.
        self.present_paths: KeysView[str] = {}.keys()  # These notes and snapshots were on the disk at the last look.

    def find_hand_edits(self, bench: Bench, secrets: Secrets) -> tuple[list[EntryDraft], list[Phrase]]:
        """Return commits for the files that differ from their versions, and notices of those that cannot be read.

        A file that cannot be read keeps its version.
        """
        persona = _PersonaComparison(
            stamps=files.persona_stamps(self._home),
            last_change_seq=self._ledger.latest_seq([MemoryCommit, Forget, Erase]),
            secrets=secrets.known_values,
        )
        bases: dict[str, Entry | None] = {}
        if persona != self._clean_persona:
            bases = dict.fromkeys(PERSONA_FILES) | persona_files.newest_versions(bench)
        # This is asked before the files are read, so that a change after the reading is sure to show in a stamp.
        are_persona_stamps_reliable = bool(persona.stamps) and all(map(disk.is_reliable_stamp, persona.stamps.values()))

        problems: list[SamestreamError] = []
        try:
            stamps = files.note_stamps(self._home)
            bases.update(self._notes_to_compare(stamps, secrets))
        except SamestreamError as error:
            stamps = {}
            problems.append(error)
        self.present_paths = stamps.keys()

        new_texts, read_problems = self._compare(bases, stamps, secrets)
        problems.extend(read_problems)

        is_clean = not new_texts and not problems
        self._clean_persona = persona if is_clean and are_persona_stamps_reliable else None
        if self._notes_comparison and (not is_clean or stamps != self._clean_stamps):
            # The next look must be a full one.
            self._notes_comparison = self._notes_comparison._replace(last_commit_seq=_NO_COMMIT)

        commits = hand_edit_commits.make_commits(new_texts, bases)
        notices = [Phrase("notice.kept_last", why=problem) for problem in problems[:MAX_PROBLEMS_TOLD]]
        return commits, notices

    def write(self, version: Entry, text: str | None) -> None:
        """Write the file of a version that has just been committed. A text of None deletes it."""
        files.write(self._home, versions.path_of(version), text)
        self.record_written(version)

    def record_written(self, version: Entry) -> None:
        """Record that the files have been brought up to this commit."""
        if self._ledger.database.is_shared:
            mirror.record_stamps(self._home, self._ledger)
        with explain_file_errors(self._home.last_written_commit):
            disk.write(self._home.last_written_commit, str(version.seq))

    def finish_last_write(self, secrets: Secrets) -> None:
        """Write the last commit's file, if a crash came between the commit and its write.

        The old file would otherwise pass for a hand edit, and undo the commit. Each commit is written before the next
        is made, so only the newest can be unfinished.
        """
        last_commit = self._ledger.latest(MemoryCommit)
        if not last_commit or read_text(self._home.last_written_commit) == str(last_commit.seq):
            return
        path = versions.path_of(last_commit)
        base = previous_version(self._ledger, last_commit)

        # A file that cannot be read or written is the owner's to mend, and then wins as a hand edit.
        with suppress(SamestreamError):
            text = _without_secrets(files.read(self._home, path), secrets)
            # A commit that cites nothing was itself read from the file.
            if last_commit.cites and not versions.differs_from_version(base, text):
                files.write(self._home, path, versions.text_of(last_commit))
            self.record_written(last_commit)

    def _notes_to_compare(self, stamps: dict[str, Stamp], secrets: Secrets) -> dict[str, Entry | None]:
        """Return the notes and snapshots that may have changed, each with its version. Mostly there are none."""
        if self._notes_comparison and self._notes_comparison.secrets != secrets.known_values:
            self._clean_stamps.clear()  # With other secrets taken out, any note may read differently.

        comparison = _NotesComparison(self._ledger.latest_seq([MemoryCommit]), secrets.known_values)
        if stamps == self._clean_stamps and comparison == self._notes_comparison:
            return {}
        self._notes_comparison = comparison
        self._clean_stamps = {path: stamp for path, stamp in self._clean_stamps.items() if stamps.get(path) == stamp}

        version_seqs = self._ledger.files(deleted=True)
        expected_paths = self._ledger.files().keys() - PERSONA_FILES.keys()
        paths = sorted((stamps.keys() | expected_paths) - self._clean_stamps.keys())
        wanted_seqs = [version_seqs[path] for path in paths if path in version_seqs]
        version_by_seq = {version.seq: version for version in self._ledger.get_many(wanted_seqs)}
        return {path: version_by_seq.get(version_seqs.get(path, 0)) for path in paths}

    def _compare(
        self, bases: dict[str, Entry | None], stamps: dict[str, Stamp], secrets: Secrets
    ) -> tuple[dict[str, str | None], list[SamestreamError]]:
        """Read those files. Return the texts that differ from their versions, and why any could not be read."""
        new_texts: dict[str, str | None] = {}
        problems = []
        self.unreadable_paths = set()
        for path, base in bases.items():
            try:
                _check_file_name(path, secrets)
                # A note without a stamp counts as deleted, even if something such as a link stands in its place.
                text = files.read(self._home, path) if path in stamps or path in PERSONA_FILES else None
            except SamestreamError as error:
                problems.append(error)
                self.unreadable_paths.add(make_encodable(secrets.redact(path)))
                continue

            text = _without_secrets(text, secrets)
            if versions.differs_from_version(base, text):
                new_texts[path] = text
            elif path in stamps and disk.is_reliable_stamp(stamps[path]):
                self._clean_stamps[path] = stamps[path]
        return new_texts, problems


def _check_file_name(path: str, secrets: Secrets) -> None:
    """Refuse a path that the ledger cannot hold: one that is not valid UTF-8, or that has a secret in it."""
    if not path.isprintable() and make_encodable(path) != path:
        raise FileError("file.name", path=make_encodable(path))
    redacted_path = secrets.redact(path)
    if redacted_path != path:
        raise FileError("file.name", path=redacted_path)


def _without_secrets(text: str | None, secrets: Secrets) -> str | None:
    return secrets.redact(text) if text else text
