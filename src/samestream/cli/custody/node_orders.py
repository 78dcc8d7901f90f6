import time

import click

from samestream.cli.terminal.confirmations import need_terminal
from samestream.cli.terminal.output import note
from samestream.client.connection import Connection
from samestream.core.api.custody import NodeOrderRequest
from samestream.core.api.work import OrderAnswerRequest, OrderInfo
from samestream.errors import AlreadyAnsweredError, NodeError, UnconfirmedError, relayed
from samestream.i18n import tell


def approve(connection: Connection, asking: NodeOrderRequest, yes: bool) -> None:
    """Raise an order, and see it through. With nobody to ask, it waits for an answer from elsewhere."""
    order = connection.call("POST", "/v1/nodes/orders", OrderInfo, asking)
    note(f"#{order.seq} {order.shown}", colour="cyan")
    if not yes:
        need_terminal("move.order_waits", seq=order.seq)
    answer = OrderAnswerRequest("approve" if yes or click.confirm(tell("move.approve"), err=True) else "deny")
    try:
        order = connection.call("POST", f"/v1/orders/{order.seq}", OrderInfo, answer)
    except (UnconfirmedError, AlreadyAnsweredError, NodeError):
        # The line may drop as the resident begins anew, so look at what became of the order.
        order = connection.call("GET", f"/v1/orders/{order.seq}", OrderInfo)
    while order.state in ("approved", "running"):
        time.sleep(0.1)
        order = connection.call("GET", f"/v1/orders/{order.seq}", OrderInfo)
    if order.state != "done":
        raise relayed("recover.declined", f"{order.output} {tell('recover.declined')}".strip())
