"""This module holds the commands that list, answer and undo orders: `orders`, `receipts` and `undo`.

A receipt is an order that has ended, and a task is one that runs for long, so their groups share these commands.
"""

import time
from collections.abc import Sequence
from functools import partial

import click
from msgspec.structs import asdict

from samestream.cli.terminal.connection import connect
from samestream.cli.terminal.options import SEQ, json_option, number_argument
from samestream.cli.terminal.output import paint, print_item, print_notice, sanitize
from samestream.cli.terminal.unlock import with_passphrase
from samestream.cli.work.listing import format_owners_time, listing_group
from samestream.client.connection import Connection
from samestream.core.api.work import OrderAnswerRequest, OrderInfo, TaskProgressInfo
from samestream.core.text import make_encodable
from samestream.errors import AlreadyAnsweredError, ForbiddenError
from samestream.i18n import tell

OPEN_STATES = ("waiting", "approved", "running")
MAX_SUMMARY_CHARS = 200
FOLLOW_POLL_SECONDS = 0.5
FOLLOW_OVERLAP_CHARS = 200

numbers_argument = click.argument("seqs", type=SEQ, nargs=-1, required=True, metavar="NUMBER...")


def print_order(order: OrderInfo, *, in_full: bool = False) -> None:
    """Print an order. With `in_full`, print its whole description and its output."""
    print(paint(_heading(order), "cyan"))

    is_waiting = order.state == "waiting"
    if is_waiting:
        expiry = tell("work.expires", at=format_owners_time(order.expires_at, order.timezone))
        lend_code = "work.yes_lends" if order.yes_lends else "work.lend"
        grant_hint = tell(lend_code, grant=order.lendable_words or order.lendable) if order.lendable else ""
        print(paint(f"{expiry} {grant_hint}"))

    # An order that waits is never shortened, because the owner must see all that they would approve.
    if in_full or is_waiting:
        print(sanitize(order.shown))
    else:
        first_line = order.shown.partition("\n")[0]
        print(sanitize(first_line[:MAX_SUMMARY_CHARS]))
    if order.progress:
        _print_progress(order.progress, with_last_step=not in_full)
    if in_full and order.changed:
        more = [tell("undo.more", count=order.more_changed)] if order.more_changed else []
        print(sanitize(tell("undo.changed", paths=", ".join([*order.changed, *more]))))

    print()
    if in_full and order.output:
        print(sanitize(order.output))


orders = listing_group(
    "orders",
    "The actions that wait for your approval, or are running.",
    path="/v1/orders",
    response_type=list[OrderInfo],
    print_plain=print_order,
    if_outdated="use_if_busy",
)
receipts = listing_group(
    "receipts",
    "The latest orders that have ended.",
    path="/v1/orders?which=ended",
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
    with connect(if_outdated="use_if_busy") as connection:
        order = connection.call("GET", path, OrderInfo)
        printed_output = ""
        while follow and order.state in OPEN_STATES:
            click.echo(sanitize(_new_output(order.output, printed_output)), nl=False, err=True)
            printed_output = order.output
            time.sleep(FOLLOW_POLL_SECONDS)
            order = connection.call("GET", path, OrderInfo)
    print_item(order, partial(print_order, in_full=True), as_json=as_json)


receipts.add_command(show)


@click.command()
@number_argument
@json_option
def undo(seq: int, as_json: bool) -> None:
    """Undo an action, by the number of its order. For a note, see `memory undo`."""
    _answer_orders([seq], OrderAnswerRequest("undo"), as_json=as_json)


def waiting_orders(connection: Connection) -> list[OrderInfo]:
    orders = connection.call("GET", "/v1/orders", list[OrderInfo], patient=False)
    return [order for order in orders if order.state == "waiting"]


def send_answers(connection: Connection, answers: Sequence[tuple[int, OrderAnswerRequest]], *, as_json: bool) -> bool:
    """Send each answer. Return False if an order has failed or may have, or if a no has come too late."""
    has_gone_well = True
    for seq, answer in answers:
        send = partial(connection.call, "POST", f"/v1/orders/{seq}", OrderInfo, answer, timeout=None)
        try:
            order = with_passphrase(connection, send)
        except ForbiddenError as error:
            if len(answers) == 1:
                raise
            # The others may be ones that this line is allowed to approve.
            print_notice(str(error))
            has_gone_well = False
            continue
        except AlreadyAnsweredError as error:
            if len(answers) == 1:
                raise
            # The others are still answered. A grant that came with an earlier one may have let this one run.
            print_notice(str(error))
            has_gone_well = has_gone_well and answer.act == "approve"
            continue
        print_item(order, _print_answered, as_json=as_json)
        if answer.duration and not order.lendable:
            print_notice(tell("work.only_once", seq=seq))
        if order.state in ("failed", "unknown"):
            has_gone_well = False
    return has_gone_well


def _print_progress(progress: TaskProgressInfo, *, with_last_step: bool) -> None:
    facts = [tell("background.progress", **asdict(progress))]
    if progress.cost:
        facts.append(tell("background.cost", **asdict(progress)))
    print(paint(" · ".join(facts)))
    if with_last_step and progress.last_step:
        print(sanitize(progress.last_step))
    for seq in progress.waits_for:
        print(tell("work.asks", seq=seq))
    if progress.problem:
        print(sanitize(tell("background.problem", why=progress.problem)))


def _print_answered(order: OrderInfo) -> None:
    if order.in_turn:
        state = "approved" if order.state == "running" else order.state
        print(tell("work.order_ended", seq=order.seq, state=tell(f"state.{state}")))
    else:
        print_order(order, in_full=True)


def _answer_orders(seqs: Sequence[int], answer: OrderAnswerRequest, *, as_json: bool) -> None:
    """Send the answer for each order. Exit with status 1 if one has failed, or may have."""
    with connect(if_outdated="replace" if answer.act == "undo" else "use_if_busy") as connection:
        if not send_answers(connection, [(seq, answer) for seq in dict.fromkeys(seqs)], as_json=as_json):
            raise click.exceptions.Exit(1)


def _heading(order: OrderInfo) -> str:
    facts = [format_owners_time(order.at, order.timezone), tell(f"state.{order.state}"), order.asker]
    if order.allowed_by:
        facts.append(tell("work.allowed_by", seq=order.allowed_by))
    if order.undoable:
        facts.append(tell("undo.possible"))
    return f"#{order.seq} {' · '.join(facts)}"


def _new_output(output: str, printed_output: str) -> str:
    """Return the part of a running order's output that has not been printed.

    The resident keeps only the end of a long output, so the place is found by the last printed text and not by length.
    """
    if not printed_output:
        return output
    _, _, new_output = output.rpartition(printed_output[-FOLLOW_OVERLAP_CHARS:])
    return new_output
