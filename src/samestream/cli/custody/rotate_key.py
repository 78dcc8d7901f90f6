"""This module holds `samestream rotate-key`, which replaces the key that the persona signs with."""

import click

from samestream.cli.custody import node_orders
from samestream.cli.terminal.connection import connect
from samestream.cli.terminal.options import yes_option
from samestream.cli.terminal.output import print_notice
from samestream.core.api.custody import NodeOrderRequest
from samestream.i18n import tell


@click.command("rotate-key")
@yes_option
def rotate_key(yes: bool) -> None:
    """Give the persona a new key. Its id stays, and its devices follow."""
    with connect() as connection:
        node_orders.carry_out(connection, NodeOrderRequest("rotate_key"), yes=yes)
        # Any call now needs a new handshake, in which this device pins the new key and so refuses the old one.
        connection.call("GET", "/v1/status", object)
    print_notice(tell("move.rotated"))
