from pathlib import Path

import click

from samestream.cli.custody import node_orders
from samestream.cli.custody.backups import FILE
from samestream.cli.custody.local_copy import _arrived, _own, name_what_is_lacking
from samestream.cli.custody.passphrase import ask_passphrase
from samestream.cli.terminal import confirmations
from samestream.cli.terminal.output import note
from samestream.cli.terminal.progress import reporter
from samestream.client import launch
from samestream.client.connection import Connection
from samestream.core.api.custody import NodeOrderRequest, NodesOverview
from samestream.core.custody import roles
from samestream.core.custody.roles import HandoverSlip, MoveTicket
from samestream.errors import MoveError, SamestreamError
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
@click.argument("file", type=FILE)
@confirmations.yes
def out(file: Path, yes: bool) -> None:
    """By file, step 1, on the old machine: freeze the persona and write it to FILE."""
    from samestream.custody import backup

    if not (home := Home()).has_life:
        raise SamestreamError("backup.no_life", home=home.path)
    backup.demand_free(home, file)
    passphrase = ask_passphrase(home, new=True)
    with Connection(home, stay=True) as line:
        if line.call("GET", "/v1/nodes", NodesOverview).role != "leaving":
            node_orders.approve(line, NodeOrderRequest("move"), yes)
    try:
        with reporter() as report:
            backup.write(home, file, passphrase, report)
    except SamestreamError:
        note(tell("node.leaving"), colour="yellow")
        raise
    note(tell("move.next_in"))


@click.command("in")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def in_(file: Path) -> None:
    """Step 2, on the new machine: restore FILE, check it, and print a ticket."""
    from samestream.custody import restore

    if (found := _own(home := Home()))[0] != "arriving":
        restore.demand_vacant(home)
        passphrase = ask_passphrase(home, new=False)
        with reporter() as report:
            restore.arrive(home, file, passphrase, report, moving=True)
        name_what_is_lacking(home)
        found = _own(home)
    else:
        note(tell("move.already_in"))
    assert found[1]
    note(tell("move.next_hand_over"))
    print("samestream move hand-over", roles.as_code(found[1]))


@click.command("hand-over")
@click.argument("ticket", nargs=-1, required=True)
def hand_over(ticket: tuple[str, ...]) -> None:
    """Step 3, on the old machine: sign the persona over, for good, and print a code."""
    if not (given := roles.from_code("".join(ticket), MoveTicket)):
        raise click.UsageError(tell("move.bad_code"))
    with Connection(Home(), stay=True) as line:
        slip = line.call("POST", "/v1/move/handover", HandoverSlip, given)
    note(tell("move.next_finish"))
    print("samestream move finish", roles.as_code(slip))


@click.command()
@click.argument("code", nargs=-1, required=True)
def finish(code: tuple[str, ...]) -> None:
    """Step 4, on the new machine: take the persona up."""
    from samestream.custody import move as custody_move

    if not (slip := roles.from_code("".join(code), HandoverSlip)):
        raise click.UsageError(tell("move.bad_code"))
    if not _own(home := Home())[0]:
        raise MoveError("move.not_for_this")
    launch.stop(home)
    custody_move.finish(home, slip)
    _arrived(home)
