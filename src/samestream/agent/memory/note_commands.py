"""What the owner can do to notes. The caller commits hand edits first, so each version is what is on the disk."""

from samestream.agent.live_visit import LiveVisit
from samestream.agent.memory.memory_files import FileChange, MemoryFiles
from samestream.agent.memory.note_undo import NoteUndo
from samestream.agent.settings import Settings
from samestream.core.api.memory import NoteEditRequest, SharePlan
from samestream.core.entries import Entry
from samestream.core.memory import versions
from samestream.core.memory.batches import moved_to
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.trust import audiences
from samestream.errors import ConflictError, FileFullError, MessageError, NotFoundError, RequestError
from samestream.ledger.store import Ledger
from samestream.memory import files, provenance
from samestream.memory.change_batches import find_batch


class NoteCommands:
    """This carries out the owner's decisions, undos, edits and shares."""

    def __init__(self, main: LiveVisit, ledger: Ledger, settings: Settings, memory_files: MemoryFiles) -> None:
        self._main = main
        self._ledger = ledger
        self._settings = settings
        self._memory_files = memory_files

    def undo(self, name: str) -> Entry:
        """Take back the batch or the change that `find_batch` finds. Return the first new version of a file."""
        new_versions = NoteUndo(self._ledger, self._memory_files).undo(find_batch(self._ledger, name))
        return next((version for version in new_versions if not moved_to(version)), new_versions[0])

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
        # The editor was shown the text without its secrets. Only a recognised key's placeholder says which one it is.
        if on_disk and text is not None and self._settings.secrets.redact_known(on_disk) != on_disk:
            raise RequestError("request.holds_key", path=path)
        if not version and text is None:
            raise NotFoundError("request.no_note", name=path)
        if version and not versions.differs_from_version(version, text):
            return version
        return self._memory_files.commit_edit(path, text)

    def plan_share(self, name: str) -> SharePlan:
        """Say which note a name means, and which groups would hear it."""
        groups = []
        for channel in self._settings.config.channels.configured.values():
            admitted = dict.fromkeys(map(str, channel.groups + channel.own_groups))
            groups += [f"{channel.app.title} {group}" for group in admitted]
        return SharePlan(versions.path_of(self._shareable_version(name)), groups)

    def share(self, name: str) -> Entry:
        """Let groups hear a note."""
        version = self._shareable_version(name)
        path = versions.path_of(version)
        if version.audience == "shared":
            return version
        return self._memory_files.commit(FileChange(path, self._memory_files.read(path), "owner", audience="shared"))

    def unshare(self, name: str) -> Entry:
        """Take a note back from the groups. `Narrower` then takes what they have made of it."""
        version = provenance.find_version(self._ledger, name)
        path = versions.path_of(version)
        if PERSONA_FILES.get(path) == "shared":
            raise RequestError("request.always_shared", path=path)
        if version.audience != "shared":
            return version
        return self._memory_files.commit(FileChange(path, self._memory_files.read(path), "owner", audience="owner"))

    def _shareable_version(self, name: str) -> Entry:
        version = provenance.find_version(self._ledger, name)
        path = versions.path_of(version)
        if audiences.of_path(path) != "owner" or path == "user.md":
            raise RequestError("request.unshareable", path=path)
        return version
