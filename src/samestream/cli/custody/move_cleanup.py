import click

from samestream.cli.custody.local_copy import _own
from samestream.cli.terminal import confirmations
from samestream.cli.terminal.output import note
from samestream.client import launch
from samestream.client.connection import Connection
from samestream.core.api.custody import NodesOverview
from samestream.core.entries import Handover
from samestream.errors import MoveError
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
@confirmations.yes
def cancel(yes: bool) -> None:
    """Call off a move that has not been handed over. On the new machine, that deletes the copy."""
    from samestream.custody import move as custody_move

    part = _own(home := Home())[0]
    is_copy = part == "arriving" or home.arriving.exists()
    if not (is_copy or part or home.remote.exists()):
        raise MoveError("move.not_begun")
    if home.remote.exists() or not is_copy:
        with Connection(home, stay=True) as line:
            if not is_copy or line.call("GET", "/v1/nodes", NodesOverview).role != "primary":
                line.call("DELETE", "/v1/move", object)
    else:
        note(tell("move.cancel_copy"))
        confirmations.agree(yes)
    if is_copy:
        launch.stop(home)
        custody_move.release(home)
    note(tell("move.copy_deleted" if is_copy and not home.remote.exists() else "move.called_off"))


@click.command()
@confirmations.yes
def release(yes: bool) -> None:
    """Delete what the persona has left behind here."""
    from samestream.custody import ledger_access
    from samestream.custody import move as custody_move

    home = Home()
    if _own(home)[0] != "moved" and not home.arriving.exists():
        if not custody_move.left_behind(home):
            raise MoveError("move.nothing_left")
        note(tell("move.release_former"))
        confirmations.agree(yes)
        custody_move.release_former(home)
        return note(tell("move.released"))
    to = None
    if not home.arriving.exists():
        with ledger_access.reading(home) as ledger:
            if custody_move.is_within(ledger, load_config(home.config)):
                raise MoveError("move.engine_unfinished")
            to = ledger.latest_body(Handover)
    note(tell("move.release_plan", home=home.path))
    confirmations.agree(yes)
    launch.stop(home)
    custody_move.release(home, to.address if to else "")
    note(tell("move.released_device" if home.remote.exists() else "move.released"))
    for aside in sorted(home.path.glob("damaged-*")):
        note(tell("recover.aside", aside=aside), colour="yellow")
