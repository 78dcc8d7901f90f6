"""This module decides which model is asked first. `failover` decides which come after it."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from samestream.core.entries import Purpose, RouteReason, Scope, Target

# Each wish is a reason and the role of the model that it names, if any. The first that can be met counts.
Wishes: TypeAlias = Sequence[tuple[RouteReason, str | None]]


# Requests with these purposes go to the model that `[routing] sleep` names.
SLEEP_PURPOSES: tuple[Purpose, ...] = ("sleep", "settle", "snapshot", "distill")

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


def order_wishes(
    purpose: Purpose,
    *,
    for_sleep: str | None = None,
    agents: str | None = None,
    owners: str | None = None,
    contracts: str | None,
    for_scope: str | None,
    for_chat: str | None,
) -> Wishes:
    """Put the roles that the config, the agent, the owner and the contract name in the order of their weight."""
    return [
        ("job", for_sleep if purpose in SLEEP_PURPOSES else None),
        ("agent", agents),
        ("owner", owners),
        ("contract", contracts),
        ("contract", for_scope),
        ("job", for_chat),
    ]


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
