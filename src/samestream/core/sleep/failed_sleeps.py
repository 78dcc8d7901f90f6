"""What follows a failed sleep: when it is tried again, and when it is given up."""

MAX_FAILED_SLEEPS = 3  # After this many failed sleeps in a row, the oldest turns are dropped instead.


def has_failed_too_often(failures: int) -> bool:
    """Return whether so many sleeps in a row have failed that the oldest turns are dropped instead."""
    return failures >= MAX_FAILED_SLEEPS


def size_for_next_try(size: int, target: int) -> int:
    """Return the tokens to which the bench must grow before a sleep that failed at `size` is tried again."""
    return size + target // 8
