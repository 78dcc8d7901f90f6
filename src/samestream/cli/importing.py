"""Importing a file: all of it is checked before any of it is sent."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from samestream.cli.output import reporter
from samestream.client.connection import Connection
from samestream.core import api, limits
from samestream.home.folder import Home
from samestream.memory import jsonl
from samestream.words import SamestreamError, tell


def bring_in(home: Home, path: str) -> tuple[int, int]:
    """Gives how many messages were added, and how many were there already. What is sent is what was checked."""
    home.prepare()
    with tempfile.TemporaryFile(dir=home.address.parent) as checked, reporter() as report:
        total = 0
        try:
            given = sys.stdin.fileno() if path == "-" else Path(path).expanduser()
            with open(given, encoding="utf-8-sig", errors="surrogateescape", closefd=path != "-") as file:
                size = Path(path).expanduser().stat().st_size if path != "-" else 0
                for count, batch in _batches(jsonl.read(file, path)):
                    total += count
                    checked.write(b"%d %b\n" % (count, batch))
                    if size > 5 * limits.MESSAGE_BYTES:
                        report(
                            api.Progress(
                                tell("import.checking"), min(os.lseek(file.fileno(), 0, os.SEEK_CUR), size), size
                            )
                        )
        except OSError as error:
            raise SamestreamError("import.unreadable", path=path, why=error.strerror) from error
        checked.seek(0)
        sent = added = 0
        with Connection(home) as connection:
            try:
                for line in checked:
                    size_of_batch, _, batch = line.partition(b" ")
                    added += connection.call("POST", "/v1/imports", api.Added, msgspec.Raw(batch)).added
                    sent += int(size_of_batch)
                    report(api.Progress(tell("import.adding", sent=sent, total=total), sent * 1000 // total, 1000))
            except (SamestreamError, KeyboardInterrupt) as error:
                raise SamestreamError("import.cut_off", why=error, sent=sent, total=total) from error
    return added, total - added


def _batches(messages: Iterable[api.Incoming]) -> Iterator[tuple[int, bytes]]:
    batch: list[bytes] = []
    size = 0
    for message in messages:
        batch.append(msgspec.json.encode(message))
        size += len(batch[-1])
        if len(batch) == limits.IMPORT_BATCH or size > limits.MESSAGE_BYTES:
            yield len(batch), b"[%b]" % b",".join(batch)
            batch, size = [], 0
    if batch:
        yield len(batch), b"[%b]" % b",".join(batch)
