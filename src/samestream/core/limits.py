"""The fixed limits on messages, files, turns and retries, and the checks that apply them."""

from collections.abc import Sequence
from typing import Literal

from samestream.core.entries import FailureCause

# Messages and files
MAX_MESSAGE_BYTES = 1_000_000
MAX_MESSAGE_FILES = 10  # This many files can go with one message or reply.
MAX_MESSAGE_FILES_BYTES = 20_000_000  # This is for all the files of one message together.
MAX_REPLY_FILE_BYTES = 10_000_000  # This is for each file of a reply. Every chat app takes a file of that size.
MAX_FILE_TEXT_CHARS = 5_000_000  # This is for the text that is read from one file.

# The resident
MAX_QUEUED_MESSAGES = 1000  # This many messages can wait for an answer.
MAX_TURN_STEPS = 24  # The model can answer this many times in one turn.
MAX_TURN_CRASHES = 5  # A message is given up after this many crashes during its turn.
KEEP_ALIVE_SECONDS = 10  # A line to another machine gets a sign of life after a silence this long.
LOW_DISK_BYTES = 200_000_000  # The owner is warned when less than this is free.

# Failed requests
RETRY_PAUSES_SECONDS = (0.5, 2.0)  # There is one retry for each of these pauses.
MAX_RETRY_AFTER_SECONDS = 60.0
RETRIED_CAUSES: frozenset[FailureCause] = frozenset({"unreachable", "cut", "garbled", "overloaded", "rate_limit"})
# A turn that fails for one of these is taken off the bench, so that it does not block the turns after it.
SET_ASIDE_CAUSES: frozenset[FailureCause] = frozenset({"refused", "too_long", "closed"})


def pause_before_retry(cause: FailureCause, retries: int, retry_after: float | None) -> float | None:
    """Return the seconds to wait before a failed request is sent again, or None to give it up.

    `retries` is how many have been made so far, and `retry_after` is the wait that the provider asked for.
    """
    if cause not in RETRIED_CAUSES or retries >= len(RETRY_PAUSES_SECONDS):
        return None
    if retry_after is None:
        return RETRY_PAUSES_SECONDS[retries]
    if retry_after > MAX_RETRY_AFTER_SECONDS:
        return None
    return max(retry_after, 0)


def find_message_problem(text: str) -> Literal["empty", "too_large", "nul", "surrogate"] | None:
    """Return why a text cannot be a message, or None if it can."""
    if len(text) > MAX_MESSAGE_BYTES:  # A huge text is refused without being encoded.
        return "too_large"
    try:
        byte_count = len(text.encode())
    except UnicodeEncodeError:
        # Only half of a surrogate pair cannot be encoded as UTF-8.
        return "surrogate"
    if byte_count > MAX_MESSAGE_BYTES:
        return "too_large"
    if "\0" in text:
        return "nul"
    if not text.strip():
        return "empty"
    return None


def exceed_file_limits(sizes: Sequence[int]) -> bool:
    """Return whether files of these sizes in bytes are too many, or too large, for one message."""
    return len(sizes) > MAX_MESSAGE_FILES or sum(sizes) > MAX_MESSAGE_FILES_BYTES
