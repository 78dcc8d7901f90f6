"""Undoing changes to files: what each file is afterwards, with all later changes kept."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from samestream.core.entries import Audience, Entry, EntryDraft
from samestream.core.memory import lineage
from samestream.core.memory.batches import NoteChange, VersionLog, batch_of, moved_to
from samestream.core.memory.lineage import LineTrace
from samestream.core.memory.note_format import line_key, line_keys
from samestream.core.memory.outdated import draft_corrections, statements_among
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.memory.versions import audience_of, differs_from_version, path_of, text_of, tidy_text


class UndoError(Exception):
    """The changes cannot all be taken back. `path` is the file that stands in the way, if that is known."""

    def __init__(self, why: Literal["erased", "changed_since", "place_taken"], path: str = "") -> None:
        super().__init__(why)
        self.why = why
        self.path = path


@dataclass
class UndoneFile:
    """This is a file as an undo leaves it."""

    current: Entry  # This is its version before the undo, which may be a deletion.
    path: str
    text: str | None
    traces: dict[str, LineTrace]
    undoes: int = 0  # See `MemoryCommit.undoes`.
    audience: Audience | None = None

    @property
    def moved_from(self) -> str:
        """The path that the undo moves it away from, if it does."""
        return path_of(self.current) if path_of(self.current) != self.path else ""


class UndoPlan:
    """This works out how some changes are taken back. It raises `UndoError` if any of them cannot be.

    `read` gives a file as it is on the disk, and `get` fetches an entry by its seq.
    """

    def __init__(
        self,
        changes: Sequence[NoteChange],
        log: VersionLog,
        read: Callable[[str], str | None],
        get: Callable[[int], Entry | None],
    ) -> None:
        self._log = log
        self._read = read
        self._get = get
        self._files: dict[int, UndoneFile] = {}  # Each is listed under the seq of its current version.
        for change in sorted(changes, key=lambda change: change.after.seq, reverse=True):
            self._take_back(change)
        self.files = [file for file in reversed(self._files.values()) if self._is_changed(file)]
        self._require_free_paths()

    def corrections(self) -> list[EntryDraft]:
        """Return corrections for the lines that the undo takes out, so that nothing notes or offers them again."""
        kept_keys = {key for file in self.files for key in line_keys(file.text)}
        drafts = []
        for file in self.files:
            old_traces = lineage.traces_of(file.current, self._get)
            restored = {key: file.traces.get(key, LineTrace()) for key in line_keys(file.text) if key not in old_traces}
            lost = _without_sources_of(restored.values(), lineage.lost_lines(old_traces, kept_keys))
            taken_out = statements_among(lost, text_of(file.current))
            added = statements_among(restored, file.text)
            drafts += draft_corrections(path_of(file.current), taken_out, added, "owner", file.current.audience)
        return drafts

    def _take_back(self, change: NoteChange) -> None:
        is_merge = change.is_deletion and moved_to(change.after)
        if (change.before and not change.before.body) or (is_merge and self._is_target_erased(change.after)):
            raise UndoError("erased")
        later = self._log.later_versions(change.after)
        file = self._file_at(later[-1] if later else change.after)

        self._undo_text(change, file, later)
        if change.moved_from:
            if file.path != change.path and not change.is_deletion:
                raise UndoError("changed_since", change.path)
            file.path = change.moved_from
        file.undoes = change.after.seq if len(change.versions) == 1 else batch_of(change.after)
        old_traces = lineage.traces_of(change.before, self._get)
        new_traces = lineage.traces_of(change.after, self._get)
        # A line that has gained sources since the change keeps them.
        file.traces |= {
            key: trace for key, trace in old_traces.items() if file.traces.get(key) in (None, new_traces.get(key))
        }

        before = change.before
        if before and change.after.audience == "shared" != before.audience and file.path not in PERSONA_FILES:
            file.audience = audience_of(file.path, None)  # The change shared the note, so undoing it takes that back.

    def _is_target_erased(self, deletion: Entry) -> bool:
        """Return whether an erase has taken the version that a note was merged into, and so the record of the merge."""
        return not self._log.arrival_of(deletion) and any(other.at == deletion.at for other in self._log.erased)

    def _file_at(self, current: Entry) -> UndoneFile:
        """Return the file whose current version this is, as far as the undo has come."""
        if not current.body:
            raise UndoError("erased")
        if current.seq not in self._files:
            text = None if text_of(current) is None else self._read(path_of(current))
            traces = lineage.traces_of(current, self._get)
            self._files[current.seq] = UndoneFile(current, path_of(current), text, traces)
        return self._files[current.seq]

    def _undo_text(self, change: NoteChange, file: UndoneFile, later: Sequence[Entry]) -> None:
        old_text = text_of(change.before)
        if not differs_from_version(change.after, file.text):
            file.text = old_text
            return
        if old_text is None and file.text is None and not moved_to(file.current):
            return  # The change made the file, and it has been deleted since.

        text = None
        if file.text is not None and not change.is_deletion:
            text = undo_change(old_text, text_of(change.after), file.text, _struck_by_owner(change.after, later))
        if text is None:
            raise UndoError("changed_since", change.path)
        file.text = text if text.strip() or old_text is not None else None

    def _is_changed(self, file: UndoneFile) -> bool:
        if file.text is None:
            return text_of(file.current) is not None
        return bool(file.moved_from or file.audience) or differs_from_version(file.current, file.text)

    def _require_free_paths(self) -> None:
        """Refuse to put a file back where another now is."""
        vacated = {path_of(file.current) for file in self.files if text_of(file.current) is not None}
        filled = set()
        for file in self.files:
            if file.text is None:
                continue
            if file.path in filled or (file.path not in vacated and self._read(file.path) is not None):
                raise UndoError("place_taken", file.path)
            filled.add(file.path)


def undo_change(before: str | None, after: str | None, now: str, struck: Collection[str] = ()) -> str | None:
    """Return the text `now` with the change from `before` to `after` undone, and all later changes kept.

    None means that it cannot be undone, because a line that it added has changed or gone. That is no obstacle if the
    line's key is among the `struck` ones, or if the lines that it replaced are back already.
    """
    old_lines = tidy_text(before or "").splitlines()
    new_lines = tidy_text(after or "").splitlines()
    lines = [text_line.rstrip() for text_line in now.splitlines()]
    places = _places_in(lines, new_lines)

    removed: set[int] = set()
    inserted: dict[int, list[str]] = {}  # These lines go in before the line with that number.
    for operation, old_start, old_end, new_start, new_end in _compare(old_lines, new_lines).get_opcodes():
        if operation == "equal":
            continue
        replaced = old_lines[old_start:old_end]
        added = range(new_start, new_end)
        is_back = _has_come_back(replaced, old_lines, lines)
        missing = [new_lines[number] for number in added if new_lines[number] and number not in places]
        if not is_back and not all(line_key(text_line) in struck for text_line in missing):
            return None

        added_places = [places[number] for number in added if number in places]
        removed.update(added_places)
        place_after_previous = next((places[n] + 1 for n in reversed(range(new_start)) if n in places), 0)
        if not is_back:
            inserted.setdefault(min(added_places, default=place_after_previous), []).extend(replaced)

    result = []
    for number, text_line in enumerate(now.splitlines()):
        result += inserted.get(number, [])
        if number not in removed or _parts_paragraphs(lines, number, removed):
            result.append(text_line)
    return "\n".join(result + inserted.get(len(lines), [])).strip("\n")


def _compare(old_lines: Sequence[str], new_lines: Sequence[str]) -> SequenceMatcher[str]:
    return SequenceMatcher(None, old_lines, new_lines)


def _places_in(lines: Sequence[str], earlier_lines: Sequence[str]) -> dict[int, int]:
    """Return where each of the earlier lines now stands, by its number. One that has gone is left out."""
    places: dict[int, int] = {}
    for start, new_start, size in _compare(earlier_lines, lines).get_matching_blocks():
        places |= {start + offset: new_start + offset for offset in range(size)}

    # The comparison does not see a line that was moved within the file, or indented.
    taken = set(places.values())
    free_places = {line_key(text_line): number for number, text_line in enumerate(lines) if number not in taken}
    for number, text_line in enumerate(earlier_lines):
        if text_line and number not in places and line_key(text_line) in free_places:
            places[number] = free_places.pop(line_key(text_line))
    return places


def _has_come_back(replaced: Sequence[str], old_lines: list[str], lines: list[str]) -> bool:
    """Return whether the lines that a change took out are all in the text again."""
    worded = [text_line for text_line in replaced if text_line]
    return bool(worded) and all(lines.count(text_line) >= old_lines.count(text_line) for text_line in worded)


def _parts_paragraphs(lines: Sequence[str], number: int, removed: Collection[int]) -> bool:
    """Return whether a line is empty, and the paragraph after it has been continued with lines that stay."""
    if lines[number]:
        return False
    end = next((later for later in range(number + 1, len(lines)) if not lines[later]), len(lines))
    paragraph = range(number + 1, end)
    return bool(paragraph) and paragraph[0] in removed and paragraph[-1] not in removed


def _struck_by_owner(version: Entry, later: Sequence[Entry]) -> set[str]:
    """Return the keys of the lines that the owner has since taken out of a file without putting any in their place."""
    struck = set()
    keys = set(line_keys(text_of(version)))
    for next_version in later:
        if next_version.body:
            next_keys = set(line_keys(text_of(next_version)))
            if next_version.actor != "agent" and next_keys <= keys:
                struck |= keys - next_keys
            keys = next_keys
    return struck


def _without_sources_of(restored: Collection[LineTrace], lost: lineage.Traces) -> dict[str, LineTrace]:
    """Return the lost lines without the sources of the restored ones, which hold again.

    A line that is left with none was only another wording of a restored line, and so has not become untrue.
    """
    holding = frozenset[int]().union(*(trace.sources for trace in restored))
    return {
        key: trace._replace(sources=trace.sources - holding)
        for key, trace in lost.items()
        if not trace.sources or not trace.sources <= holding
    }
