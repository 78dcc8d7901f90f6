"""This module holds `samestream recover`, by which the owner decides that this copy is the persona."""

import click

from samestream.cli.terminal.confirmations import require_consent
from samestream.cli.terminal.options import yes_option
from samestream.cli.terminal.output import print_notice
from samestream.client import launch
from samestream.core.timestamps import to_iso_time
from samestream.errors import NodeError, SamestreamError
from samestream.home.folder import Home
from samestream.i18n import format_local_time, tell


@click.command()
@yes_option
def recover(yes: bool) -> None:
    """Make this copy the persona: a restored, older or copied one, an archive, or what is sound of a damaged one."""
    from samestream.custody import recovery
    from samestream.custody.damaged_ledger import salvage

    home = Home()
    condition = recovery.diagnose(home)
    if condition == "primary":
        raise SamestreamError("recover.needless")
    if condition == "leaving":
        raise NodeError("node.leaving")

    def confirm_loss(loss: recovery.RecoveryLoss) -> None:
        """Say what may be lost, and raise unless the owner accepts that. Nothing has been changed by then."""
        print_notice(tell(f"recover.{condition}", **loss._asdict()))
        if loss.possible:
            print_notice(tell("recover.span", since=format_local_time(to_iso_time(loss.since)), kept=loss.kept))
        require_consent(yes=yes)

    launch.stop(home)
    if condition == "damaged":
        old_ledger_folder = salvage(home, confirm_loss)
        print_notice(tell("recover.aside", aside=old_ledger_folder))
        print_notice(tell("recover.done"))
    else:
        loss = recovery.recover(home, confirm_loss)
        # Only an archive that wakes as it was left is sure to have lost nothing.
        print_notice(tell("recover.done" if loss.possible else "recover.awake"))
