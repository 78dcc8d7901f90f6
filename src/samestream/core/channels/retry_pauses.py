"""This module decides how long to wait before a chat app that has failed is tried again."""

# The pause between tries doubles with each failure, from the first pause up to the longest.
FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 60.0
# This keeps the power of two small, however long an outage lasts.
MAX_DOUBLINGS = 10
# A connection that has lasted this long was sound, so the pauses between tries begin again at the shortest.
STEADY_SECONDS = 60


def growing_pause_seconds(failures: int) -> float:
    """Return the pause after so many failures in a row."""
    pause = FIRST_PAUSE_SECONDS * 2 ** min(failures, MAX_DOUBLINGS)
    return float(min(pause, MAX_PAUSE_SECONDS))
