"""This module decides which model is asked, and which is asked next if that one fails."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from samestream.core.entries import FailureCause, RouteReason, Scope, Target

# Each wish is a reason and the role of the model that it names, if any. The first that can be met counts.
Wishes: TypeAlias = Sequence[tuple[RouteReason, str | None]]

# After one of these failures the next model is asked.
OUTAGES: frozenset[FailureCause] = frozenset({
    "unreachable", "timeout", "cut", "garbled", "overloaded", "rate_limit", "quota", "auth", "no_key", "not_found",
    "unavailable", "proxy", "empty",
})  # fmt: skip
# These outages say little about the next request, so the model keeps its place.
BRIEF_OUTAGES: frozenset[FailureCause] = frozenset({"garbled", "empty"})
# After these the model is sound but cannot take this request. Each gives the reason for asking the next.
REASON_WHEN_UNFIT: dict[FailureCause, RouteReason] = {"too_long": "window", "head_too_long": "window", "cap": "cost"}
# A model that failed comes last for this long, so that the provider's cache for its stand-by is kept.
REST_SECONDS = 5 * 60

# This finds a size such as "8b", "1.5b" or "135m" in a model's name.
_SIZE_IN_NAME = re.compile(r"(?<![a-z\d.])(?P<number>\d{1,4}(?:\.\d)?)(?P<unit>[bm])\b")


class ModelOption(NamedTuple):
    """This is a configured model, with what the router needs to know of it."""

    role: str  # This is its name in the config.
    target: Target
    quality: float = 0
    price: float = 0
    resting: bool = False  # It failed a short while ago.


class RoutedModel(NamedTuple):
    """This is a model to ask, with the reason that the ledger records for the choice."""

    role: str
    reason: RouteReason


class _Drawbacks(NamedTuple):
    """This is a sort key that puts the best model first. Each field outweighs those after it."""

    is_resting: bool
    lacks_vision: bool
    is_not_preferred: bool
    lacks_tools: bool
    negated_quality: float
    has_smaller_window: bool
    price: float


def rank_models(
    options: Sequence[ModelOption], wishes: Wishes, scope: Scope, local: bool, sight: bool = False
) -> list[RoutedModel]:
    """Return the models in the order in which to ask them.

    With `local`, no cloud model is in the list at all, so it may be empty. With `sight`, the request has pictures.
    """
    choice = preferred_model(options, wishes, scope)
    allowed = [option for option in options if option.target.local or not local]
    if len(options) == 1:
        return [choice] if allowed else []

    preferred = next(option for option in options if option.role == choice.role)
    allowed.sort(key=lambda option: _drawbacks(option, preferred, needs_vision=sight))

    models = []
    for option in allowed:
        if option.role == preferred.role:
            models.append(choice)
        elif sight and option.target.vision and not preferred.target.vision:
            models.append(RoutedModel(option.role, "vision"))
        elif local and not preferred.target.local:
            models.append(RoutedModel(option.role, "privacy"))
        else:
            models.append(RoutedModel(option.role, "failover"))
    return models


def preferred_model(options: Sequence[ModelOption], wishes: Wishes, scope: Scope) -> RoutedModel:
    """Return the first choice, whether or not it can be had. Of equals, the first in the config counts as better."""
    for reason, role in wishes:
        for option in options:
            if option.role == role:
                return RoutedModel(option.role, reason)
    if len(options) == 1:
        return RoutedModel(options[0].role, "only")

    best_first = sorted(options, key=lambda option: option.quality, reverse=True)
    if scope == "continuity":
        return RoutedModel(best_first[0].role, "best")

    local_options = [option for option in options if option.target.local]
    largest_first = sorted(local_options, key=_size, reverse=True)
    if scope == "instant":
        if largest_first:
            return RoutedModel(largest_first[-1].role, "small_local")
        cheapest = min(best_first, key=lambda option: option.price)
        return RoutedModel(cheapest.role, "cost")
    if largest_first:
        return RoutedModel(largest_first[0].role, "larger_local")
    return RoutedModel(best_first[0].role, "best")


def _drawbacks(option: ModelOption, preferred: ModelOption, needs_vision: bool) -> _Drawbacks:
    return _Drawbacks(
        is_resting=option.resting,
        lacks_vision=needs_vision and not option.target.vision,
        is_not_preferred=option.role != preferred.role,
        lacks_tools=preferred.target.tools and not option.target.tools,
        negated_quality=-option.quality,
        has_smaller_window=option.target.window < preferred.target.window,
        price=option.price,
    )


def _size(option: ModelOption) -> tuple[float, float, int]:
    """Return a sort key for how large a model is. The config's word on its quality comes first."""
    return option.quality, _billions_of_weights(option.target.model), option.target.window


def _billions_of_weights(model_name: str) -> float:
    """Return the size that a model's name gives, as many do, or 0 if it gives none."""
    match = _SIZE_IN_NAME.search(model_name.lower().replace("_", "-"))
    if not match:
        return 0
    number = float(match["number"])
    return number / 1000 if match["unit"] == "m" else number
