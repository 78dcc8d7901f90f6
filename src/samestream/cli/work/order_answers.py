"""This module sends the owner's answers to orders, whether a command or a key gave them, and prints what came of it."""

from collections.abc import Sequence

from samestream.cli.terminal.output import print_item, print_notice
from samestream.cli.work.order_output import print_order
from samestream.client.connection import Connection
from samestream.core.api.work import OrderAnswerRequest, OrderInfo
from samestream.errors import AlreadyAnsweredError
from samestream.i18n import tell


def waiting_orders(connection: Connection) -> list[OrderInfo]:
    orders = connection.call("GET", "/v1/orders", list[OrderInfo], patient=False)
    return [order for order in orders if order.state == "waiting"]


def send_answers(connection: Connection, answers: Sequence[tuple[int, OrderAnswerRequest]], *, as_json: bool) -> bool:
    """Send each answer. Return False if an order has failed or may have, or if a no has come too late."""
    has_gone_well = True
    for seq, answer in answers:
        try:
            order = connection.call("POST", f"/v1/orders/{seq}", OrderInfo, answer, timeout=None)
        except AlreadyAnsweredError as error:
            if len(answers) == 1:
                raise
            # The others are still answered. A grant that came with an earlier one may have let this one run.
            print_notice(str(error))
            has_gone_well = has_gone_well and answer.act == "approve"
            continue
        print_item(order, _print_answered, as_json=as_json)
        if order.state in ("failed", "unknown"):
            has_gone_well = False
    return has_gone_well


def _print_answered(order: OrderInfo) -> None:
    if order.in_turn:
        state = "approved" if order.state == "running" else order.state
        print(tell("work.order_ended", seq=order.seq, state=tell(f"state.{state}")))
    else:
        print_order(order, in_full=True)
