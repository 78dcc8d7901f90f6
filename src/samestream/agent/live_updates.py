"""The updates that a caller can watch while a turn runs. None of them goes on the ledger."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from samestream.core.api.events import DeltaEvent, ProgressEvent, RestartEvent, ToolEvent
from samestream.i18n import Phrase


class Question(NamedTuple):
    """The owner is asked about these orders, by their seqs. `waits` says that the turn stands still for the answer."""

    orders: tuple[int, ...]
    waits: bool


LiveUpdate: TypeAlias = DeltaEvent | RestartEvent | ToolEvent | ProgressEvent | Question | Phrase
Emit: TypeAlias = Callable[[LiveUpdate], None]


def discard_update(_: LiveUpdate) -> None:
    """Stand in for `Emit` where nobody is watching."""
