"""Caps on spending. The most that a request can cost is set aside before it is sent, so a cap is never passed."""

from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from samestream.core.entries import FailureCause, Usage

# `verify` sums the stored requests again by these three, so a change to them needs a migration.
SLOT = 15 * 60_000  # milliseconds that spend is summed over: every time zone's day begins with one
MILLIONTHS = 1_000_000  # money is summed in whole numbers of these, so that the sums are exact
UNBILLED: frozenset[FailureCause] = frozenset({
    "unreachable", "rate_limit", "quota", "auth", "not_found", "refused", "overflow", "stale_thinking", "overloaded",
    "proxy",
})  # fmt: skip

Amount = Annotated[float, Meta(ge=0, le=1e9)]
Requests = Annotated[int, Meta(ge=0)]


class SpendCaps(Struct, frozen=True):
    daily: Amount | None = None
    monthly: Amount | None = None
    daily_requests: Requests | None = None
    monthly_requests: Requests | None = None

    @property
    def in_money(self) -> bool:
        return self.daily is not None or self.monthly is not None


class Spent(NamedTuple):
    requests: int
    money: float  # with what is still set aside


def is_accounted(usage: Usage) -> bool:
    """If not, as when an answer was cut off, its cost is unknown and what was set aside stays so."""
    return not usage.begun and (usage.cause in UNBILLED or bool(usage.tokens and usage.tokens.output))


def objection(caps: SpendCaps, day: Spent, month: Spent, reserved: float) -> str | None:
    """The cap that one more request could pass, as the config spells it."""
    after = {"daily_requests": day.requests + 1, "monthly_requests": month.requests + 1}
    money = {"daily": day.money + reserved, "monthly": month.money + reserved} if reserved else {}
    for name, total in (after | money).items():
        if (cap := getattr(caps, name)) is not None and total > cap:
            return f"{name} = {cap:g}"
    return None
