"""Closing a visit: its snapshot where that is allowed, its erasure if it was `instant`, and one calm line."""

from samestream.agent.erasure.eraser import erasure_marks
from samestream.agent.erasure.scrubber import Scrubber
from samestream.agent.live_updates import Emit
from samestream.agent.live_visit import LiveVisit
from samestream.agent.trust.snapshot_writer import SnapshotWriter
from samestream.agent.turn.notices import PendingNotices, farewell_of
from samestream.core.channels import admission
from samestream.core.entries import Closed, Entry, EntryDraft, Erase, Message, Reply, Turn
from samestream.core.erasure.plan import PASSAGE, plain
from samestream.core.memory import versions
from samestream.errors import FileError, SamestreamError
from samestream.home.folder import Home
from samestream.i18n import Phrase
from samestream.ledger import benches
from samestream.ledger.store import Ledger
from samestream.memory import erasure


class VisitEnd:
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
        """No model is asked for the snapshot if the close is hurried, trust was taken back or the budget is spent."""
        state = self._live_visit.state
        snapshot = None
        had_talk = state.spoke and not state.held and not state.terms.unattended
        if had_talk and state.contract.permissions.emit_snapshots:
            try:
                snapshot = await self._snapshot_writer.write(not (hurried or state.is_void or state.is_spent), emit)
            except FileError as error:
                self._notices.add(Phrase("notice.no_snapshot", why=error))
        if self._live_visit.state.phase != "CLOSED":
            self.record_closed(snapshot)

    def record_closed(self, snapshot: Entry | None) -> None:
        """If a phrase closed the visit, the calm line is also the reply to that."""
        state = self._live_visit.state
        erasures = self._erasures() if state.contract.scope == "instant" else []
        closed = Closed(state.why or "time", state.terms.contract.scope, state.spoke, state.terms.unattended)
        drafts = [*erasures, EntryDraft(closed, cites=(snapshot.seq,) if snapshot else ())]
        if state.phrase in self._ledger.waiting():
            reply = Reply(str(farewell_of(closed, versions.path_of(snapshot))))
            drafts += [EntryDraft(Turn(), cites=(state.phrase,)), EntryDraft(reply, cites=(-2, state.phrase))]
        made = self._live_visit.append(*drafts)
        self._notices.discard({seq for draft in erasures for seq in draft.cites})
        if made[-1].kind == "reply":
            self._notices.discard([made[-3].seq])
        try:
            self._scrubber.finish()
        except SamestreamError as error:
            self._notices.add(Phrase("notice.plain", why=error))

    def _erasures(self) -> list[EntryDraft]:
        """The words leave the input history and the logs first."""
        found = benches.words_of(self._ledger, self._live_visit.view.visit)
        if not found:
            return []
        typed = [entry.body.text for entry in found if isinstance(entry.body, Message)]
        passages = [text for text in map(plain, typed) if len(text.encode()) >= PASSAGE]
        self._scrubber.begin()
        typed += [f"/say {text}" for text in typed]
        erasure.wipe(self._home, lambda text: any(map(plain(text).__contains__, passages)), typed, [])
        return erasure_marks(Erase(admission.posts(found)), "resident", [entry.seq for entry in found])
