"""This module holds `move cancel`, which calls a move off, and `move release`, which deletes what a move has left."""

import click

from samestream.cli.custody.local_copy import inspect_local_copy
from samestream.cli.terminal.confirmations import require_consent
from samestream.cli.terminal.options import yes_option
from samestream.cli.terminal.output import print_notice
from samestream.client import launch
from samestream.client.connection import Connection
from samestream.core.api.custody import NodesOverview
from samestream.core.entries import Handover
from samestream.errors import MoveError
from samestream.home import set_aside
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
@yes_option
def cancel(yes: bool) -> None:
    """Call off a move that has not been handed over. On the new machine, that deletes the copy."""
    home = Home()
    role = inspect_local_copy(home).role
    # A copy that was cut off before it was whole has no role, but it has the marker.
    if role == "arriving" or home.arrival_marker.exists():
        _cancel_and_delete_copy(home, yes=yes)
        return

    if not role and not home.remote_addresses.exists():
        raise MoveError("move.not_begun")
    with Connection(home, stay=True) as connection:
        connection.call("DELETE", "/v1/move", object)
    print_notice(tell("move.called_off"))


@click.command()
@yes_option
def release(yes: bool) -> None:
    """Delete what the persona has left behind here."""
    home = Home()
    # A release that was cut off leaves the marker too.
    if inspect_local_copy(home).role == "moved" or home.arrival_marker.exists():
        _release_home(home, yes=yes)
    else:
        _release_former_ledgers(home, yes=yes)


def _cancel_and_delete_copy(home: Home, *, yes: bool) -> None:
    """On the new machine, unfreeze the old node if it can be reached, and delete the copy."""
    from samestream.custody.move_release import release_home

    if home.remote_addresses.exists():
        # If the old node has handed over already, it refuses, and so the copy is not deleted.
        with Connection(home, stay=True) as connection:
            if connection.call("GET", "/v1/nodes", NodesOverview).role != "primary":
                connection.call("DELETE", "/v1/move", object)
    else:
        # In a move by file, only the owner knows whether it has.
        print_notice(tell("move.cancel_copy"))
        require_consent(yes=yes)

    launch.stop(home)
    release_home(home)
    print_notice(tell("move.called_off" if home.remote_addresses.exists() else "move.copy_deleted"))


def _release_former_ledgers(home: Home, *, yes: bool) -> None:
    """Delete the ledgers that changes of database have left. The persona itself still lives in this home."""
    from samestream.custody.move_release import copies_left_behind, release_former_copies

    if not copies_left_behind(home):
        raise MoveError("move.nothing_left")
    print_notice(tell("move.release_former"))
    require_consent(yes=yes)
    release_former_copies(home)
    print_notice(tell("move.released"))


def _release_home(home: Home, *, yes: bool) -> None:
    """Delete the persona's data from a home that it has left. If its new address is known, stay paired with it."""
    from samestream.custody.move_release import release_home, set_aside_late_edits

    new_address = "" if home.arrival_marker.exists() else _read_new_address(home)
    print_notice(tell("move.release_plan", home=home.path))
    require_consent(yes=yes)
    launch.stop(home)
    if not home.arrival_marker.exists():
        set_aside_late_edits(home)
    release_home(home, new_address)

    print_notice(tell("move.released_device" if home.remote_addresses.exists() else "move.released"))
    if set_aside.has_files(home):
        print_notice(tell("node.set_aside", path=home.set_aside), colour="yellow")
    # A damaged ledger that a recovery set aside is not deleted, though it holds the history too.
    for folder in sorted(home.path.glob("damaged-*")):
        print_notice(tell("recover.aside", aside=folder), colour="yellow")


def _read_new_address(home: Home) -> str:
    """Return the address of the node that the persona was handed to, or "" if it has none.

    Raise if the hand-over was part of a change of database in this home, whose key and files are then still in use.
    """
    from samestream.custody import ledger_access, move

    with ledger_access.open_for_reading(home) as ledger:
        if move.is_engine_change(ledger, load_config(home.config)):
            raise MoveError("move.engine_unfinished")
        handover = ledger.latest_body(Handover)
    return handover.address if handover else ""
