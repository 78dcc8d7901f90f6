"""The files are a working tree, and the ledger holds their versions. This finds where the two differ."""

from collections.abc import KeysView
from contextlib import suppress

from samestream.core.entries import Entry, EntryDraft, Erase, Forget, MemoryCommit
from samestream.core.fold import Bench
from samestream.core.memory import persona_files, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.text import encodable
from samestream.core.trust import audiences
from samestream.errors import FileError, SamestreamError
from samestream.home import disk
from samestream.home.disk import explained, read_text
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger
from samestream.memory import files, mirror


class WorkingTree:
    def __init__(self, home: Home, ledger: Ledger) -> None:
        self._home, self._ledger = home, ledger
        self._same: dict[str, disk.Stamp] = {}  # the notes that equalled their versions when they had these stamps
        self._persona_same: object = None  # how all stood when the persona files last equalled theirs
        self.unread: set[str] = set()  # at the last look
        self.present: KeysView[str] = {}.keys()  # the notes and snapshots, at the last look
        self._checked: tuple[int, list[str]] | None = None  # against which commit, and without which secrets

    def hand_edits(self, bench: Bench, secrets: Secrets) -> tuple[list[EntryDraft], list[Phrase]]:
        """Commits for the files that differ from their versions. One that cannot be read keeps its version."""
        problems: list[SamestreamError] = []
        own = files.persona_stamps(self._home)
        look = own, self._ledger.latest_seq([MemoryCommit, Forget, Erase]), secrets.hidden
        bases: dict[str, Entry | None] = {}
        if look != self._persona_same:
            bases = dict.fromkeys(PERSONA_FILES) | persona_files.current(bench)
        lasting = bool(own) and all(map(disk.is_settled, own.values()))
        try:
            stamps = files.stamps(self._home)
            bases |= self._suspects(stamps, secrets)
        except SamestreamError as error:
            stamps = {}
            problems.append(error)
        changed: dict[str, str | None] = {}
        self.unread, self.present = set(), stamps.keys()
        for path, base in bases.items():
            try:
                if not path.isprintable() and encodable(path) != path:
                    raise FileError("file.name", path=encodable(path))
                if secrets.scrub(path) != path:
                    raise FileError("file.name", path=secrets.scrub(path))
                text = files.read(self._home, path) if path in stamps or path in PERSONA_FILES else None
            except SamestreamError as error:
                problems.append(error)
                self.unread.add(encodable(secrets.scrub(path)))
                continue
            if versions.differs(base, text := text and secrets.scrub(text)):
                changed[path] = text
            elif path in stamps and disk.is_settled(stamps[path]):
                self._same[path] = stamps[path]
        self._persona_same = look if lasting and not (changed or problems) else None
        if changed or problems or stamps != self._same:  # then the next look must be a full one
            self._checked = self._checked and (-1, self._checked[1])
        return _commits(changed, bases), [Phrase("notice.kept_last", why=error) for error in problems[:3]]

    def write(self, version: Entry, text: str | None) -> None:
        files.write(self._home, versions.path_of(version), text)
        self.mark(version)

    def mark(self, version: Entry) -> None:
        """Record that the files have been brought up to this commit."""
        if self._ledger.database.is_shared:
            mirror.note(self._home, self._ledger)
        with explained(self._home.written):
            disk.write(self._home.written, str(version.seq))

    def finish(self, secrets: Secrets) -> None:
        """A crash can fall between a commit and its write. The old file must not then pass for a hand edit.

        Each commit is written before the next is made, so only the newest can be unfinished.
        """
        if not (last := self._ledger.latest(MemoryCommit)) or read_text(self._home.written) == str(last.seq):
            return
        path, base = versions.path_of(last), base_of(self._ledger, last)
        with suppress(SamestreamError):  # a file that cannot be used is the owner's to mend, and then wins
            text = files.read(self._home, path)
            if last.cites and not versions.differs(base, text and secrets.scrub(text)):
                files.write(self._home, path, versions.text_of(last))
            self.mark(last)

    def _suspects(self, stamps: dict[str, disk.Stamp], secrets: Secrets) -> dict[str, Entry | None]:
        """The notes that may have changed, with their versions. Mostly there is none, and nothing is read."""
        if self._checked and self._checked[1] != secrets.hidden:
            self._same.clear()
        now = self._ledger.latest_seq([MemoryCommit]), secrets.hidden
        if stamps == self._same and now == self._checked:
            return {}
        self._checked = now
        self._same = {path: stamp for path, stamp in self._same.items() if stamps.get(path) == stamp}
        known = self._ledger.files(deleted=True)
        present = self._ledger.files().keys() - PERSONA_FILES.keys()
        paths = sorted((stamps.keys() | present) - self._same.keys())
        found = {entry.seq: entry for entry in self._ledger.some(known[path] for path in paths if path in known)}
        return {path: found.get(known.get(path, 0)) for path in paths}


def base_of(ledger: Ledger, version: Entry) -> Entry | None:
    cited = ledger.get(version.cites[-1]) if version.cites else None
    return cited if cited and cited.kind == "memory_commit" else None


def diff_of(ledger: Ledger, version: Entry) -> str:
    return versions.diff(versions.text_of(base_of(ledger, version)), versions.text_of(version))


def _commits(changed: dict[str, str | None], bases: dict[str, Entry | None]) -> list[EntryDraft]:
    """A note that appears as another goes, with the same text or the same name, was moved, and keeps its past."""
    gone = {path: bases[path] for path, text in changed.items() if text is None and path not in PERSONA_FILES}
    by_text = {versions.tidy(versions.text_of(base) or ""): path for path, base in gone.items()}
    by_name = {path.rpartition("/")[2]: path for path in gone}
    arrivals, told = [], set()
    for path, text in changed.items():
        if path in gone and text is None:
            continue
        base, audience = bases[path], None
        if gone and text is not None and versions.text_of(base) is None and path not in PERSONA_FILES:
            same = by_text.pop(versions.tidy(text), "")
            old = same or by_name.pop(path.rpartition("/")[2], "")
            base, audience = gone.get(old, base), None if same else audiences.of_path(path)  # a name shares nothing
            told |= {old} if audiences.of_path(path) == "owner" else set()
        arrivals.append(versions.commit(path, base, text, "owner", audience=audience))
    return [
        *(versions.commit(path, base, None, "owner", silent=path in told) for path, base in gone.items()),
        *arrivals,
    ]
