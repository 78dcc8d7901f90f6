"""This module reports how far a long piece of work, such as a backup, has come."""

from collections.abc import Callable
from typing import TypeAlias

from samestream.core.api.events import ProgressEvent
from samestream.i18n import Phrase, tell

# The work calls this with its progress, and with any notices for the owner.
Report: TypeAlias = Callable[[ProgressEvent | Phrase], None]


def progress_meter(report: Report, code: str, total: int) -> Callable[[int], None]:
    """Return a function to call with how much of `total` is done. `code` names the phrase that labels the work.

    It is cheap enough to be called for every entry.
    """
    last_percent = -1

    def advance(done: int) -> None:
        """Report the percentage if it has changed."""
        nonlocal last_percent
        percent = min(done * 100 // max(total, 1), 100)
        if percent != last_percent:
            last_percent = percent
            report(ProgressEvent(label=tell(code), done=percent, total=100))

    return advance
