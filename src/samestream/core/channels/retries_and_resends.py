"""This module decides how often a chat app that has failed is tried again, and after what pause."""

# The pause between tries doubles with each failure, from the first pause up to the longest.
FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 60.0
# Discord is left alone this long after a failure that trying again will not cure, such as a refused token.
LONG_PAUSE_SECONDS = 900
# This keeps the power of two small, however long an outage lasts.
MAX_DOUBLINGS = 10
# A connection that has lasted this long was sound, so the pauses between tries begin again at the shortest.
STEADY_SECONDS = 60

# A part of a reply is given up after this many sends that may each have arrived.
MAX_DOUBTFUL_SENDS = 2
MAX_DOUBTFUL_SENDS_IF_DEDUPLICATED = 5
MAX_DOWNLOAD_TRIES = 3  # A message's file is asked for this many times.
MAX_NOTICE_TRIES = 5  # Each part of a notice is tried this many times.


def growing_pause_seconds(failures: int) -> float:
    """Return the pause after so many failures in a row."""
    pause = FIRST_PAUSE_SECONDS * 2 ** min(failures, MAX_DOUBLINGS)
    return float(min(pause, MAX_PAUSE_SECONDS))
