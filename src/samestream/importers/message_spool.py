"""This module keeps an import's messages on the disk between checking them and sending them.

The source is thus read only once, and what is sent is exactly what was checked, even if the source changes meanwhile.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import IO

import msgspec

from samestream.core.api.imports import ImportMessage
from samestream.core.imports.size_limits import IMPORT_BATCH_MESSAGES
from samestream.core.recall.ranks import CONVERSATION_PAUSE_MS

# The resident does nothing else while it stores a batch.
BATCH_BYTES = 50_000
# Clocks differ, so a message of one conversation may seem this much older than the one before it.
MAX_SKEW_SECONDS = 60
# A silence this long ends a conversation, as it does for recall.
MAX_SILENCE_SECONDS = CONVERSATION_PAUSE_MS / 1000


@dataclass(slots=True)
class _Conversation:
    """This locates consecutive messages in the spool's file, which are sent together and in their order."""

    started_at: float
    offset: int
    message_count: int = 0


class Spool:
    """This stores messages in a file, one on each line, and gives them back in batches."""

    def __init__(self, file: IO[bytes]) -> None:
        self.total = 0
        self.owner_count = 0  # This many of the messages are the owner's own words.
        self._file = file
        self._conversations: list[_Conversation] = []
        self._earliest = float("inf")
        self._latest = float("-inf")

    @property
    def time_span(self) -> tuple[datetime, datetime]:
        """Return the local times of the earliest message and the latest. The spool must not be empty."""
        return datetime.fromtimestamp(self._earliest), datetime.fromtimestamp(self._latest)

    def fill(self, messages: Iterable[ImportMessage], *, by_date: bool) -> Iterator[int]:
        """Store the messages, and yield their count now and then. Nothing is stored unless the caller iterates.

        With `by_date`, conversations are later sent oldest first. Exports list the newest first, but what was said
        later must come later on the ledger. Without it, the order stays as it is.
        """
        previous_at = None
        for message in messages:
            at = message.at.timestamp()
            if previous_at is None or (by_date and _begins_conversation(at - previous_at)):
                self._conversations.append(_Conversation(at, self._file.tell()))
            self._store(message, at)
            previous_at = at
            if self.total % IMPORT_BATCH_MESSAGES == 0:
                yield self.total
        self._file.flush()

    def batches(self) -> Iterator[list[msgspec.Raw]]:
        """Yield the messages, still encoded, in batches that are small enough for the resident to store in a moment."""
        batch = []
        batch_bytes = 0
        for line in self._lines():
            batch.append(msgspec.Raw(line))
            batch_bytes += len(line)
            if len(batch) == IMPORT_BATCH_MESSAGES or batch_bytes > BATCH_BYTES:
                yield batch
                batch = []
                batch_bytes = 0
        if batch:
            yield batch

    def _store(self, message: ImportMessage, at: float) -> None:
        self._file.write(msgspec.json.encode(message) + b"\n")
        self._conversations[-1].message_count += 1
        self.total += 1
        if message.own:
            self.owner_count += 1
        self._earliest = min(self._earliest, at)
        self._latest = max(self._latest, at)

    def _lines(self) -> Iterator[bytes]:
        for conversation in sorted(self._conversations, key=lambda conversation: conversation.started_at):
            self._file.seek(conversation.offset)
            for _ in range(conversation.message_count):
                yield self._file.readline()


def _begins_conversation(seconds_since_previous: float) -> bool:
    return not -MAX_SKEW_SECONDS < seconds_since_previous < MAX_SILENCE_SECONDS
