"""This module holds the four steps of a move between machines that cannot reach each other.

The owner carries a file to the new machine, a ticket back to the old one, and a code to the new one again.
"""

from pathlib import Path

import click

from samestream.cli.custody import node_orders
from samestream.cli.custody.local_copy import announce_arrival, inspect_local_copy, warn_of_missing_settings
from samestream.cli.custody.passphrase import obtain_passphrase
from samestream.cli.terminal.options import FILE_TO_READ, FILE_TO_WRITE, yes_option
from samestream.cli.terminal.output import print_notice
from samestream.cli.terminal.progress import progress_reporter
from samestream.cli.terminal.unlock import with_passphrase
from samestream.client import launch
from samestream.client.connection import Connection
from samestream.core.api.custody import NodeOrderRequest, NodesOverview
from samestream.core.custody.move_codes import HandoverSlip, MoveTicket, format_move_code, parse_move_code
from samestream.errors import MoveError, SamestreamError
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command("out")
@click.argument("file", type=FILE_TO_WRITE)
@yes_option
def move_out(file: Path, yes: bool) -> None:
    """By file, step 1, on the old machine: freeze the persona and write it to FILE."""
    from samestream.custody import backup_writer

    # Whatever can be refused is refused before the persona is frozen.
    home = Home()
    if not home.has_persona:
        raise SamestreamError("backup.no_life", home=home.path)
    backup_writer.require_free_path(home, file)
    passphrase = obtain_passphrase(home, ask_twice=True)

    with Connection(home, stay=True) as connection:
        is_frozen = connection.call("GET", "/v1/nodes", NodesOverview).role == "leaving"
        if not is_frozen:
            node_orders.carry_out(connection, NodeOrderRequest("move"), yes=yes)
    try:
        with progress_reporter() as report:
            backup_writer.write(home, file, passphrase, report)
    except SamestreamError:
        # The owner must know that the persona is still frozen.
        print_notice(tell("node.leaving"), colour="yellow")
        raise
    print_notice(tell("move.next_in"))


@click.command("in")
@click.argument("file", type=FILE_TO_READ)
def move_in(file: Path) -> None:
    """Step 2, on the new machine: restore FILE, check it, and print a ticket."""
    from samestream.custody import restore

    home = Home()
    local_copy = inspect_local_copy(home)
    if local_copy.role == "arriving":
        print_notice(tell("move.already_in"))
    else:
        restore.require_vacant(home)
        passphrase = obtain_passphrase(home, ask_twice=False)
        with progress_reporter() as report:
            restore.restore_home(home, file, passphrase, report, moving=True)
        warn_of_missing_settings(home)
        local_copy = inspect_local_copy(home)

    assert local_copy.ticket
    print_notice(tell("move.next_hand_over"))
    print("samestream move hand-over", format_move_code(local_copy.ticket))


@click.command("hand-over")
@click.argument("ticket", nargs=-1, required=True)
def hand_over(ticket: tuple[str, ...]) -> None:
    """Step 3, on the old machine: sign the persona over, for good, and print a code."""
    # A code that was copied with spaces in it comes as several arguments.
    move_ticket = parse_move_code("".join(ticket), MoveTicket)
    if not move_ticket:
        raise click.UsageError(tell("move.bad_code"))
    with Connection(Home(), stay=True) as connection:
        slip = with_passphrase(
            connection, lambda: connection.call("POST", "/v1/move/handover", HandoverSlip, move_ticket)
        )
    print_notice(tell("move.next_finish"))
    print("samestream move finish", format_move_code(slip))


@click.command()
@click.argument("code", nargs=-1, required=True)
def finish(code: tuple[str, ...]) -> None:
    """Step 4, on the new machine: take the persona up."""
    from samestream.custody import move

    slip = parse_move_code("".join(code), HandoverSlip)
    if not slip:
        raise click.UsageError(tell("move.bad_code"))
    home = Home()
    if not inspect_local_copy(home).role:
        raise MoveError("move.not_for_this")
    launch.stop(home)
    move.finish(home, slip)
    announce_arrival(home)
