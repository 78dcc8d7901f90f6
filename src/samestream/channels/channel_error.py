"""This module holds the errors that an adapter raises, whichever service it speaks to."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias

from samestream.core.channels.retries_and_resends import growing_pause_seconds
from samestream.i18n import Phrase

ErrorKind: TypeAlias = Literal[
    "no_token",  # A secret that the app needs is not set.
    "no_library",  # The app's extra is not installed.
    "token",  # A secret is malformed, or the service rejects it.
    "setting",  # The bot is not set up for this at the service.
    "network",  # The request did not reach the service.
    "conflict",  # Another program is listening as the same bot.
    "wait",  # The service asks for a pause.
    "doubt",  # The request may or may not have taken effect.
    "refused",  # The service will not do this.
    "moved",  # The chat has a new id, which is the error's detail.
]


class ChannelError(Exception):
    """This reports a failure of a chat app. For a send, every kind but `doubt` means that nothing was delivered."""

    def __init__(self, kind: ErrorKind, detail: str = "", wait: float = 0) -> None:
        self.kind = kind
        self.detail = detail
        # The next try must wait this many seconds. With 0, the pause grows with the number of failures.
        self.wait = wait

    @property
    def phrase(self) -> Phrase:
        return Phrase(f"channel.{self.kind}", detail=self.detail)

    @property
    def is_lasting(self) -> bool:
        """Return whether the same request would only fail again."""
        return self.kind in ("refused", "setting")

    def pause_seconds(self, failures: int) -> float:
        """Return how long to wait before the next try, after so many failures in a row."""
        if self.wait:
            return self.wait
        return growing_pause_seconds(failures)


class FormattingRefusedError(ChannelError):
    """The service refused the message's styles or links. It may still take the plain text."""


class ReplyRefusedError(ChannelError):
    """The service refused the message as a reply. It may still take it as a message of its own."""


@contextmanager
def suppress_refusal() -> Iterator[None]:
    """Leave the block quietly if the service refuses for good. A failure that may pass is raised."""
    try:
        yield
    except ChannelError as error:
        if not error.is_lasting:
            raise
