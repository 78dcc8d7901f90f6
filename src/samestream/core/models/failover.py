"""This module decides which failures lead to another model, which comes next, and how long a failed one rests."""

from collections.abc import Sequence
from typing import NamedTuple

from samestream.core.entries import FailureCause, RouteReason, Scope
from samestream.core.models.router import ModelOption, RoutedModel, Wishes, preferred_model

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
