"""Forgetting and erasing. The files change first, so that after a crash no file can bring erased words back."""

from collections.abc import Sequence
from contextlib import suppress

from samestream.agent.bench.head import BenchHead
from samestream.agent.erasure.preparation import PreparedErasure, summary_drafts
from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.agent.turn.notices import PendingNotices
from samestream.core.api.erasure import ErasureRequest
from samestream.core.channels.chat_message import post_names
from samestream.core.entries import MAIN, Actor, Entry, EntryDraft, Erase, Forget, Imported, Seclusion
from samestream.core.erasure.text_matches import to_comparable
from samestream.core.history import entry_text
from samestream.core.imports.second_import import erased_name
from samestream.core.memory import note_paths, versions
from samestream.core.memory.lineage import traces_of
from samestream.errors import SamestreamError
from samestream.home import backup_records
from samestream.ledger.store import Ledger
from samestream.memory import erase_leftovers, files, postponed_lines
from samestream.memory.working_tree import WorkingTree
from samestream.work.sandbox import scratch
from samestream.work.undo import erasing as undo_erasing

MAX_CITES_PER_ENTRY = 5000


class Eraser:
    """This carries out a forget or an erase that has been planned. `head` is that of the main bench."""

    def __init__(
        self,
        writer: LedgerWriter,
        ledger: Ledger,
        settings: Settings,
        tree: WorkingTree,
        notices: PendingNotices,
        head: BenchHead,
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._settings = settings
        self._tree = tree
        self._notices = notices
        self._head = head

    def carry_out(
        self,
        request: ErasureRequest,
        prepared: PreparedErasure,
        mark: Erase | Forget | Seclusion | None = None,
        after: Sequence[EntryDraft] = (),
    ) -> None:
        """Change the files, then commit the marks that take the planned entries away, followed by `after`.

        A `mark` takes the place of the plain forget or erase.
        """
        gone = set(prepared.plan.gone)
        drafts = [*self._rewrite_files(request, prepared), *summary_drafts(prepared.summaries)]
        messages = self._ledger.get_many(seq for seq in gone if request.erase and prepared.plan.gone[seq] == "message")
        if request.erase:
            self._wipe_traces(request, prepared, messages)

        mark = mark or (
            Erase((*post_names(messages), *self._imported_names(request, prepared))) if request.erase else Forget()
        )
        entries = self._writer.commit(MAIN, [*drafts, *erasure_marks(mark, "owner", sorted(gone)), *after])
        self._notices.discard(gone)

        new_versions = [entry for entry in entries if entry.kind == "memory_commit"]
        with suppress(SamestreamError):  # The next start or request makes up for it.
            if new_versions:
                self._tree.record_written(new_versions[-1])
            self._head.refresh()

    def _imported_names(self, request: ErasureRequest, prepared: PreparedErasure) -> list[str]:
        """Name the imported messages that go, so that no later import brings them back. An undone import may return."""
        if any(prepared.plan.gone.get(seq) == "import" for seq in request.seqs):
            return []
        imported = self._ledger.get_many(seq for seq, kind in prepared.plan.gone.items() if kind == "imported")
        return [erased_name(entry.body) for entry in imported if isinstance(entry.body, Imported)]

    def _rewrite_files(self, request: ErasureRequest, prepared: PreparedErasure) -> list[EntryDraft]:
        """Change the files on the disk, and return their new versions."""
        drafts = []
        for path, text in prepared.texts.items():
            base = self._ledger.version(path)
            if base and path in prepared.postponed:
                struck = prepared.plan.struck.get(base.seq, ())
                postponed_lines.postpone(self._settings.home, path, versions.text_of(base) or "", struck)
            else:
                files.write(self._settings.home, path, text)
            if path in prepared.vanishing and request.erase:
                continue  # A version that records the deletion would keep the file's name.
            stored_text = self._settings.redact(text) if text else text
            traces = None if note_paths.is_snapshot(path) else traces_of(base, self._ledger.get)
            if base and traces is not None:
                traces = traces | prepared.plan.lines.returning_traces(base)
            drafts.append(versions.draft_version(path, base, stored_text, "owner", silent=True, traces=traces))
        return drafts

    def _wipe_traces(self, request: ErasureRequest, prepared: PreparedErasure, messages: Sequence[Entry]) -> None:
        """Take the words out of the input history, the logs, and the copies that commands and undos use."""
        note_name = to_comparable(request.note or "")

        def holds_words(text: str) -> bool:
            """Match the erased words, and any typed command that names the erased note."""
            if prepared.plan.holds(text):
                return True
            is_command = text.startswith("/")
            return bool(note_name) and is_command and note_name in to_comparable(text)

        deleted = [path for path, text in prepared.texts.items() if text is None]
        erase_leftovers.wipe_traces(self._settings.home, holds_words, map(entry_text.describe, messages), deleted)
        if request.with_files:
            erase_leftovers.delete_from_workspace(self._settings.home, prepared.leftovers.deletable)
        if prepared.takes_hand_edit or (request.with_files and prepared.leftovers.deletable):
            backup_records.record_file_erase(self._settings.home, self._ledger.head.seq)
        if prepared.plan.gone:
            scratch.erase_attachments(self._settings.home, set(prepared.plan.gone))
            undo_erasing.erase_from(self._settings.home, prepared.plan.gone, prepared.plan.holds)


def erasure_marks(body: Erase | Forget | Seclusion, actor: Actor, seqs: Sequence[int]) -> list[EntryDraft]:
    """Return entries that cite all of `seqs`. Where it takes several, only the first has the body's fields."""
    drafts = []
    for start in range(0, len(seqs), MAX_CITES_PER_ENTRY):
        mark = body if start == 0 else type(body)()
        cites = tuple(seqs[start : start + MAX_CITES_PER_ENTRY])
        drafts.append(EntryDraft(mark, actor, cites, "shared"))
    return drafts
