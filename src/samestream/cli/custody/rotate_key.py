import click

from samestream.cli.custody import node_orders
from samestream.cli.terminal import confirmations
from samestream.cli.terminal.connection import connected
from samestream.cli.terminal.output import note
from samestream.core.api.custody import NodeOrderRequest
from samestream.i18n import tell


@click.command("rotate-key")
@confirmations.yes
def rotate_key(yes: bool) -> None:
    """Give the persona a new key. Its id stays, and its devices follow."""
    with connected() as connection:
        node_orders.approve(connection, NodeOrderRequest("rotate_key"), yes)
        connection.call("GET", "/v1/status", object)  # which pins it
    note(tell("move.rotated"))
