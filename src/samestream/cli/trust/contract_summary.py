"""This module puts a contract and its remaining time in a few words, as the status line shows them."""

import math

from samestream.core.api.trust import TrustInfo
from samestream.i18n import tell


def summarize_contract(trust: TrustInfo, *, seconds_since_fetch: float = 0) -> str:
    """Return a summary such as "session local_only 25m left".

    With `seconds_since_fetch`, the time can count down without the resident being asked again.
    """
    words = [tell("trust.revoked") if trust.revoked else trust.scope]
    if trust.local_only:
        words.append("local_only")

    if trust.seconds_left is not None and trust.seconds_left > seconds_since_fetch:
        time_left = format_duration(trust.seconds_left - seconds_since_fetch)
        words.append(tell("trust.left", time=time_left))
    elif trust.held:
        words.append(tell("trust.asks"))
    elif trust.state != "IDLE":
        words.append(tell("trust.ended"))
    return " ".join(words)


def format_duration(seconds: float) -> str:
    """Return a duration in at most two units, such as "2d 3h", "1h 5m" or "40s"."""
    if seconds < 60:
        return tell("trust.seconds", n=math.ceil(seconds))

    total_hours, minutes = divmod(math.ceil(seconds / 60), 60)
    days, hours = divmod(total_hours, 24)
    parts = []
    if days:
        parts.append(tell("trust.days", n=days))
    if hours:
        parts.append(tell("trust.hours", n=hours))
    if minutes and not days:
        parts.append(tell("trust.minutes", n=minutes))
    return " ".join(parts)
