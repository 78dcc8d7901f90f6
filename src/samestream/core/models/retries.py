"""This module decides whether a failed request is sent to the same model again, and after how long."""

from samestream.core.entries import FailureCause

RETRY_PAUSES_SECONDS = (0.5, 2.0)  # There is one retry for each of these pauses.
MAX_RETRY_AFTER_SECONDS = 60.0
RETRIED_CAUSES: frozenset[FailureCause] = frozenset({"unreachable", "cut", "garbled", "overloaded", "rate_limit"})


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


def is_worth_waiting_with_fallback(retries: int, pause: float) -> bool:
    """Return whether to retry although another model stands by. Only one short wait is worth making then."""
    return not retries and pause <= RETRY_PAUSES_SECONDS[0]
