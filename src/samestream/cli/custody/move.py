"""This module holds `samestream move`, which brings the persona to another machine or to another database.

On a paired machine, the command alone fetches the persona (`move_by_network.py`). On the persona's own machine, it
carries the ledger to the database that the config names. Its subcommands are the steps of a move without a network
(`move_by_file.py`), and those that clear up after a move (`move_cleanup.py`). Any of them can be run again if it was
cut off.
"""

import click

from samestream.cli.custody import move_by_file, move_cleanup
from samestream.cli.custody.local_copy import inspect_local_copy
from samestream.cli.terminal.confirmations import require_consent
from samestream.cli.terminal.options import yes_option
from samestream.cli.terminal.output import print_notice
from samestream.cli.terminal.progress import progress_reporter
from samestream.client import launch
from samestream.client.connection import Connection
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import tell

SUBCOMMANDS = [
    move_by_file.move_out,
    move_by_file.move_in,
    move_by_file.hand_over,
    move_by_file.finish,
    move_cleanup.cancel,
    move_cleanup.release,
]


@click.group("move", commands=SUBCOMMANDS, invoke_without_command=True)
@yes_option
@click.pass_context
def move_persona(context: click.Context, yes: bool) -> None:
    """Bring the persona to this machine, which `join` has paired; or to the database that the config names."""
    if context.invoked_subcommand:
        return
    from samestream.cli.custody.move_by_network import fetch_persona

    home = Home()
    if home.remote_addresses.exists():
        fetch_persona(home, yes=yes)
    elif home.has_persona and _config_names_another_database(home):
        _change_database(home, yes=yes)
    else:
        _explain_what_to_do(home)


def _config_names_another_database(home: Home) -> bool:
    from samestream.custody import ledger_access

    return ledger_access.place_of(home) != ledger_access.configured_place(home, load_config(home.config))


def _change_database(home: Home, *, yes: bool) -> None:
    """Carry the ledger to the database that the config names, and start the resident on it."""
    from samestream.custody import move

    print_notice(tell("move.engine_plan"))
    require_consent(yes=yes)
    launch.stop(home)
    with progress_reporter() as report:
        move.change_engine(home, report)
    # Connecting starts the resident, and the handshake proves that it works.
    Connection(home).close()
    print_notice(tell("move.engine_done"))


def _explain_what_to_do(home: Home) -> None:
    """Say how to begin a move. If this copy is in a state that must be dealt with first, say that instead."""
    role = inspect_local_copy(home).role
    if role in (None, "primary", "moved"):
        print_notice(tell("move.how"))
    else:
        print_notice(tell(f"node.{role}"))
