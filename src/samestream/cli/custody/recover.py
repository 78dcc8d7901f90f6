import click

from samestream.cli.terminal import confirmations
from samestream.cli.terminal.output import note
from samestream.client import launch
from samestream.core.times import moment
from samestream.errors import error_for
from samestream.home.folder import Home
from samestream.i18n import local_time, tell


@click.command()
@confirmations.yes
def recover(yes: bool) -> None:
    """Make this copy the persona: a restored one, an older one, an archive, or what is sound of a damaged one."""
    from samestream.custody import recovery

    def agree(loss: recovery.RecoveryLoss) -> None:
        note(tell(f"recover.{ailment}", **loss._asdict()))
        if loss.possible:
            note(tell("recover.span", since=local_time(moment(loss.since)), kept=loss.kept))
        confirmations.agree(yes)

    home = Home()
    if (ailment := recovery.ailment(home)) in ("primary", "leaving"):
        raise error_for("recover.needless" if ailment == "primary" else "node.leaving")
    launch.stop(home)
    if ailment == "damaged":
        note(tell("recover.aside", aside=recovery.salvage(home, agree)))
    elif not recovery.recover(home, agree).possible:
        return note(tell("recover.awake"))
    note(tell("recover.done"))
