"""This module holds the limits on a webhook's calls, and decides which earlier calls one may repeat."""

MAX_BODY_BYTES = 1_000_000
MAX_KEPT_CHARS = 8000
MAX_CALLS_A_DAY = 500
# Each pair is a span in seconds, and the most calls that one webhook may make within it.
RATE_LIMITS = ((60, 10), (3600, 60), (86_400, MAX_CALLS_A_DAY))
# For at least this long, the same body with no idempotency key counts as the same call.
REPEAT_WINDOW_MS = 600_000


def repeat_keys(body_key: str, now: int) -> list[str]:
    """Return the keys of a call that is known only by its body, with its own first."""
    # The earlier call may have come just before this window began, so the window before it counts too.
    window = now // REPEAT_WINDOW_MS
    return [f"{body_key}/{window}", f"{body_key}/{window - 1}"]
