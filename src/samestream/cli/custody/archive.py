import click

from samestream.cli.custody import node_orders
from samestream.cli.terminal import confirmations
from samestream.cli.terminal.connection import connected
from samestream.cli.terminal.output import note
from samestream.core.api.custody import NodeOrderRequest
from samestream.i18n import tell


@click.command()
@confirmations.yes
def archive(yes: bool) -> None:
    """Let the persona rest: it can be read, and no longer speaks or acts."""
    with connected() as connection:
        node_orders.approve(connection, NodeOrderRequest("archive"), yes)
    note(tell("node.archived"))
