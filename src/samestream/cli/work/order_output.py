"""This module prints an order or its receipt."""

from samestream.cli.terminal.output import paint, sanitize
from samestream.core.api.work import OrderInfo
from samestream.i18n import format_local_time, tell

MAX_SUMMARY_CHARS = 200


def print_order(order: OrderInfo, *, in_full: bool = False) -> None:
    """Print an order. With `in_full`, print its whole description and its output."""
    print(paint(_heading(order), "cyan"))

    is_waiting = order.state == "waiting"
    if is_waiting:
        expiry = tell("work.expires", at=format_local_time(order.expires_at))
        grant_hint = tell("work.lend", grant=order.lendable_words) if order.lendable else ""
        print(paint(f"{expiry} {grant_hint}"))

    # An order that waits is never shortened, because the owner must see all that they would approve.
    if in_full or is_waiting:
        print(sanitize(order.shown))
    else:
        first_line = order.shown.partition("\n")[0]
        print(sanitize(first_line[:MAX_SUMMARY_CHARS]))

    print()
    if in_full and order.output:
        print(sanitize(order.output))


def _heading(order: OrderInfo) -> str:
    facts = [format_local_time(order.at), tell(f"state.{order.state}"), order.asker]
    if order.allowed_by:
        facts.append(tell("work.allowed_by", seq=order.allowed_by))
    if order.undoable:
        facts.append(tell("undo.possible"))
    return f"#{order.seq} {' · '.join(facts)}"
