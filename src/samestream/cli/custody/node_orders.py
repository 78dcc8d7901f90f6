"""This module raises and approves the orders that act on the persona itself, such as a move or a new key."""

import time

import click

from samestream.cli.terminal.confirmations import require_terminal
from samestream.cli.terminal.output import print_notice
from samestream.cli.terminal.unlock import with_passphrase
from samestream.client.connection import Connection
from samestream.core.api.custody import NodeOrderRequest
from samestream.core.api.work import OrderAnswerRequest, OrderInfo
from samestream.errors import AlreadyAnsweredError, ForbiddenError, NodeError, UnconfirmedError, relayed_error
from samestream.i18n import tell

POLL_SECONDS = 0.1


def carry_out(connection: Connection, request: NodeOrderRequest, *, yes: bool) -> None:
    """Raise the order, ask the owner to approve it, and wait for it to end. Raise an error unless it was done.

    With neither `yes` nor a terminal, the command ends here, and the order waits for an answer from elsewhere.
    """
    order = connection.call("POST", "/v1/nodes/orders", OrderInfo, request)
    print_notice(f"#{order.seq} {order.shown}", colour="cyan")
    is_approved = yes or _ask_for_approval(order)
    answer = OrderAnswerRequest("approve" if is_approved else "deny")

    path = f"/v1/orders/{order.seq}"
    try:
        order = with_passphrase(connection, lambda: connection.call("POST", path, OrderInfo, answer))
    except ForbiddenError:
        print_notice(tell("move.run_again", seq=order.seq))
        raise
    except (UnconfirmedError, AlreadyAnsweredError, NodeError):
        # Such an order restarts the resident, which can cut off the response. The order's state says what happened.
        order = connection.call("GET", path, OrderInfo)
    while order.state in ("approved", "running"):
        time.sleep(POLL_SECONDS)
        order = connection.call("GET", path, OrderInfo)

    if order.state != "done":
        message = f"{order.output} {tell('recover.declined')}"
        raise relayed_error("recover.declined", message.strip())


def _ask_for_approval(order: OrderInfo) -> bool:
    require_terminal("move.order_waits", seq=order.seq)
    return click.confirm(tell("move.approve"), err=True)
