"""The API's types for models, and for what they cost."""

from datetime import date
from typing import Annotated

from msgspec import Meta, Struct

from samestream.core.entries import RouteReason
from samestream.core.models.spend import SpendCaps


class SpendOverview(Struct, frozen=True):
    """The caps on spending, and how much is `used` of each. `today` is the date in the owner's time zone."""

    caps: SpendCaps
    used: SpendCaps
    today: str


class ModelInfo(Struct, frozen=True):
    """A configured model.

    `name` is its name in the config, and `model` the provider's. Only the model that the line's next message would go
    to has a `reason`.
    """

    name: str
    model: str
    local: bool
    window: int
    reason: RouteReason | None


class CrossCheckResult(Struct, frozen=True):
    """Another model's opinion of a reply. `seq` is the entry of the opinion, and `reply` that of the reply."""

    seq: int
    reply: int
    model: str
    text: str


class UsageQuery(Struct, frozen=True):
    """This selects the days whose usage is listed."""

    since: Annotated[str, Meta(description="Begin with this day, month or year.")] = ""


class UsageRow(Struct, frozen=True):
    """What one model used in one day, for one purpose.

    `held` is the most that those requests can have cost whose cost was never reported.
    """

    day: date
    model: str
    purpose: str
    requests: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cache_hit_rate: float
    cost: float
    held: float
