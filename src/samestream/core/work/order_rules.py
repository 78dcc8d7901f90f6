"""This module holds the limits on orders, and decides whether an order repeats another."""

from collections.abc import Iterable
from typing import Literal

from msgspec import json

from samestream.core import entries as e
from samestream.core.timestamps import DAY_MS

ORDER_LIFETIME_MS = DAY_MS  # For this long an order can be answered, and once it is approved it can begin.
MAX_WAITING_ORDERS = 20  # One principal can have this many orders waiting.
MAX_ARGUMENT_BYTES = 50_000
MAX_TURN_CHAIN = 8  # This many turns in a row can each be started by the result of the last one's action.
MAX_CODING_TASKS = 2  # No more than this many orders for coding agents run at once.
ACTION_WAIT_SECONDS = 30  # Any turn waits this long for an action. A later result comes as a message.
OWNER_WAIT_SECONDS = 600  # While the owner is there, a turn waits this long for their answer, and for the action.
RECONNECT_SECONDS = 3  # An owner whose line has dropped, as when a page is reloaded, has this long to come back.
MAX_REASON_CHARS = 2000  # The owner's reason for declining an order can be this long.
MAX_RESULT_CHARS = 6000  # A message or a bulletin carries this much of a result.


def is_duplicate(order: e.Order, waiting: e.Order) -> bool:
    """Return whether the owner would be asked the same thing twice."""
    return (
        order.shown == waiting.shown
        and order.origin.principal == waiting.origin.principal
        and order.origin.contract == waiting.origin.contract
        and order.origin.task == waiting.origin.task
    )


def is_repeat(order: e.Order, earlier: e.Order, relative_arguments: Iterable[str]) -> bool:
    """Return whether the order asks for the same as one that its turn raised before a restart.

    The `relative_arguments` are not compared. "In an hour" is another time after the restart, but the same request.
    """
    if order.action != earlier.action or order.origin.principal != earlier.origin.principal:
        return False
    blanks = dict.fromkeys(relative_arguments, "")
    arguments: dict[str, object] = json.decode(order.arguments)
    earlier_arguments: dict[str, object] = json.decode(earlier.arguments)
    return (arguments | blanks) == (earlier_arguments | blanks)


def why_it_asked(
    order: e.Order, audience: e.Audience
) -> Literal["high_risk", "unattended", "exposed", "narrow_turn", "no_grant", "unknown"]:
    """Return why an order that was put to the owner did not just run. `audience` is that of its turn."""
    if order.risk is None:
        return "unknown"
    if order.risk == "high":
        return "high_risk"
    if order.origin.principal != "owner" and (order.risk == "none" or audience == "owner"):
        return "unattended"
    if order.risk == "none":
        return "exposed"
    return "no_grant" if audience == "owner" else "narrow_turn"
