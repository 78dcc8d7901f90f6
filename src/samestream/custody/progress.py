"""Saying how far a long piece of work has come."""

from collections.abc import Callable
from typing import TypeAlias

from samestream.core.api.events import ProgressEvent
from samestream.i18n import Phrase, tell

Report: TypeAlias = Callable[[ProgressEvent | Phrase], None]


def meter(report: Report, code: str, total: int) -> Callable[[int], None]:
    """It can be called for every entry, and reports each hundredth."""
    last = -1

    def advance(done: int) -> None:
        nonlocal last
        if (share := min(done * 100 // max(total, 1), 100)) != last:
            report(ProgressEvent(tell(code), last := share, 100))

    return advance
