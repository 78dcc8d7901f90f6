"""This module holds the limits on a message, on the queue of messages, on a turn and on the rate of turns."""

from collections.abc import Sequence
from typing import Literal

from samestream.core.entries import Failure, FailureCause

MAX_MESSAGE_BYTES = 1_000_000

MAX_QUEUED_MESSAGES = 1000  # This many messages can wait for an answer.
# The model can call tools in this many steps of one turn. It then gets one more request, in which to sum up.
MAX_OWNER_TURN_STEPS = 60
MAX_OTHER_TURN_STEPS = 24  # This is for a turn of a job, a webhook, a result, a guest or a coding tool.
MAX_TURN_CRASHES = 5  # A message is given up after this many crashes during its turn.

# A turn that fails for one of these is taken off the bench, so that it does not block the turns after it.
SET_ASIDE_CAUSES: frozenset[FailureCause] = frozenset({"refused", "too_long", "closed"})


def sets_turn_aside(failure: Failure) -> bool:
    return failure.cause in SET_ASIDE_CAUSES and not failure.kept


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


def max_steps(*, is_owners: bool) -> int:
    """Return the limit of steps of a turn, which is higher if the owner has begun it."""
    return MAX_OWNER_TURN_STEPS if is_owners else MAX_OTHER_TURN_STEPS


def is_within_rate(times: Sequence[float], now: float, limits: Sequence[tuple[int, int]]) -> bool:
    """Return whether one more turn is allowed after turns at those times.

    Each limit is a span in seconds, and the most turns that may begin within it.
    """
    for seconds, max_turns in limits:
        recent = [at for at in times if now - at < seconds]
        if len(recent) >= max_turns:
            return False
    return True
