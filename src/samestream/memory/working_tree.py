"""This module keeps the files and the ledger in step.

As with Git, the files are a working tree, and the ledger holds their versions. A file that differs from its version
has been edited by hand.
"""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from samestream.core.entries import Entry, EntryDraft, Erase, Forget, MemoryCommit
from samestream.core.fold import Bench
from samestream.core.memory import note_paths, persona_files, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.text import make_encodable
from samestream.errors import SamestreamError
from samestream.home import disk
from samestream.home.disk import Stamp, explain_file_errors, read_text
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger
from samestream.memory import files, mirror, unfinished_writes
from samestream.memory.clean_files import CleanFiles
from samestream.memory.file_comparison import FileComparison, current_versions
from samestream.memory.hand_edit_commits import VanishedNotes
from samestream.memory.note_scanner import NoteScanner

MAX_PROBLEMS_TOLD = 3
# One slice of work reads this many files, or fewer if they hold more characters than this.
FILES_PER_SLICE = 100
CHARS_PER_SLICE = 25_000


class _PersonaComparison(NamedTuple):
    """While all of this stays the same, comparing the persona files with their versions has the same result."""

    stamps: dict[str, Stamp]
    last_change_seq: int  # This is the newest commit, forget or erase.


class WorkingTree:
    """This finds hand edits, a slice at a time, and records which versions have reached their files.

    Hand edits are looked for before every request, and as a rule that reads no file at all. After each `find_...`,
    the caller commits the edits and calls `record_committed`. If it does not, they are found again.
    """

    def __init__(self, home: Home, ledger: Ledger) -> None:
        self._home = home
        self._ledger = ledger
        self._clean_files = CleanFiles(home)
        self._scanner = NoteScanner(home, ledger, self._clean_files)
        self._vanished = VanishedNotes()
        self._secrets: Secrets | None = None
        self._clean_persona: _PersonaComparison | None = None  # All persona files then equalled their versions.
        self._unreadable: dict[str, SamestreamError] = {}  # These files keep their versions.
        self._uncommitted: FileComparison | None = None

    @property
    def backlog(self) -> int:
        """The number of files that are known to wait for a look. A sweep that is under way may find more."""
        scanner = self._scanner
        uncommitted_count = len(self._uncommitted.new_texts) if self._uncommitted else 0
        return uncommitted_count + sum(
            map(len, (scanner.recent, scanner.changed, scanner.missing, self._vanished.paths))
        )

    @property
    def has_queued_files(self) -> bool:
        """Whether more files wait beyond those that were last found."""
        return bool(self._scanner.recent or self._scanner.changed or self._vanished.paths)

    @property
    def is_sweeping(self) -> bool:
        return self._scanner.is_sweeping

    @property
    def is_behind(self) -> bool:
        return self.is_sweeping or self.backlog > 0

    @property
    def may_miss_edits(self) -> bool:
        """Whether a note that matters must be asked for by its path, because the last look may have passed it by."""
        return self.is_behind or not self._scanner.sees_every_change

    @property
    def problems(self) -> list[Phrase]:
        """The first few reasons why files or folders could not be read."""
        errors = chain(self._scanner.unreachable.values(), self._unreadable.values())
        return [Phrase("notice.kept_last", why=error) for error in islice(errors, MAX_PROBLEMS_TOLD)]

    @property
    def unreadable_paths(self) -> set[str]:
        """The files and folders that could not be read at the last look."""
        file_paths = [
            path for path in self._unreadable if path in PERSONA_FILES or os.path.lexists(self._home.path / path)
        ]
        redact = self._secrets.redact if self._secrets else str
        return {make_encodable(redact(path)) for path in (*file_paths, *self._scanner.unreachable)}

    def require_reachable(self, paths: Iterable[str]) -> None:
        """Raise if one of these files or folders lies in a folder that cannot be read."""
        for path in paths:
            for folder, error in self._scanner.unreachable.items():
                if path.startswith(folder):
                    raise error.with_traceback(None)

    def waiting_namesakes(self, name: str) -> list[str]:
        """Return the notes that wait for a look and that a name could mean."""
        key = note_paths.file_name_key(name)
        waiting_paths = chain(self._scanner.recent, self._scanner.changed)
        return list(islice((path for path in waiting_paths if note_paths.file_name_key(path) == key), FILES_PER_SLICE))

    def look(self, secrets: Secrets, *, thoroughly: bool = False) -> None:
        """Queue the notes that may have changed since the last look."""
        if not self._secrets or self._secrets.known_values != secrets.known_values:
            # With other secrets taken out, any file may read differently. After a recovery, a seq means another entry.
            self._clean_files.depend_on(
                [self._ledger.database.site, str(self._ledger.head.generation), *secrets.known_values]
            )
            self._clean_persona = None
            self._scanner.start_over()
        self._secrets = secrets
        self._scanner.look(thoroughly)

    def sweep_everything(self) -> None:
        """Have every folder read again, even if it is watched."""
        self._scanner.sweep_everything()

    def find_hand_edits(self, bench: Bench, urgent_paths: Callable[[], Collection[str]]) -> list[EntryDraft]:
        """Return commits for the edited persona files and for a slice of the notes. Call `look` first.

        `urgent_paths` gives the notes whose edits must be among them. It is called only if they might not be.
        """
        was_behind = len(self._scanner.changed) > FILES_PER_SLICE
        comparison = self._begin_slice()
        self._compare_persona_files(bench, comparison)
        self._scanner.recent.update(dict.fromkeys(self._problems_to_retry()))

        fits_one_slice = not self.is_sweeping and self.backlog <= FILES_PER_SLICE and self._scanner.sees_every_change
        if not fits_one_slice:
            self._compare_urgent(urgent_paths(), comparison)
        # A request does not wait for the work that is already going on in the background.
        self._compare_queued(comparison, only_recent=was_behind, is_bounded=not fits_one_slice)
        return self._end_slice(comparison)

    def find_more(self) -> list[EntryDraft]:
        """Return commits for the next slice of the notes."""
        self._scanner.check_top_folders()
        was_sweeping = self.is_sweeping
        comparison = self._begin_slice()
        if not was_sweeping:
            self._compare_queued(comparison)
        return self._end_slice(comparison)

    def find_edits_of(self, paths: Collection[str]) -> list[EntryDraft]:
        """Return commits for those of these notes that have been edited."""
        self._scanner.check_top_folders()
        comparison = self._begin_slice(sweeps=False)
        self._compare_urgent(paths, comparison)
        return self._end_slice(comparison)

    def record_committed(self, new_versions: Sequence[Entry]) -> None:
        """Record that the edits which were last found are now these versions."""
        assert self._uncommitted
        stamps = self._uncommitted.reliable_stamps
        self._uncommitted = None
        for version in new_versions:
            path = versions.path_of(version)
            if path in stamps:
                self._clean_files.add(path, stamps[path], version.seq)
        self.record_written(new_versions[-1])

    def record_written(self, version: Entry) -> None:
        """Record that the files have been brought up to this commit."""
        if self._ledger.database.is_shared:
            mirror.record_stamps(self._home, self._ledger)
        with explain_file_errors(self._home.last_written_commit):
            disk.write(self._home.last_written_commit, str(version.seq))

    def finish_last_write(self, secrets: Secrets) -> None:
        """Write the files of the last commit, if a crash came between it and its writes."""
        last_version = self._ledger.latest(MemoryCommit)
        written = (read_text(self._home.last_written_commit) or "").strip()
        if not last_version or written == str(last_version.seq):
            return
        if written.isdecimal() and int(written) < last_version.seq:
            written_seq = int(written)
        else:
            written_seq = unfinished_writes.seq_before_commit(self._ledger, last_version)
        unfinished_writes.finish_writes(self._home, self._ledger, secrets, written_seq)
        with suppress(SamestreamError):  # The next repair tries again.
            self.record_written(last_version)

    def save_progress(self) -> None:
        """Spare the next start from reading the notes that have been compared."""
        self._clean_files.save()

    def close(self) -> None:
        self.save_progress()
        self._scanner.close()

    def _begin_slice(self, sweeps: bool = True) -> FileComparison:
        assert self._secrets, "The first look comes before any slice."
        if self._uncommitted:
            for path, text in self._uncommitted.new_texts.items():
                if path not in PERSONA_FILES:
                    queue = self._scanner.missing if text is None else self._scanner.changed
                    queue[path] = None
            self._uncommitted = None
        if sweeps:
            self._scanner.sweep_a_slice()
        # Whatever is taken from a queue from here on is held in this, until it is committed.
        self._uncommitted = FileComparison(self._home, self._ledger, self._secrets, self._clean_files, self._unreadable)
        return self._uncommitted

    def _end_slice(self, comparison: FileComparison) -> list[EntryDraft]:
        if not comparison.new_texts:
            self._uncommitted = None
        return comparison.commits()

    def _problems_to_retry(self) -> list[str]:
        """Return the unreadable notes of which the owner is told. What was wrong may have passed without a report."""
        return [path for path in islice(self._unreadable, MAX_PROBLEMS_TOLD) if path not in PERSONA_FILES]

    def _compare_persona_files(self, bench: Bench, comparison: FileComparison) -> None:
        state = _PersonaComparison(
            files.persona_stamps(self._home), self._ledger.latest_seq([MemoryCommit, Forget, Erase])
        )
        if state == self._clean_persona:
            return
        # This is asked before the files are read, so that a change after the reading is sure to show in a stamp.
        are_stamps_reliable = bool(state.stamps) and all(map(disk.is_reliable_stamp, state.stamps.values()))
        newest_versions = persona_files.newest_versions(bench)
        for path in PERSONA_FILES:
            comparison.compare_persona_file(path, newest_versions.get(path))
        is_clean = not comparison.new_texts and self._unreadable.keys().isdisjoint(PERSONA_FILES)
        self._clean_persona = state if is_clean and are_stamps_reliable else None

    def _compare_urgent(self, paths: Collection[str], comparison: FileComparison) -> None:
        """Compare these notes now, whatever else waits."""
        scanner = self._scanner
        reachable_paths = [path for path in paths if not path.startswith(tuple(scanner.unreachable))]
        edited_paths, new_paths, gone_paths = comparison.sort_by_stamps(reachable_paths)
        if new_paths or gone_paths:
            # Such a note may be one end of a move, so the other end must be known first.
            is_news = gone_paths or any(path not in scanner.changed for path in new_paths)
            if is_news and not scanner.sees_every_change:
                scanner.sweep_everything()
            while scanner.is_sweeping:
                scanner.sweep_a_slice()
            scanner.missing.update(dict.fromkeys(gone_paths))
            while scanner.missing:
                self._note_vanished()

        gone_names = {os.path.basename(path) for path in gone_paths}
        queued_paths = chain(scanner.recent, scanner.changed) if gone_paths else ()
        namesakes = islice((path for path in queued_paths if os.path.basename(path) in gone_names), FILES_PER_SLICE)
        recent_paths = islice(scanner.recent, FILES_PER_SLICE if gone_paths else 0)
        # A disk that ignores letter case also finds a note under a spelling that no sweep has met.
        found_paths = [path for path in new_paths if path in scanner.changed or path in scanner.recent]
        self._compare_notes([*edited_paths, *found_paths, *namesakes, *recent_paths], comparison, is_bounded=False)
        if gone_paths and len(scanner.changed) <= FILES_PER_SLICE:
            self._compare_notes(list(scanner.changed), comparison, is_bounded=False)
        self._delete_vanished(gone_paths, comparison)

    def _compare_queued(self, comparison: FileComparison, only_recent: bool = False, is_bounded: bool = True) -> None:
        """Do one slice of the queued work. All that is gone must be known first, as it may have been moved."""
        scanner = self._scanner
        if scanner.is_sweeping:
            return
        self._note_vanished()
        if scanner.missing:
            return
        queued_paths = scanner.recent if only_recent else chain(scanner.recent, scanner.changed)
        self._compare_notes(list(islice(queued_paths, FILES_PER_SLICE)), comparison, is_bounded)
        self._note_vanished()
        if not (scanner.recent or scanner.changed):
            self._delete_vanished(list(islice(self._vanished.paths, FILES_PER_SLICE)), comparison)

    def _note_vanished(self) -> None:
        """Look up a slice of the missing notes, so that they can be recognised if they turn up elsewhere."""
        missing = self._scanner.missing
        paths = list(islice(missing, FILES_PER_SLICE))
        version_by_path = current_versions(self._ledger, paths)
        for path in paths:
            del missing[path]
            self._unreadable.pop(path, None)
            text = versions.text_of(version_by_path.get(path))
            if text is not None:
                self._vanished.add(path, text)

    def _compare_notes(self, paths: Sequence[str], comparison: FileComparison, is_bounded: bool) -> None:
        scanner = self._scanner
        version_by_path = current_versions(self._ledger, paths)
        for path in dict.fromkeys(paths):
            if is_bounded and comparison.chars_read > CHARS_PER_SLICE:
                break
            scanner.recent.pop(path, None)
            scanner.changed.pop(path, None)
            if path in comparison.new_texts:
                continue
            if comparison.compare_note(path, version_by_path.get(path), self._vanished):
                self._vanished.discard(path)
            else:
                scanner.missing[path] = None

    def _delete_vanished(self, paths: Iterable[str], comparison: FileComparison) -> None:
        """Add the deletions of those of these notes that are still gone, and were not moved."""
        unreachable_folders = tuple(self._scanner.unreachable)
        for path in [path for path in paths if path in self._vanished.paths]:
            self._vanished.discard(path)
            if path.startswith(unreachable_folders):
                continue
            if files.is_gone(self._home, path):
                comparison.add_deletion(path)
            else:
                self._scanner.changed[path] = None
