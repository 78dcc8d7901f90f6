from datetime import date

from msgspec import Struct

from samestream.core.entries import RouteReason
from samestream.core.models.spend import SpendCaps


class SpendOverview(Struct, frozen=True):
    caps: SpendCaps
    used: SpendCaps
    today: str


class ModelInfo(Struct, frozen=True):
    """A configured model."""

    name: str
    model: str
    local: bool
    window: int
    reason: RouteReason | None  # why it is the one that this line's next message goes to


class CrossCheckResult(Struct, frozen=True):
    seq: int
    reply: int
    model: str
    text: str


class UsageRow(Struct, frozen=True):
    day: date
    model: str
    purpose: str
    requests: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cache_hit_rate: float
    cost: float
    held: float  # the most that the requests whose cost was never reported can have cost
