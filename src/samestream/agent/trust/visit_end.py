"""Closing a visit: its snapshot where that is allowed, its erasure if it was `instant`, and its farewell."""

from samestream.agent.erasure.eraser import erasure_marks
from samestream.agent.erasure.scrubber import Scrubber
from samestream.agent.live_updates import Emit
from samestream.agent.live_visit import LiveVisit
from samestream.agent.trust.snapshot_writer import SnapshotWriter
from samestream.agent.turn.notices import PendingNotices, farewell_of
from samestream.core.channels.chat_message import post_names
from samestream.core.entries import Closed, Entry, EntryDraft, Erase, Message, Reply, Turn
from samestream.core.erasure.text_matches import MIN_UNIQUE_BYTES, to_comparable
from samestream.core.memory import versions
from samestream.errors import FileError, SamestreamError
from samestream.home.folder import Home
from samestream.i18n import Phrase
from samestream.ledger.retractions import forgotten_off_the_record
from samestream.ledger.store import Ledger
from samestream.ledger.visits import erasable_entries_of
from samestream.memory import erase_leftovers
from samestream.work.sandbox import scratch
from samestream.work.undo import store as undo_store


class VisitEnd:
    """This closes one visit, and keeps or erases its words as the contract says."""

    def __init__(
        self,
        live_visit: LiveVisit,
        ledger: Ledger,
        home: Home,
        notices: PendingNotices,
        scrubber: Scrubber,
        snapshot_writer: SnapshotWriter,
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._home = home
        self._notices = notices
        self._scrubber = scrubber
        self._snapshot_writer = snapshot_writer

    async def close(self, hurried: bool, emit: Emit) -> None:
        """Write the snapshot if the visit gets one, and record that the visit is closed.

        No model is asked for the snapshot if the close is hurried, trust was taken back or the budget is spent.
        """
        state = self._live_visit.state
        snapshot = None
        had_talk = state.spoke and not state.held and not state.terms.unattended
        if had_talk and state.contract.permissions.emit_snapshots:
            ask_model = not (hurried or state.is_void or state.is_budget_spent)
            try:
                snapshot = await self._snapshot_writer.write(ask_model, emit)
            except FileError as error:
                self._notices.add(Phrase("notice.no_snapshot", why=error))
        if self._live_visit.state.phase != "CLOSED":
            self.record_closed(snapshot)

    def record_closed(self, snapshot: Entry | None) -> None:
        """Append the close, after any erasure. If a phrase closed the visit, the farewell is the reply to it."""
        state = self._live_visit.state
        erasures = self._erasures() if state.contract.scope == "instant" else []
        closed = Closed(state.close_reason or "time", state.terms.contract.scope, state.spoke, state.terms.unattended)
        drafts = [*erasures, EntryDraft(closed, cites=(snapshot.seq,) if snapshot else ())]
        if state.farewell_seq in self._ledger.unanswered_messages():
            farewell = Reply(str(farewell_of(closed, versions.path_of(snapshot))))
            drafts.append(EntryDraft(Turn(), cites=(state.farewell_seq,)))
            drafts.append(EntryDraft(farewell, cites=(-2, state.farewell_seq)))  # The -2 counts back to the close.

        entries = self._live_visit.append(*drafts)
        self._notices.discard({seq for draft in erasures for seq in draft.cites})
        if entries[-1].kind == "reply":
            closed_entry = entries[-3]
            self._notices.discard([closed_entry.seq])  # The reply has already said it.

        if not erasures:
            return
        try:
            self._scrubber.finish_soon()
        except SamestreamError as error:
            self._notices.add(Phrase("notice.plain", why=error))

    def _erasures(self) -> list[EntryDraft]:
        """Wipe the visit's words from the input history and the logs, and return the entries that erase them."""
        entries = erasable_entries_of(self._ledger, self._live_visit.view.visit)
        visit_before = self._live_visit.state.terms.off_record
        if visit_before:
            entries += forgotten_off_the_record(self._ledger, since=visit_before)
        if not entries:
            return []
        texts = [entry.body.text for entry in entries if isinstance(entry.body, Message)]
        # A short text would also match lines that have nothing to do with this visit.
        passages = [text for text in map(to_comparable, texts) if len(text.encode()) >= MIN_UNIQUE_BYTES]

        def holds_passage(text: str) -> bool:
            plain_text = to_comparable(text)
            return any(passage in plain_text for passage in passages)

        self._scrubber.begin()
        typed_lines = texts + [f"/say {text}" for text in texts]
        erase_leftovers.wipe_traces(self._home, holds_passage, typed_lines, [])
        seqs = {entry.seq for entry in entries}
        scratch.erase_attachments(self._home, seqs)
        undo_store.discard_records_of(self._home, seqs)
        return erasure_marks(Erase(post_names(entries)), "resident", sorted(seqs))
