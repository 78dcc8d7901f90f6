"""The commands for jobs, orders, grants, receipts and coding tasks."""

import time
from typing import Any

import click

from samestream.cli.terminal.connection import connected
from samestream.cli.terminal.options import as_json
from samestream.cli.terminal.output import inert, paint, print_json
from samestream.cli.work.listing import _call, _listing, number
from samestream.core.api.work import OrderAnswerRequest, OrderInfo
from samestream.core.text import encodable
from samestream.i18n import local_time, tell

OPEN = ("waiting", "approved", "running")


def _print_order(order: OrderInfo, whole: bool = False) -> None:
    facts = [local_time(order.at), tell(f"state.{order.state}"), order.asker]
    facts += [tell("work.allowed_by", seq=order.allowed_by)] * bool(order.allowed_by) + [
        tell("undo.possible")
    ] * order.undoable
    print(paint(f"#{order.seq} {' · '.join(facts)}", "cyan"))
    if order.state == "waiting":
        lend = tell("work.lend", grant=order.lendable) if order.lendable else ""
        print(paint(f"{tell('work.expires', at=local_time(order.expires_at))} {lend}"))
    print(inert(order.shown if whole or order.state == "waiting" else order.shown.partition("\n")[0][:200]))
    print(f"\n{inert(order.output)}" if whole and order.output else "")


orders = _listing(
    "orders", "The actions that wait for your approval, or are running.", "orders", list[OrderInfo], _print_order
)

receipts = _listing(
    "receipts", "The latest orders that have ended.", "orders?which=ended", list[OrderInfo], _print_order
)

tasks = _listing("tasks", "The coding agents' tasks.", "orders?which=tasks", list[OrderInfo], _print_order)


def _answer(seq: int, as_json: bool, answer: Any, duration: str | None = None) -> None:
    order = _call("POST", f"orders/{seq}", OrderInfo, OrderAnswerRequest(answer, duration and encodable(duration)))
    print_json(order) if as_json else _print_order(order, whole=True)
    if order.state in ("failed", "unknown"):
        raise click.exceptions.Exit(1)


@orders.command()
@number
@click.option("--for", "duration", metavar="SPAN", help="Also grant its like for this long, such as 1h.")
@as_json
def approve(seq: int, duration: str | None, as_json: bool) -> None:
    """Let it run, once."""
    _answer(seq, as_json, "approve", duration)


@orders.command()
@number
@as_json
def deny(seq: int, as_json: bool) -> None:
    """Say no."""
    _answer(seq, as_json, "deny")


@click.command()
@number
@as_json
def cancel(seq: int, as_json: bool) -> None:
    """Stop one that waits or runs."""
    _answer(seq, as_json, "cancel")


@click.command()
@number
@as_json
def undo(seq: int, as_json: bool) -> None:
    """Undo an action, by the number of its order. For a note, see `memory undo`."""
    _answer(seq, as_json, "undo")


@click.command()
@number
@click.option("--follow", is_flag=True, help="Watch it until it ends.")
@as_json
def show(seq: int, follow: bool, as_json: bool) -> None:
    """Show one, with its output."""
    shown = ""
    with connected() as connection:
        while (order := connection.call("GET", f"/v1/orders/{seq}", OrderInfo)).state in OPEN and follow:
            click.echo(inert(order.output.rpartition(shown[-200:])[2] if shown else order.output), nl=False, err=True)
            shown = order.output
            time.sleep(0.5)
    print_json(order) if as_json else _print_order(order, whole=True)


for each in (orders, tasks):
    each.add_command(cancel)

for each in (orders, tasks, receipts):
    each.add_command(show)
