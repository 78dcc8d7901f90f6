"""This module holds `samestream archive`, which makes the persona read-only until `recover` wakes it."""

import click

from samestream.cli.custody import node_orders
from samestream.cli.terminal.connection import connect
from samestream.cli.terminal.options import yes_option
from samestream.cli.terminal.output import print_notice
from samestream.core.api.custody import NodeOrderRequest
from samestream.i18n import tell


@click.command()
@yes_option
def archive(yes: bool) -> None:
    """Let the persona rest: it can be read, and no longer speaks or acts."""
    with connect() as connection:
        node_orders.carry_out(connection, NodeOrderRequest("archive"), yes=yes)
    print_notice(tell("node.archived"))
