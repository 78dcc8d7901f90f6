"""This module holds `samestream tasks`, for background tasks and the tasks of coding agents."""

from collections.abc import Sequence

import click

from samestream.cli.terminal.connection import call_resident
from samestream.cli.terminal.options import json_option, number_argument
from samestream.cli.terminal.output import print_item, sanitize
from samestream.cli.work import orders
from samestream.cli.work.listing import listing_group
from samestream.core.api.work import OrderInfo, TaskRequest
from samestream.core.text import make_encodable
from samestream.i18n import tell

text_argument = click.argument("words", nargs=-1, required=True, metavar="TEXT...")

tasks = listing_group(
    "tasks",
    "Long work in the background, by the agent or by a coding agent.",
    path="/v1/orders?which=tasks",
    response_type=list[OrderInfo],
    print_plain=orders.print_order,
)
tasks.add_command(orders.cancel)
tasks.add_command(orders.show)


@tasks.command()
@text_argument
@json_option
def add(words: Sequence[str], as_json: bool) -> None:
    """Start a background task. It sees none of the talk, so say all that it needs."""
    task = call_resident("POST", "/v1/tasks", OrderInfo, _request_of(words))
    print_item(task, lambda _: print(tell("background.begun", seq=task.seq)), as_json=as_json)


@tasks.command()
@number_argument
@text_argument
@json_option
def steer(seq: int, words: Sequence[str], as_json: bool) -> None:
    """Give a background task a further instruction. One that is paused goes on."""
    steering = call_resident("POST", f"/v1/tasks/{seq}/steer", OrderInfo, _request_of(words))
    print_item(steering, lambda _: print(sanitize(steering.output)), as_json=as_json)


def _request_of(words: Sequence[str]) -> TaskRequest:
    return TaskRequest(make_encodable(" ".join(words)))
