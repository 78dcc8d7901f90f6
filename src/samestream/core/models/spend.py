"""This module works out what a request costs, and checks it against the caps on spending.

The most that a request can cost is set aside before it is sent, so a cap is never passed.
"""

from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from samestream.core.entries import FailureCause, Target, Tokens, Usage
from samestream.core.timestamps import MINUTE_MS

# `verify` sums the stored requests again by the next three constants, so a change to any of them needs a migration.

# Spend is summed by the quarter hour, because the day begins with one in every time zone.
SLOT_MS = 15 * MINUTE_MS
# Money is summed in whole millionths, so that the sums are exact.
MILLIONTHS = 1_000_000
# A provider charges nothing for a request that fails in one of these ways.
UNBILLED_CAUSES: frozenset[FailureCause] = frozenset({
    "unreachable", "rate_limit", "quota", "auth", "not_found", "refused", "overflow", "stale_thinking", "overloaded",
    "proxy",
})  # fmt: skip

Amount = Annotated[float, Meta(ge=0, le=1e9)]
RequestCount = Annotated[int, Meta(ge=0)]


class SpendCaps(Struct, frozen=True):
    """These are the most money and the most requests for a day and for a month. None means no cap."""

    daily: Amount | None = None
    monthly: Amount | None = None
    daily_requests: RequestCount | None = None
    monthly_requests: RequestCount | None = None

    @property
    def has_money_cap(self) -> bool:
        return self.daily is not None or self.monthly is not None


class Spent(NamedTuple):
    """This is what has been used in a day or in a month."""

    requests: int
    money: float  # This includes what is still set aside.


def is_cost_known(usage: Usage) -> bool:
    """Return whether the request's cost is known. If it is not, what was set aside for it stays set aside."""
    if usage.begun:
        return False  # The answer was cut off, so the provider may charge for more than was counted.
    if usage.cause in UNBILLED_CAUSES:
        return True
    return bool(usage.tokens and usage.tokens.output)


def exceeded_cap(caps: SpendCaps, day: Spent, month: Spent, reserved: float) -> str | None:
    """Return the cap that one more request could pass, as the config spells it, or None if there is room.

    `reserved` is the most that the request can cost. One that is free is never held back by a cap on money.
    """
    totals: dict[str, float] = {"daily_requests": day.requests + 1, "monthly_requests": month.requests + 1}
    if reserved:
        totals["daily"] = day.money + reserved
        totals["monthly"] = month.money + reserved

    for name, total in totals.items():
        cap = getattr(caps, name)
        if cap is not None and total > cap:
            return f"{name} = {cap:g}"
    return None


def cost_of(tokens: Tokens, fresh: float, cached: float, written: float, output: float) -> float:
    """Return what a request cost, given the price of a million tokens of each sort."""
    fresh_tokens = tokens.input - tokens.cached - tokens.written
    input_cost = fresh_tokens * fresh + tokens.cached * cached + tokens.written * written
    return (input_cost + tokens.output * output) / 1e6


def tokens_to_set_aside(request_bytes: int, target: Target) -> tuple[Tokens, Tokens]:
    """Return the most tokens that a request could use: all read from the cache, and all written to it."""
    # No tokenizer makes more tokens than there are bytes.
    prompt = min(request_bytes, target.window)
    all_cached = Tokens(input=prompt, cached=prompt, output=target.reserve)
    all_written = Tokens(input=prompt, written=prompt, output=target.reserve)
    return all_cached, all_written
