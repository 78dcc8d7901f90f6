"""This module collects what a backup or an export could not read, so that the rest is saved all the same."""

from collections.abc import Iterator
from contextlib import contextmanager

from samestream.errors import FileError, SamestreamError


class Omissions:
    """These are the reasons why something is left out. A move may leave nothing out, so for it they are `fatal`."""

    def __init__(self, *, fatal: bool = False) -> None:
        self.is_fatal = fatal
        self.reasons: list[str] = []

    def add(self, error: SamestreamError) -> None:
        if self.is_fatal:
            raise error
        if str(error) not in self.reasons:
            self.reasons.append(str(error))

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Record a file that the block cannot read, and go on after the block."""
        try:
            yield
        except FileError as error:
            self.add(error)
