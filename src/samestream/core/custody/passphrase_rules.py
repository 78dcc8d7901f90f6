"""This module checks the backup passphrase with which a device proves that it is the owner's, and limits guessing."""

import hashlib
import hmac
from collections.abc import Sequence

from samestream.core.text import make_encodable

MAX_WRONG_TRIES = 5
TRY_WINDOW_SECONDS = 15 * 60
UNLOCK_SECONDS = 5 * 60  # A right passphrase counts for this long, on the line that gave it.


def is_right(offered: str, passphrase: str) -> bool:
    """Compare the two in a time that tells nothing of either. Their digests are compared, which have one length."""
    return hmac.compare_digest(_digest(offered), _digest(passphrase))


def seconds_until_next_try(wrong_tries: Sequence[float], now: float) -> float:
    """Return how long all devices must wait, given the times of their wrong tries, oldest first.

    They share one limit, because any of them can invite more.
    """
    if len(wrong_tries) < MAX_WRONG_TRIES:
        return 0
    return max(wrong_tries[-MAX_WRONG_TRIES] + TRY_WINDOW_SECONDS - now, 0)


def _digest(passphrase: str) -> bytes:
    return hashlib.sha256(make_encodable(passphrase.strip()).encode()).digest()
