"""Messages, checked and kept on the disk until they are sent. What is sent is what was checked."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import IO

import msgspec

from samestream.core import limits
from samestream.core.api.imports import ImportMessage
from samestream.core.recall.ranks import PAUSE

SKEW = 60  # seconds by which a message may seem older than the one before it


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.total, self.own = file, 0, 0
        self._runs: list[list[float]] = []  # of each stretch of talk: its time, its place in the file and its length
        self._span = [float("inf"), float("-inf")]

    @property
    def span(self) -> list[datetime]:
        return [datetime.fromtimestamp(each) for each in self._span]

    def fill(self, messages: Iterable[ImportMessage], by_date: bool) -> Iterator[int]:
        """Gives the count now and then. Exports list the newest talk first, but a later word must be the last."""
        last = None
        for message in messages:
            at = message.at.timestamp()
            if last is None or (by_date and not -SKEW < at - last < PAUSE / 1000):
                self._runs.append([at, self._file.tell(), 0])
            self._file.write(msgspec.json.encode(message) + b"\n")
            self._runs[-1][2] += 1
            self.total, self.own, last = self.total + 1, self.own + message.own, at
            self._span = [min(self._span[0], at), max(self._span[1], at)]
            if not self.total % limits.IMPORT_BATCH:
                yield self.total
        self._file.flush()

    def batches(self) -> Iterator[list[msgspec.Raw]]:
        batch, size = [], 0
        for _, place, length in sorted(self._runs):
            self._file.seek(int(place))
            for _ in range(int(length)):
                batch.append(msgspec.Raw(line := self._file.readline()))
                if len(batch) == limits.IMPORT_BATCH or (size := size + len(line)) > limits.MESSAGE_BYTES:
                    yield batch
                    batch, size = [], 0
        if batch:
            yield batch
