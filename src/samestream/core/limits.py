"""The bounds on a message and on a turn."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from samestream.core.entries import FailureCause

MESSAGE_BYTES = 1_000_000
FILES = 10  # with one message or reply
FILES_BYTES = 20_000_000  # of all those of a message
SENT_BYTES = 10_000_000  # of each of a reply's, which every chat app takes
FILE_TEXT = 5_000_000  # characters
PERSONA_FILE_BYTES = 64_000
NOTE_BYTES = 1_000_000
IMPORT_BATCH = 1000  # messages in one request and one transaction
HITS = 200  # that one recall gives
NEIGHBOURS = 8  # on each side of a hit
VISITS = 100  # open at once, besides the standing one and the rooms
QUEUE = 1000  # messages waiting for an answer
STEPS = 24  # answers from the model in one turn
CRASHES = 5  # in the turn of one message, before it is given up
PULSE = 10  # seconds between signs of life on a line to another machine
PAUSES = (0.5, 2.0)  # seconds before each retry
LONGEST_PAUSE = 60.0
LOW_DISK = 200_000_000  # bytes free, under which the owner is warned

PASSING: frozenset[FailureCause] = frozenset({"unreachable", "cut", "garbled", "overloaded", "rate_limit"})
BLOCKING: frozenset[FailureCause] = frozenset({"refused", "too_long", "closed"})  # such a turn is set aside


def pause_before_retry(cause: FailureCause, retries: int, asked: float | None) -> float | None:
    """None means give up. `asked` is the provider's Retry-After."""
    if cause not in PASSING or retries >= len(PAUSES) or (asked or 0) > LONGEST_PAUSE:
        return None
    return PAUSES[retries] if asked is None else max(asked, 0)


def objection(text: str) -> Literal["empty", "too_large", "nul", "surrogate"] | None:
    """Why this cannot be a message."""
    if len(text) > MESSAGE_BYTES:
        return "too_large"
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        return "surrogate"
    if size > MESSAGE_BYTES:
        return "too_large"
    if "\0" in text:
        return "nul"
    return None if text.strip() else "empty"


def are_too_much(sizes: Sequence[int]) -> bool:
    return len(sizes) > FILES or sum(sizes) > FILES_BYTES


def import_objection(
    id_: str, at: datetime, speaker: str, text: str
) -> Literal["name", "year", "too_large", "nul"] | None:
    """Why this cannot be imported. Its text may be empty, as that of a picture is."""
    if any(len(name) > 200 or objection(name) for name in (id_, speaker)):
        return "name"
    if not 1900 <= at.year < 3000:
        return "year"
    return flaw if (flaw := objection(text)) == "too_large" or flaw == "nul" else None
