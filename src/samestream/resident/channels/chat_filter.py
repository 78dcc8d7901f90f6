"""This module keeps local-only text from the chat apps. Their services read all that passes, as a cloud model does."""

from collections.abc import Iterable
from typing import TypeVar

from msgspec import Struct

from samestream.agent.settings import Settings
from samestream.agent.turn.notices import PendingNotices
from samestream.core.api.erasure import RestorationResult
from samestream.core.api.status import Status
from samestream.core.api.work import WorkUpdates
from samestream.core.channels.local_text import Mask, masked
from samestream.core.entries import Audience, Body, Entry
from samestream.core.memory.batches import moved_to
from samestream.core.trust import audiences
from samestream.errors import RequestError, SamestreamError
from samestream.i18n import Phrase, tell
from samestream.ledger import tasks
from samestream.ledger.retractions import as_heard
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItems
from samestream.resident.channels.chats import Chats

T = TypeVar("T")

# The `seq` of these records is a place in the ledger. That of any other is the entry whose text it shows.
RECORDS_OF_NO_ENTRY = (Status, WorkUpdates, RestorationResult)
MAX_MOVES_FOLLOWED = 20


class ChatFilter:
    """This judges by the audiences that things have now. A `chat` of 0 is a terminal or a page, which hears all."""

    def __init__(
        self, ledger: Ledger, settings: Settings, chats: Chats, work_items: WorkItems, notices: PendingNotices
    ) -> None:
        self._ledger = ledger
        self._settings = settings
        self._chats = chats
        self._work_items = work_items
        self._notices = notices

    def listener(self, chat: int) -> Audience:
        """Return the narrowest audience that the chat's service may be told."""
        if not chat:
            return audiences.HEARS_EVERYTHING
        config = self._settings.config
        app = config.channels.configured.get(self._chats[chat].channel)
        if app and app.allow_local_only:
            return audiences.HEARS_EVERYTHING
        return audiences.owner_audience(private=not config.memory.private_local_only, local=False)

    def hears(self, chat: int, audience: Audience) -> bool:
        return audiences.hears(self.listener(chat), audience)

    def hears_entry(self, chat: int, entry: Entry) -> bool:
        return self.hears(chat, as_heard(self._ledger, [entry])[0].audience)

    def heard_among(self, chat: int, seqs: Iterable[int]) -> list[int]:
        return [entry.seq for entry in self._ledger.get_many(seqs) if self.hears_entry(chat, entry)]

    def notices(self, chat: int, notices: Iterable[Phrase]) -> list[Phrase]:
        """Return the notices that the chat may be told. The others go back, to wait for a terminal or a page."""
        told = []
        for notice in notices:
            if self.hears(chat, audiences.narrowest(notice.audience, [audiences.of_paths_in(str(notice))])):
                told.append(notice)
            else:
                self._notices.add(notice)
        return told

    def response(self, chat: int, value: T) -> T:
        """Return what a route has answered, with a mark in place of each text that the chat may not be told."""
        return masked(value, Mask(self.listener(chat), self._audience_of, tell("channel.local_mark")))

    def refusal(self, chat: int, error: SamestreamError) -> SamestreamError:
        """Return the error, or another in its place if it names a file that the chat may not be told of."""
        if self.hears(chat, audiences.of_paths_in(str(error))):
            return error
        return RequestError("request.local_refusal")

    def _audience_of(self, record: Struct) -> Audience:
        found = [audiences.owner_audience(private=False, local=getattr(record, "local_only", False))]
        seq = getattr(record, "seq", None)
        if seq and not isinstance(record, RECORDS_OF_NO_ENTRY):
            found += self._audiences_of_entry(seq)
        path = getattr(record, "path", None)
        if path:
            found.append(self._audience_of_file(path))
        return audiences.narrowest("owner", found)

    def _audiences_of_entry(self, seq: int) -> list[Audience]:
        """Return an entry's audience. A job or an order is shown with what came of it, so that counts too."""
        item = self._work_items.get(Body, seq)
        if not item:
            return [entry.audience for entry in as_heard(self._ledger, self._ledger.get_many([seq]))]
        found = [entry.audience for entry in (item.entry, item.outcome) if entry]
        task_visit = tasks.visit_of_task(self._ledger, seq)
        if task_visit:
            found.append(tasks.progress_of(self._ledger, task_visit).audience)
        return found

    def _audience_of_file(self, path: str) -> Audience:
        """Return the audience of the place that a file has now, so that a move also covers its earlier versions."""
        for _ in range(MAX_MOVES_FOLLOWED):
            version = self._ledger.version(path)
            if not version or not moved_to(version):
                break
            path = moved_to(version)
        return audiences.of_path(path)
