import math

from samestream.core.api.trust import TrustInfo
from samestream.i18n import tell


def time_left(seconds: float) -> str:
    minutes = math.ceil(seconds / 60)
    if seconds < 60:
        return tell("trust.seconds", n=math.ceil(seconds))
    parts = {"days": minutes // 1440, "hours": minutes // 60 % 24, "minutes": minutes % 60 if minutes < 1440 else 0}
    return " ".join(tell(f"trust.{unit}", n=count) for unit, count in parts.items() if count)


def brief(found: TrustInfo, since: float = 0) -> str:
    """`since`: the seconds that have passed since it was asked for."""
    parts = [tell("trust.revoked") if found.revoked else found.scope, *["local_only"] * found.local_only]
    if found.seconds_left is not None and found.seconds_left > since:
        parts.append(tell("trust.left", time=time_left(found.seconds_left - since)))
    elif found.held:
        parts.append(tell("trust.asks"))
    elif found.state != "IDLE":
        parts.append(tell("trust.ended"))
    return " ".join(parts)
