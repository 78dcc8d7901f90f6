"""The files that one turn or sleep is changing, held until they are committed together."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from samestream.agent.live_visit import LiveVisit
from samestream.agent.memory.memory_files import FileChange, MemoryFiles
from samestream.agent.settings import Settings
from samestream.core.entries import Audience, Candidate, Correction, Entry, EntryDraft
from samestream.core.memory import outdated, rewrites, versions
from samestream.core.memory.lineage import LineTrace, traces_of
from samestream.core.memory.links import traces_after_relinking
from samestream.core.memory.merges import Intent, Merges
from samestream.core.memory.note_format import line_key
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.memory.rewrites import Rewrite, TracedText
from samestream.core.secrets import placeholders
from samestream.core.trust import audiences
from samestream.errors import FileFullError, RequestError
from samestream.ledger.store import Ledger
from samestream.memory import files, links


class _Draft(NamedTuple):
    """A file as it will be."""

    file: TracedText
    base: int  # This was the file's version when it was first changed, or 0.
    causes: tuple[int, ...] = ()  # These are the positions, among the records, of the candidates that changed it.
    moved_from: str = ""
    moved_to: str = ""


class NoteDrafts:
    """This lays changes over the files without touching them, until `commit`. Every text here is without its secrets.

    A turn commits after each change, and a sleep once at its end. `batch` is the number that all their versions share.
    """

    def __init__(
        self, live_visit: LiveVisit, ledger: Ledger, settings: Settings, memory_files: MemoryFiles, batch: int
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._memory_files = memory_files
        self.batch = batch
        self._drafts: dict[str, _Draft] = {}
        self._records: list[EntryDraft] = []  # These candidates and decisions come before the versions.
        self._sources: list[Sequence[int]] = []  # A version that a record causes cites these.
        self._corrections: list[EntryDraft] = []
        self._lines_with_secrets: dict[str, str] = {}  # This has each as it is on the disk, by its text without them.
        self._merges = Merges()  # A merge can take several changes, so this outlasts a commit.

    @property
    def lost_lines(self) -> dict[str, LineTrace]:
        """The lines that these changes have taken out of any file."""
        return self._merges.lost_lines

    @property
    def texts(self) -> dict[str, str | None]:
        """The files that are changed and not yet committed. None stands for one that is deleted."""
        return {path: draft.file.text for path, draft in self._drafts.items()}

    @property
    def records(self) -> list[EntryDraft]:
        return list(self._records)

    def file(self, path: str) -> TracedText:
        """Return a file as it stands with the changes so far. The caller has committed any hand edits."""
        if path in self._drafts:
            return self._drafts[path].file
        on_disk = self._memory_files.read(path)
        if on_disk is None:
            return TracedText(None, {})
        return TracedText(self._without_secrets(path, on_disk), traces_of(self._ledger.version(path), self._ledger.get))

    def audience_of(self, path: str) -> Audience:
        draft = self._drafts.get(path)
        base_path = draft.moved_from if draft and draft.moved_from else path
        return versions.audience_of(path, self._ledger.version(base_path))

    def withdraw(self, is_replaced: Callable[[Candidate], bool]) -> None:
        """Put no question about those uncommitted candidates, because a later one has taken their place."""
        for position, record in enumerate(self._records):
            if isinstance(record.body, Candidate) and is_replaced(record.body):
                self._records[position] = replace(record, body=replace(record.body, verdict="reject"))

    def record(self, entry: EntryDraft, sources: Sequence[int] = ()) -> int:
        """Add a candidate or a decision, and return its position, by which a change names it as its cause."""
        self._records.append(entry)
        self._sources.append((*sources, *entry.cites))
        return len(self._records) - 1

    def add_correction(self, correction: EntryDraft) -> None:
        self._corrections.append(correction)

    def require_writable(self, path: str, change: Rewrite) -> None:
        """Refuse a text that is too long, or that would destroy a secret which the model was never shown."""
        if len((change.file.text or "").encode()) >= files.max_bytes(path):
            raise FileFullError("file.full", path=path, limit=files.max_bytes(path))
        if any(line_key(line) in change.lost for line in self._lines_with_secrets):
            raise RequestError("request.holds_key", path=path)

    def write(self, path: str, change: Rewrite, cause: int, intent: Intent) -> None:
        """Give a file a new text, and correct the lines that it loses unless that is only tidying."""
        if not intent.is_tidying:
            lost = outdated.statements_among(change.lost, self.file(path).text)
            added = outdated.statements_among(change.added, change.file.text)
            self._corrections += outdated.draft_corrections(path, lost, added, "agent", self.audience_of(path))
        self._put(path, change.file, cause)

        self._merges.add(path, change, intent)
        for heirs_path, forebears in self._merges.forebears_by_path().items():
            before = self.file(heirs_path)
            after = rewrites.hand_down(before, forebears)
            if before.text and after.traces != before.traces:
                self._put(heirs_path, after, cause=None)

    def move(self, path: str, to: str, cause: int) -> None:
        """Move a note, or merge it into the one that is there, and mend the links to it."""
        relinked = links.relinked(
            self._ledger, path, to, lambda other: self.file(other).text, also=[*self._drafts, *PERSONA_FILES]
        )
        for linking_path, text in relinked.items():
            linking = self.file(linking_path)
            traces = traces_after_relinking(linking.text or "", text, linking.traces)
            self._put(linking_path, TracedText(text, traces), cause)

        note = self.file(path)
        target = self.file(to)
        earlier = self._drafts.get(path)
        # A note that takes the place of one that these drafts have deleted is committed as a change to that one.
        has_left = any(draft.moved_from == to for draft in self._drafts.values())
        if target.text is None and versions.text_of(self._ledger.version(to)) is not None and not has_left:
            self._put(to, note, cause)
        elif target.text is None:
            self._put(to, note, cause)
            moved_from = earlier.moved_from if earlier and earlier.moved_from else path
            causes = (*earlier.causes, cause) if earlier else (cause,)
            self._drafts[to] = self._drafts[to]._replace(moved_from=moved_from, causes=causes)
        else:
            self._put(to, rewrites.merged(target, note), cause)
        self._put(path, TracedText(None, {}), cause)

        for other_path, draft in self._drafts.items():
            if other_path == path or draft.moved_to == path:
                self._drafts[other_path] = draft._replace(moved_from="", moved_to=to)
        self._merges.move(path, to)
        self._move_corrections(path, to)

    def is_overtaken(self) -> bool:
        """Return whether the owner has changed one of the files since it was first changed here."""
        return any(draft.base != self._seq_of(path) for path, draft in self._drafts.items())

    def commit(self) -> list[Entry]:
        """Append all the records, versions and corrections at once, write the files, and return the versions."""
        first_seq = self._ledger.tip.seq + 1
        changes = [self._change_of(path, draft, first_seq) for path, draft in self._drafts.items()]
        changes = sorted(filter(self._changes_anything, changes), key=lambda change: change.text is not None)
        records = self._records
        corrections = self._corrections
        self._drafts = {}
        self._records = []
        self._sources = []
        self._corrections = []
        if not (changes or records or corrections):
            return []
        return self._memory_files.commit_all(changes, self._live_visit, before=records, after=corrections)

    def _move_corrections(self, path: str, to: str) -> None:
        """Have the corrections that are not yet committed name a note's new place, if their audience may hear of it."""
        for position, draft in enumerate(self._corrections):
            correction = draft.body
            assert isinstance(correction, Correction)
            assert draft.audience
            if correction.path == path and audiences.hears(draft.audience, self.audience_of(to)):
                self._corrections[position] = replace(draft, body=replace(correction, path=to))

    def _put(self, path: str, file: TracedText, cause: int | None) -> None:
        draft = self._drafts.get(path) or _Draft(file, self._seq_of(path))
        causes = draft.causes if cause is None else (*draft.causes, cause)
        self._drafts[path] = draft._replace(file=file, causes=causes, moved_to="")

    def _change_of(self, path: str, draft: _Draft, first_seq: int) -> FileChange:
        """Return the version for a draft. It cites its candidates, which are appended from `first_seq` on."""
        sources: set[int] = set()
        for position in draft.causes:
            sources.update([*self._sources[position], first_seq + position])
        text = draft.file.text
        is_only_traced = not versions.differs_from_version(self._ledger.version(path), text)
        is_told_as_move = draft.moved_to in self._drafts and self._drafts[draft.moved_to].moved_from == path
        return FileChange(
            path,
            None if text is None else _with_lines_replaced(text, self._lines_with_secrets),
            "agent",
            tuple(sorted(sources)),
            silent=is_only_traced or is_told_as_move,
            batch=self.batch,
            traces=draft.file.traces,
            moved_from=draft.moved_from if self._ledger.version(draft.moved_from) and text is not None else "",
            moved_to=draft.moved_to,
        )

    def _changes_anything(self, change: FileChange) -> bool:
        version = self._ledger.version(change.path)
        if versions.differs_from_version(version, change.text and self._settings.redact(change.text)):
            return True
        return change.text is not None and change.traces != traces_of(version, self._ledger.get)

    def _without_secrets(self, path: str, text: str) -> str:
        """Take the secrets out of a file's text, and remember the lines that had any."""
        redacted = self._settings.redact(text)
        if redacted == text:
            return text
        lines = placeholders.split_lines(text)
        if redacted.count("\n") != len(lines) - 1:
            raise RequestError("request.holds_key", path=path)
        for shown, line in zip(redacted.split("\n"), lines, strict=True):
            # Two lines that differ only in their secrets could not be told apart again.
            if shown != line and self._lines_with_secrets.setdefault(shown, line) != line:
                raise RequestError("request.holds_key", path=path)
        return redacted

    def _seq_of(self, path: str) -> int:
        version = self._ledger.version(path)
        return version.seq if version else 0


def _with_lines_replaced(text: str, replacements: Mapping[str, str]) -> str:
    return "\n".join(replacements.get(line, line) for line in text.split("\n"))
