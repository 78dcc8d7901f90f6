"""Saying how far a long piece of work has come."""

from collections.abc import Callable
from typing import TypeAlias

from samestream.core.api.turn import Progress
from samestream.i18n import Words, tell

Report: TypeAlias = Callable[[Progress | Words], None]


def meter(report: Report, code: str, total: int) -> Callable[[int], None]:
    """It can be called for every entry, and reports each hundredth."""
    last = -1

    def advance(done: int) -> None:
        nonlocal last
        if (share := min(done * 100 // max(total, 1), 100)) != last:
            report(Progress(tell(code), last := share, 100))

    return advance
