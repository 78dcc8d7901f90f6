"""This module lets jobs, webhooks and the results of orders begin a turn."""

from collections.abc import Sequence
from datetime import UTC

from samestream.agent.settings import Settings
from samestream.core.entries import Entry, EntryDraft, Message, Origin, Source
from samestream.core.timestamps import to_datetime
from samestream.core.trust import audiences
from samestream.home.clock import now
from samestream.resident.trust.visit_manager import VisitManager
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.incoming_message import clock_text


class Triggers:
    """This begins the turns that no person's message begins.

    The turn runs in the visit from which its work was asked for, if that visit can be resumed. Otherwise an
    unattended visit is opened for it, under the same contract.
    """

    def __init__(self, settings: Settings, visit_manager: VisitManager, inbox: Inbox) -> None:
        self._settings = settings
        self._visit_manager = visit_manager
        self._inbox = inbox

    def open_visit_for(self, origin: Origin) -> None:
        """Renew the owner's visit if a turn of this origin would, so that `begin_turn` then makes only one commit."""
        self._visit_manager.resume_visit_of(origin)

    def begin_turn(
        self,
        source: Source,
        text: str,
        key: str,
        cause: Entry | None = None,
        before: Sequence[EntryDraft] = (),
        after: Sequence[EntryDraft] = (),
        quoted: Sequence[int] = (),
    ) -> int:
        """Store the message in one commit with `before` and `after`, which must have their views. Return its seq.

        The message goes when its `cause` is erased, or any entry that its source has `quoted`.
        """
        clock = clock_text(to_datetime(now(), UTC), self._settings.zone)
        body = Message(text, clock, line=key, key=key, source=source)
        audience = cause.audience if cause and cause.audience in audiences.NARROW_AUDIENCES else None
        within = [EntryDraft(body, "resident", (cause.seq, *quoted) if cause else (), audience), *after]
        live_visit = self._visit_manager.resume_visit_of(source.origin)
        if live_visit:
            appended = live_visit.append(*before, *within)
        else:
            appended = self._visit_manager.open_unattended(source.origin.contract, before, within)
        self._inbox.make_way()
        self._inbox.wake()
        return next(entry.seq for entry in appended if entry.kind == "message")
