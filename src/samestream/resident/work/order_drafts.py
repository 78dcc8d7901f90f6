"""This module turns what is asked for into an order, and finds the earlier order that it would only repeat."""

from typing import Any

import msgspec
from msgspec.structs import replace

from samestream.core.entries import (
    Order,
)
from samestream.core.text import make_encodable
from samestream.core.work import grant_rules
from samestream.core.work.order_rules import (
    MAX_ARGUMENT_BYTES,
    ORDER_LIFETIME_MS,
    is_duplicate,
    is_repeat,
)
from samestream.core.work.order_text import escape_invisible
from samestream.errors import RequestError, RequestTooLargeError
from samestream.home.clock import now
from samestream.home.config import Config
from samestream.ledger.work import WorkItem, WorkItems
from samestream.resident.work.order_watch import OrderWatch
from samestream.work import catalogue
from samestream.work.action import ActionContext
from samestream.work.actions.jobs import ScheduleAction
from samestream.work.actions.reschedule import RescheduleAction


async def draft_order(
    context: ActionContext, name: str, raw_arguments: dict[str, Any], is_by_model: bool
) -> tuple[Order, grant_rules.ActionEffect]:
    """Check an action's arguments, and return its order and what it would do. Nothing is recorded."""
    raw_json = _encode_arguments(raw_arguments)
    origin = context.origin
    redact = context.secrets.redact_answer if is_by_model else context.secrets.redact
    arguments = msgspec.json.decode(redact(raw_json))
    action = catalogue.resolve_action(context.config, name, arguments)
    if isinstance(action, ScheduleAction | RescheduleAction):
        # Fix a time such as "in an hour" here, so that it does not move while the order waits.
        action = action.with_fixed_time(context)
        arguments["at"] = action.at

    effect = await action.effect(context)
    arguments_json = msgspec.json.encode(arguments, order="sorted").decode()
    shown = escape_invisible(context.secrets.redact_shown(make_encodable(effect.shown), arguments_json))
    may_become_grant = context.audience == "owner" and origin.contract.scope != "instant"
    lendable = effect.narrowest_grant if may_become_grant else None
    order = Order(name, arguments_json, shown, origin, expires=now() + ORDER_LIFETIME_MS, lendable=lendable)
    order = replace(order, yes_lends=effect.yes_lends and lendable is not None)
    return replace(order, risk=effect.risk, any_host=effect.reaches_any_host), effect


def find_repeated(work_items: WorkItems, config: Config, order: Order, turn: int, epoch: int) -> WorkItem[Order] | None:
    """Return the same order if the turn of that message raised it before a restart, and it was not withdrawn."""
    relative_arguments = catalogue.declaration_of(config, order.action).relative_arguments
    for earlier in work_items.since(turn):
        was_before_restart = earlier.entry.epoch < epoch and turn in earlier.entry.cites
        if was_before_restart and is_repeat(order, earlier.body, relative_arguments):
            return None if earlier.state == "withdrawn" else earlier  # What never began can be asked for again.
    return None


def find_waiting(work_items: WorkItems, order: Order, watch: OrderWatch | None) -> WorkItem[Order] | None:
    """Return the same order if it waits. A call does not share one if its stretch has a change between the two."""
    for other in work_items.open(Order):
        is_same = other.state == "waiting" and is_duplicate(order, other.body)
        if is_same and not (watch and watch.has_change_after(other.seq)):
            return other
    return None


def _encode_arguments(arguments: dict[str, Any]) -> str:
    """Return an action's arguments as JSON. Raise if they are too large or hold a NUL character."""
    encoded = msgspec.json.encode(arguments)
    if len(encoded) > MAX_ARGUMENT_BYTES:
        raise RequestTooLargeError("request.too_large", limit=MAX_ARGUMENT_BYTES)
    # An escaped backslash followed by "u0000" is not a NUL, so those are taken out first.
    if b"\\u0000" in encoded.replace(b"\\\\", b""):
        raise RequestError("request.arguments", why="NUL")
    return encoded.decode()
