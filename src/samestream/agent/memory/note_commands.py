"""What the owner can do to notes. The caller commits hand edits first, so each version is what is on the disk."""

from collections.abc import Iterable

from samestream.agent.live_visit import LiveVisit
from samestream.agent.memory.memory_files import RECENT_COMMITS_SEARCHED, FileChange, MemoryFiles
from samestream.agent.settings import Settings
from samestream.core.api.memory import NoteEditRequest
from samestream.core.entries import Actor, Candidate, Decision, Entry, EntryDraft, MemoryCommit
from samestream.core.memory import note_paths, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.trust import audiences
from samestream.errors import ConflictError, FileFullError, MessageError, NotFoundError, RequestError
from samestream.ledger.store import Ledger
from samestream.memory import files, provenance
from samestream.memory.version_chain import previous_version, walk_versions

MAX_SEQ_CHARS = 18  # A longer number might not fit the database's integers.


class NoteCommands:
    """This carries out the owner's decisions, undos, edits and shares."""

    def __init__(self, main: LiveVisit, ledger: Ledger, settings: Settings, memory_files: MemoryFiles) -> None:
        self._main = main
        self._ledger = ledger
        self._settings = settings
        self._memory_files = memory_files

    def decide(self, seq: int, accept: bool) -> Entry | None:
        """Accept or reject a waiting candidate. Return the new version, if there is one."""
        entry = next((pending for pending in self._ledger.pending_candidates() if pending.seq == seq), None)
        if not entry or not isinstance(entry.body, Candidate):
            raise NotFoundError("request.no_candidate", seq=seq)
        decision = EntryDraft(Decision(accept), "owner", (seq,))
        if not accept:
            self._main.commit(decision)
            return None
        text = self._memory_files.text_with(entry.body)
        # The version cites the candidate's evidence, the candidate, and (as -1) the decision just before it.
        change = FileChange(entry.body.path, text, "agent", (*entry.cites, seq, -1), cause=decision)
        return self._memory_files.commit(change)

    def undo(self, name: str) -> Entry:
        """Take back the change with that number, the last one to that file, or with no name the agent's last."""
        change = self._change_named(name)
        path = versions.path_of(change)
        if not change or not path or not change.cites:
            raise NotFoundError("request.no_change")
        base = previous_version(self._ledger, change)
        on_disk = self._memory_files.read(path)
        if base and not base.body:
            raise RequestError("request.erased")
        if base and versions.path_of(base) != path:
            raise RequestError("request.moved", path=path, old=versions.path_of(base))

        text = versions.text_of(base)
        if versions.differs_from_version(change, on_disk):
            # The file has changed again since, so only this change is taken out.
            text_after = versions.text_of(change)
            text = None if on_disk is None or text_after is None else versions.undo_change(text, text_after, on_disk)
            if text is None:
                raise ConflictError("request.changed_since", path=path)

        audience = None
        if base and change.audience == "shared" and base.audience != "shared" and path not in PERSONA_FILES:
            audience = base.audience  # The change shared the note, so undoing it takes that back too.
        return self._memory_files.commit(FileChange(path, text, "owner", audience=audience, undoes=change.seq))

    def edit(self, request: NoteEditRequest) -> Entry:
        """Make an edit that the owner sends from a page or another machine."""
        path = request.path
        text = request.text
        can_be_note = files.can_hold_note(self._settings.home, path) and self._settings.redact(path) == path
        if path not in PERSONA_FILES and not can_be_note:
            raise RequestError("request.no_place")
        if text is not None and "\0" in text:
            raise MessageError("message.nul")
        if text is not None and len(text.encode()) >= files.max_bytes(path):
            raise FileFullError("file.full", path=path, limit=files.max_bytes(path))
        version = self._ledger.version(path)
        on_disk = self._memory_files.read(path)
        current_seq = version.seq if version and versions.text_of(version) is not None else 0
        if current_seq != request.base or (on_disk and not request.base):
            raise ConflictError("request.conflict", path=path)
        # The editor was shown the text without its secrets, so saving that would destroy them.
        if on_disk and text is not None and self._settings.redact(on_disk) != on_disk:
            raise RequestError("request.holds_key", path=path)
        if not version and text is None:
            raise NotFoundError("request.no_note", name=path)
        if version and not versions.differs_from_version(version, text):
            return version
        return self._memory_files.commit_edit(path, text)

    def share(self, name: str) -> Entry:
        """Let groups hear a note."""
        version = provenance.find_version(self._ledger, name)
        path = versions.path_of(version)
        if audiences.of_path(path) != "owner" or path == "user.md":
            raise RequestError("request.unshareable", path=path)
        if version.audience == "shared":
            return version
        return self._memory_files.commit(FileChange(path, self._memory_files.read(path), "owner", audience="shared"))

    def _change_named(self, name: str) -> Entry | None:
        """Find a change by its number or its file. A note whose name is a number wins over the number."""
        ledger = self._ledger
        number = name.removeprefix("#")
        if (
            number.isdecimal()
            and len(name) <= MAX_SEQ_CHARS
            and not note_paths.find_matching_paths(name, ledger.files())
        ):
            return ledger.get(int(number))
        if name:
            current = provenance.find_version(ledger, name, deleted=True)
            return _last_not_undone(walk_versions(ledger, current), actor=None)
        recent = ledger.last(RECENT_COMMITS_SEARCHED, ["memory_commit"])
        changes = [version for version in recent if not note_paths.is_snapshot(versions.path_of(version))]
        return _last_not_undone(reversed(changes), actor="agent")


def _last_not_undone(newest_first: Iterable[Entry], actor: Actor | None) -> Entry | None:
    """Return the newest change that is no undo and has not been undone. With `actor`, it must be theirs."""
    undone = set()
    for version in newest_first:
        if isinstance(version.body, MemoryCommit) and version.body.undoes:
            undone.add(version.body.undoes)
        elif version.seq not in undone and actor in (None, version.actor):
            return version
    return None
