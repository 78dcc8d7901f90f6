"""This module holds `samestream recover`, by which the owner decides that this copy is the persona."""

from typing import TYPE_CHECKING

import click

from samestream.cli.terminal.confirmations import require_consent
from samestream.cli.terminal.options import yes_option
from samestream.cli.terminal.output import print_notice
from samestream.client import launch
from samestream.core.timestamps import to_iso_time
from samestream.errors import NodeError, SamestreamError
from samestream.home.folder import Home
from samestream.i18n import format_local_time, tell

if TYPE_CHECKING:
    from samestream.custody.recovery import RecoveryLoss


@click.command()
@click.option("--ledger-only", is_flag=True, help="Give up the entries that only the spare copy has.")
@yes_option
def recover(ledger_only: bool, yes: bool) -> None:
    """Make this copy the persona: a restored, older or copied one, an archive, or what is left of a damaged one."""
    from samestream.custody import recovery
    from samestream.custody.damaged_ledger import salvage

    home = Home()
    is_key_back = recovery.put_back_key(home)
    if is_key_back:
        print_notice(tell("spare.key_back"))
    condition = recovery.diagnose(home)
    if condition == "primary":
        if is_key_back:
            return
        raise SamestreamError("recover.needless")
    if condition == "leaving":
        raise NodeError("node.leaving")

    launch.stop(home)
    needs_rebuild = condition == "damaged" or (condition == "behind" and recovery.spare_has_more(home))
    losses = []

    def confirm_loss(loss: recovery.RecoveryLoss) -> None:
        """Say what may be lost, and raise unless the owner accepts that. Nothing has been changed by then."""
        if loss.spare_at:
            print_notice(tell("spare.offer", path=home.spare, at=format_local_time(to_iso_time(loss.spare_at))))
        elif needs_rebuild and any(home.spare.glob("*.jsonl")):
            print_notice(tell("spare.given_up"))
        print_notice(tell(_phrase_for(loss, condition), **loss._asdict()))
        if needs_rebuild and loss.lost and not ledger_only:
            print_notice(tell("recover.try_backup"))
        if loss.doubt:
            print_notice(tell(f"recover.{loss.doubt}"))
        if loss.possible:
            print_notice(tell("recover.span", since=format_local_time(to_iso_time(loss.since)), kept=loss.kept))
        require_consent(yes=yes)
        losses.append(loss)

    # The spare copy knows what was erased and revoked, even if the owner gives up its entries.
    had_spare = needs_rebuild and home.spare_key.exists()
    if needs_rebuild:
        old_ledger_folder = salvage(home, confirm_loss, ledger_only=ledger_only)
        if old_ledger_folder:
            print_notice(tell("recover.aside", aside=old_ledger_folder))
    else:
        recovery.recover(home, confirm_loss)

    [loss] = losses
    # Only an archive that wakes as it was left is sure to have lost nothing.
    print_notice(tell("recover.done" if loss.possible else "recover.awake"))
    if loss.possible and not (had_spare and (ledger_only or not loss.lost)):
        print_notice(tell("recover.look_again"))


def _phrase_for(loss: "RecoveryLoss", condition: str) -> str:
    if not loss.spare_at:
        return f"recover.{condition}"
    return "recover.damaged" if loss.lost or loss.bodiless else "spare.whole"
