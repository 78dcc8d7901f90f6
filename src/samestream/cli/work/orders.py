"""This module holds the commands that list, answer and undo orders: `orders`, `receipts`, `tasks` and `undo`.

A receipt is an order that has ended, and a task is an order for a coding agent, so these groups share their commands.
"""

import time
from collections.abc import Sequence
from functools import partial

import click

from samestream.cli.terminal.connection import connect
from samestream.cli.terminal.options import SEQ, json_option, number_argument
from samestream.cli.terminal.output import print_item, sanitize
from samestream.cli.work.listing import listing_group
from samestream.cli.work.order_answers import send_answers
from samestream.cli.work.order_output import print_order
from samestream.core.api.work import OrderAnswerRequest, OrderInfo
from samestream.core.text import make_encodable

OPEN_STATES = ("waiting", "approved", "running")
FOLLOW_POLL_SECONDS = 0.5
FOLLOW_OVERLAP_CHARS = 200

numbers_argument = click.argument("seqs", type=SEQ, nargs=-1, required=True, metavar="NUMBER...")


orders = listing_group(
    "orders",
    "The actions that wait for your approval, or are running.",
    path="/v1/orders",
    response_type=list[OrderInfo],
    print_plain=print_order,
)
receipts = listing_group(
    "receipts",
    "The latest orders that have ended.",
    path="/v1/orders?which=ended",
    response_type=list[OrderInfo],
    print_plain=print_order,
)
tasks = listing_group(
    "tasks",
    "The coding agents' tasks.",
    path="/v1/orders?which=tasks",
    response_type=list[OrderInfo],
    print_plain=print_order,
)


@orders.command()
@numbers_argument
@click.option("--for", "duration", metavar="SPAN", help="Also grant its like for this long, such as 1h.")
@json_option
def approve(seqs: tuple[int, ...], duration: str | None, as_json: bool) -> None:
    """Let each run, once."""
    if duration:
        duration = make_encodable(duration)
    _answer_orders(seqs, OrderAnswerRequest("approve", duration), as_json=as_json)


@orders.command()
@numbers_argument
@click.option("--reason", default="", metavar="TEXT", help="Tell the agent why, or what to do instead.")
@json_option
def deny(seqs: tuple[int, ...], reason: str, as_json: bool) -> None:
    """Say no."""
    _answer_orders(seqs, OrderAnswerRequest("deny", reason=make_encodable(reason)), as_json=as_json)


@orders.command()
@number_argument
@json_option
def cancel(seq: int, as_json: bool) -> None:
    """Stop one that waits or runs."""
    _answer_orders([seq], OrderAnswerRequest("cancel"), as_json=as_json)


@orders.command()
@number_argument
@click.option("--follow", is_flag=True, help="Watch it until it ends.")
@json_option
def show(seq: int, follow: bool, as_json: bool) -> None:
    """Show one, with its output."""
    path = f"/v1/orders/{seq}"
    with connect() as connection:
        order = connection.call("GET", path, OrderInfo)
        printed_output = ""
        while follow and order.state in OPEN_STATES:
            click.echo(sanitize(_new_output(order.output, printed_output)), nl=False, err=True)
            printed_output = order.output
            time.sleep(FOLLOW_POLL_SECONDS)
            order = connection.call("GET", path, OrderInfo)
    print_item(order, partial(print_order, in_full=True), as_json=as_json)


tasks.add_command(cancel)
tasks.add_command(show)
receipts.add_command(show)


@click.command()
@number_argument
@json_option
def undo(seq: int, as_json: bool) -> None:
    """Undo an action, by the number of its order. For a note, see `memory undo`."""
    _answer_orders([seq], OrderAnswerRequest("undo"), as_json=as_json)


def _answer_orders(seqs: Sequence[int], answer: OrderAnswerRequest, *, as_json: bool) -> None:
    """Send the answer for each order. Exit with status 1 if one has failed, or may have."""
    with connect() as connection:
        if not send_answers(connection, [(seq, answer) for seq in dict.fromkeys(seqs)], as_json=as_json):
            raise click.exceptions.Exit(1)


def _new_output(output: str, printed_output: str) -> str:
    """Return the part of a running order's output that has not been printed.

    The resident keeps only the end of a long output, so the place is found by the last printed text and not by length.
    """
    if not printed_output:
        return output
    _, _, new_output = output.rpartition(printed_output[-FOLLOW_OVERLAP_CHARS:])
    return new_output
