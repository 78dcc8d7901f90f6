"""`move`: over a paired line, by file, or to another engine. Any of them can be run again where it was cut off."""

import click

from samestream.cli.custody.local_copy import _own
from samestream.cli.custody.move_by_file import finish, hand_over, in_, out
from samestream.cli.custody.move_by_line import _fetch
from samestream.cli.custody.move_cleanup import cancel, release
from samestream.cli.terminal import confirmations
from samestream.cli.terminal.output import note
from samestream.cli.terminal.progress import reporter
from samestream.client import launch
from samestream.client.connection import Connection
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import tell


@click.group(invoke_without_command=True)
@confirmations.yes
@click.pass_context
def move(context: click.Context, yes: bool) -> None:
    """Bring the persona to this machine, which `join` has paired; or to the database that the config names."""
    if context.invoked_subcommand:
        return
    from samestream.custody import ledger_access
    from samestream.custody import move as custody_move

    home = Home()
    if home.remote.exists():
        return _fetch(home, yes)
    if not home.has_life or ledger_access.place_of(home) == ledger_access.wanted(home, load_config(home.config)):
        return note(
            tell(f"node.{part}" if (part := _own(home)[0]) and part not in ("primary", "moved") else "move.how")
        )
    note(tell("move.engine_plan"))
    confirmations.agree(yes)
    launch.stop(home)
    with reporter() as report:
        custody_move.change_engine(home, report)
    Connection(home).close()
    note(tell("move.engine_done"))


for step in (out, in_, hand_over, finish, cancel, release):
    move.add_command(step)
