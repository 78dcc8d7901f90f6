"""How jobs, webhooks and results reach the inbox, and how the owner is told of things without a model."""

from collections.abc import Sequence
from datetime import UTC

from samestream.agent.services import Services
from samestream.core.entries import Body, Bulletin, Chat, Entry, EntryDraft, Message, Source, View
from samestream.core.times import dated
from samestream.core.trust import audiences
from samestream.home.clock import now
from samestream.ledger import benches
from samestream.ledger.work import WorkItem
from samestream.resident.channels.chats import Chats
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.incoming_message import clock_of
from samestream.work.actions.send import posted


class Triggers:
    def __init__(self, services: Services, inbox: Inbox, chats: Chats) -> None:
        self._services, self._ledger, self._inbox, self._chats = services, services.writer.ledger, inbox, chats

    @property
    def chats(self) -> dict[int, Chat]:
        return {
            seq: chat for seq, chat in self._chats.items() if chat.channel in self._services.config.channels.configured
        }

    def begin(
        self,
        source: Source,
        text: str,
        key: str,
        cause: Entry | None = None,
        before: Sequence[EntryDraft] = (),
        after: Sequence[EntryDraft] = (),
    ) -> int:
        """A turn, in one commit with those others, which must have their views. Gives its message."""
        body = Message(text, clock_of(dated(now(), UTC), self._services), key, key, source=source)
        audience = cause.audience if cause and cause.audience in audiences.NARROW else None
        within = [EntryDraft(body, "resident", (cause.seq,) if cause else (), audience), *after]
        visit_manager = self._inbox.visit_manager
        if live_visit := visit_manager.attending(source.origin):
            made = live_visit.append(*before, *within)
        else:
            made = visit_manager.unattended(source.origin.contract, before, within)
        self._inbox.operations.give_way()
        self._inbox.wake()
        return next(entry.seq for entry in made if entry.kind == "message")

    def is_revoked(self, item: WorkItem[Body], lane: int) -> bool:
        """Whether the trust that it rests on was taken back after it was last marked."""
        since = max(item.seq, item.marked.seq if item.marked else 0)
        return benches.is_revoked_since(self._ledger, since, lane)


def told(text: str, cause: Entry, chat: int = 0) -> list[EntryDraft]:
    return posted(EntryDraft(Bulletin(text), cites=(cause.seq,), view=aside(cause)), chat)


def aside(cause: Entry) -> View:
    """On the bench of what it tells of. On the main one it is in no visit."""
    return View(cause.visit if cause.bench else 0, cause.audience, cause.bench)
