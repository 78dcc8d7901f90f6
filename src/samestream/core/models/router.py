"""Which model is asked, and which next if it fails."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from samestream.core.entries import FailureCause, RouteReason, Scope, Target

Wishes: TypeAlias = Sequence[tuple[RouteReason, str | None]]

OUTAGES: frozenset[FailureCause] = frozenset({
    "unreachable", "timeout", "cut", "garbled", "overloaded", "rate_limit", "quota", "auth", "no_key", "not_found",
    "unavailable", "proxy", "empty",
})  # fmt: skip
SLIPS: frozenset[FailureCause] = frozenset({"garbled", "empty"})  # they say little of the next request
UNFIT: dict[FailureCause, RouteReason] = {"too_long": "window", "head_too_long": "window", "cap": "cost"}
REST = 5 * 60  # seconds for which a model that failed comes last, so that its stand-by's cache is kept


class ModelOption(NamedTuple):
    role: str
    target: Target
    quality: float = 0
    price: float = 0
    resting: bool = False


class RoutedModel(NamedTuple):
    role: str
    reason: RouteReason


def ranked(
    options: Sequence[ModelOption], wishes: Wishes, scope: Scope, local: bool, sight: bool = False
) -> list[RoutedModel]:
    """Best first. `wishes` name models, the weightiest first. With `local` no other model is in the list at all."""
    first = wanted(options, wishes, scope)
    if len(options) == 1:
        return [first] if options[0].target.local or not local else []
    target = next(each.target for each in options if each.role == first.role)

    def fitness(each: ModelOption) -> tuple[float, ...]:
        unfit = (target.tools and not each.target.tools), each.target.window < target.window
        return (
            each.resting,
            sight and not each.target.vision,
            each.role != first.role,
            unfit[0],
            -each.quality,
            unfit[1],
            each.price,
        )

    allowed = sorted((each for each in options if each.target.local or not local), key=fitness)
    otherwise: RouteReason = "privacy" if local and not target.local else "failover"
    seeing: RouteReason = "vision" if sight and not target.vision else otherwise
    return [
        first if each.role == first.role else RoutedModel(each.role, seeing if each.target.vision else otherwise)
        for each in allowed
    ]


def wanted(options: Sequence[ModelOption], wishes: Wishes, scope: Scope) -> RoutedModel:
    """Whether or not it can be had. Of equals, the first in the config counts as the better."""
    for reason, role in wishes:
        if any(each.role == role for each in options):
            return RoutedModel(role or "", reason)
    if len(options) == 1:
        return RoutedModel(options[0].role, "only")
    best = sorted(options, key=lambda each: -each.quality)
    local = sorted((each for each in options if each.target.local), key=_size, reverse=True)
    if local and scope != "continuity":
        return (
            RoutedModel(local[-1].role, "small_local")
            if scope == "instant"
            else RoutedModel(local[0].role, "larger_local")
        )
    if scope == "instant":
        return RoutedModel(min(best, key=lambda each: each.price).role, "cost")
    return RoutedModel(best[0].role, "best")


def _size(option: ModelOption) -> tuple[float, float, int]:
    """Model names often give the number of weights."""
    found = re.search(r"(?<![a-z\d.])(\d{1,4}(?:\.\d)?)([bm])\b", option.target.model.lower().replace("_", "-"))
    billions = float(found[1]) / (1000 if found[2] == "m" else 1) if found else 0
    return option.quality, billions, option.target.window
