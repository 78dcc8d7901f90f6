"""This module holds the pieces of output that importing, undoing and distilling share."""

from collections.abc import Sequence

from samestream.cli.terminal.output import sanitize
from samestream.core.api.events import ProgressEvent
from samestream.core.text import make_encodable
from samestream.i18n import tell

MAX_LISTED_NAMES = 8
PROGRESS_STEPS = 1000


def print_names(phrase_code: str, names: Sequence[str]) -> None:
    """Print an indented line that lists the first few names. With no names, print nothing."""
    if not names:
        return
    listing = ", ".join(names[:MAX_LISTED_NAMES])
    if len(names) > MAX_LISTED_NAMES:
        listing += f", … ({len(names):,})"
    print(" ", sanitize(make_encodable(tell(phrase_code, names=listing))))


def message_progress(done: int, total: int) -> ProgressEvent:
    """Return the progress through some messages. It is scaled down, as the bar would show a large total as bytes."""
    label = tell("import.adding", sent=done, total=total)
    return ProgressEvent(label, done=done * PROGRESS_STEPS // total, total=PROGRESS_STEPS)
