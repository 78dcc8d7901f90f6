"""This module makes the buttons with which the owner answers orders in a chat app."""

from collections.abc import Iterator, Sequence

from samestream.channels.adapter import Button
from samestream.core.entries import Entry, Order
from samestream.i18n import tell

MAX_ORDERS_PER_BUTTON = 5  # A button's command has room for the numbers of this many.


def buttons_for(entry: Entry) -> list[Button]:
    """Return the buttons with which the owner answers an order. Other entries have none."""
    if not isinstance(entry.body, Order):
        return []
    approve_command = f"/orders approve {entry.seq}"
    buttons = [] if entry.body.yes_lends else [Button(tell("work.once"), approve_command)]
    if entry.body.lendable:
        buttons.append(Button(tell("work.hour"), f"{approve_command} --for 1h"))
    buttons.append(Button(tell("work.no"), f"/orders deny {entry.seq}"))
    return buttons


def joint_questions(orders: Sequence[int]) -> Iterator[tuple[str, list[Button]]]:
    """Yield the texts and buttons that answer several orders at once. Each order has been sent with its own."""
    for start in range(0, len(orders), MAX_ORDERS_PER_BUTTON):
        seqs = orders[start : start + MAX_ORDERS_PER_BUTTON]
        if len(seqs) > 1:
            numbers = " ".join(map(str, seqs))
            approve = Button(tell("question.all_once"), f"/orders approve {numbers}")
            deny = Button(tell("question.all_no"), f"/orders deny {numbers}")
            yield tell("question.together", orders=", ".join(f"#{seq}" for seq in seqs)), [approve, deny]
