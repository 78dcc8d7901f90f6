"""Asking before a step that matters, and for a passphrase."""

import sys
import time

import click

from samestream.cli.terminal.output import note
from samestream.client.connection import Connection
from samestream.core.api.custody import NodeOrderRequest
from samestream.core.api.work import OrderAnswerRequest, OrderInfo
from samestream.errors import AlreadyAnsweredError, NodeError, SamestreamError, UnconfirmedError, relayed
from samestream.home.folder import Home
from samestream.home.secrets import PASSPHRASE, Secrets
from samestream.i18n import tell

yes = click.option("--yes", is_flag=True, help="Do not ask.")


def need_terminal(code: str, **facts: object) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        note(tell(code, **facts))
        raise click.exceptions.Exit(2)


def agree(yes: bool, question: str = "recover.ask", unasked: str = "recover.need_yes") -> None:
    if not yes:
        need_terminal(unasked)
        if not click.confirm(tell(question), err=True):
            raise SamestreamError("recover.declined")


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


def passphrase(home: Home, *, new: bool) -> str:
    if found := Secrets(home).get(PASSPHRASE):
        return found
    need_terminal("backup.need_passphrase")
    while not found:
        found = click.prompt(tell("backup.ask_passphrase"), hide_input=True, confirmation_prompt=new, err=True).strip()
    return str(found)
