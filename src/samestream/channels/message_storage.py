"""This module stores a chat message on the ledger: once only, with its files and the talk that came before it."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple, TypeAlias

from samestream.channels.adapter import CLOCK_SKEW_SECONDS, Adapter
from samestream.channels.downloads import download_files
from samestream.core.channels.answers_and_bursts import BURST_SECONDS
from samestream.core.channels.chat_message import ChatMessage, RemoteFile, post_name, words_digest
from samestream.core.channels.guest_limits import GUEST_BYTES_PER_DAY, GUEST_FILES_TIMEOUT_SECONDS
from samestream.core.channels.overheard_talk import MAX_OVERHEARD_LINES, MAX_QUOTE_CHARS, latest_overheard
from samestream.core.entries import Quote, Via
from samestream.core.media.attachments import IncomingFile
from samestream.core.media.file_limits import MAX_MESSAGE_FILES_BYTES
from samestream.ledger.store import Ledger
from samestream.resident.turn.incoming_message import IncomingMessage

# This is `Resident.accept_message`. It takes a lane, a message, its files and a pause, and returns the message's seq.
AcceptMessage: TypeAlias = Callable[[int, IncomingMessage, Sequence[IncomingFile], float], Awaitable[int]]

MAX_REMEMBERED_VERSIONS = 500


class StoredVersion(NamedTuple):
    """This says with which text a message was stored."""

    post: str  # This names the message through all its edits.
    digest: str


class MessageStorage:
    """This turns the messages of one chat app into messages for the resident."""

    def __init__(self, name: str, adapter: Adapter, ledger: Ledger, accept_message: AcceptMessage) -> None:
        self._name = name
        self._adapter = adapter
        self._ledger = ledger
        self._accept_message = accept_message
        self._overheard_by_line: dict[str, deque[Quote]] = defaultdict(lambda: deque(maxlen=MAX_OVERHEARD_LINES))
        # This counts the bytes of guests' files, by chat and day.
        self._guest_bytes: Counter[tuple[int, date]] = Counter()
        self._stored_versions: deque[StoredVersion] = deque(maxlen=MAX_REMEMBERED_VERSIONS)

    def overhear(self, message: ChatMessage) -> None:
        """Keep a room's talk in memory. It reaches the ledger only with a message that addresses the persona."""
        if not message.text:
            return
        text = message.text[:MAX_QUOTE_CHARS]
        quote = Quote("overheard", message.speaker, text, post_name(self._name, message))
        self._overheard_by_line[self._line_of(message)].append(quote)

    def key_if_new(self, message: ChatMessage) -> str | None:
        """Return the key to store the message under, or None if it is stored already or has been erased."""
        post = post_name(self._name, message)
        digest = words_digest(message)
        if self._ledger.is_post_erased(post):
            return None
        key = f"{post}/{digest}"
        if message.edited:
            if self._is_unchanged(post, digest, key):
                return None
            # The time keeps an edit back to an earlier text apart from that earlier version.
            key += f"/{message.at}"
        if self._ledger.message_with_key(key):
            return None
        return key

    def prepare(self, message: ChatMessage, key: str, chat_seq: int, *, is_guest: bool) -> IncomingMessage:
        """Return the message as the resident takes it, with what was overheard before it among its quotes."""
        line = self._line_of(message)
        overheard = latest_overheard(self._overheard_by_line[line])
        return IncomingMessage(
            text=message.text,
            key=key,
            line=line,
            at=datetime.fromtimestamp(message.at, UTC),
            guest=message.speaker if is_guest else None,
            quotes=(*overheard, *self._safe_quotes(message)),
            via=Via(message.id, message.thread),
            chat=chat_seq,
        )

    async def store(self, lane: int, message: ChatMessage, incoming: IncomingMessage) -> int:
        """Store the message that `prepare` made, with its files, and return its seq."""
        seq = await self._accept_with_files(lane, incoming, message.files)
        del self._overheard_by_line[incoming.line]
        self._stored_versions.append(StoredVersion(post_name(self._name, message), words_digest(message)))
        return seq

    async def _accept_with_files(self, lane: int, incoming: IncomingMessage, remote_files: Sequence[RemoteFile]) -> int:
        """Download the files and hand the message to the resident.

        Every later message waits meanwhile, so a guest's files get little time. They also have a daily allowance.
        """
        is_guest = incoming.guest is not None
        chat_day = (incoming.chat, incoming.at.date())
        max_bytes = MAX_MESSAGE_FILES_BYTES
        timeout = None
        if is_guest:
            max_bytes = min(max_bytes, GUEST_BYTES_PER_DAY - self._guest_bytes[chat_day])
            timeout = GUEST_FILES_TIMEOUT_SECONDS
        try:
            async with asyncio.timeout(timeout):
                files = await download_files(self._adapter, remote_files, max_bytes)
                if is_guest:
                    self._guest_bytes[chat_day] += sum(len(file.data) for file in files)
                return await self._accept_message(lane, incoming, files, BURST_SECONDS)
        except TimeoutError:
            # The message is stored without its files, and each file's `lack` says why.
            files = [IncomingFile(remote_file.name, lack="slow") for remote_file in remote_files]
            return await self._accept_message(lane, incoming, files, BURST_SECONDS)

    def _is_unchanged(self, post: str, digest: str, unedited_key: str) -> bool:
        """Return whether an edit leaves the text as it was last stored. Services report such edits too."""
        for version in reversed(self._stored_versions):
            if version.post == post:
                return version.digest == digest
        return bool(self._ledger.message_with_key(unedited_key))

    def _safe_quotes(self, message: ChatMessage) -> list[Quote]:
        """Return the message's quotes, without the first message of its thread if that may have been erased.

        Nobody chose to quote that message, and it would bring the erased text back to the ledger.
        """
        if message.implied and self._has_erased_since(message.implied):
            return [quote for quote in message.quotes if quote.how != "replied"]
        return list(message.quotes)

    def _has_erased_since(self, service_time: float) -> bool:
        erasures = self._ledger.last(1, ["erase", "forget"])
        if not erasures:
            return False
        erased_at = erasures[0].at / 1000
        return erased_at + CLOCK_SKEW_SECONDS > service_time

    def _line_of(self, message: ChatMessage) -> str:
        return f"{self._name}/{message.chat}/{message.thread}"
