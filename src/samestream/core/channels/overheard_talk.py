"""This module decides how much of a room's other talk goes with the next message that addresses the persona."""

from collections.abc import Sequence

from samestream.core.entries import Quote

MAX_OVERHEARD_LINES = 20  # At most this many lines of a room's talk go with a message.
MAX_QUOTE_CHARS = 1000  # Each of those lines is cut to this length.
MAX_OVERHEARD_CHARS = 1500  # Together they must leave room for the message in the smallest window.


def latest_overheard(overheard: Sequence[Quote]) -> list[Quote]:
    """Return as many of the latest overheard lines as may go with a message, oldest first."""
    newest_first = []
    total_chars = 0
    for quote in reversed(overheard):
        total_chars += len(quote.speaker) + len(quote.text)
        if total_chars > MAX_OVERHEARD_CHARS:
            break
        newest_first.append(quote)
    return newest_first[::-1]
