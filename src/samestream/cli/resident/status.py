import click
import msgspec
from msgspec.structs import replace

from samestream.cli.terminal import output
from samestream.cli.terminal.connection import chat_line, connected
from samestream.cli.terminal.options import as_json
from samestream.cli.terminal.output import inert, note
from samestream.cli.trust.contract_summary import brief
from samestream.client import launch
from samestream.client.connection import Connection
from samestream.core.api.status import Status
from samestream.errors import (
    LedgerAwayError,
    NodeAwayError,
    NodeBehindError,
    OldKeyError,
    ResidentStoppedError,
    StandbyError,
)
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import tell


def print_status(status: Status, trust: str | None) -> None:
    shown = msgspec.structs.asdict(status) | {"state": status.state or tell("terminal.stopped"), "trust": trust}
    del shown["channels"], shown["answering"], shown["steerable"], shown["problem"]
    for each in status.channels:
        shown[each.name] = each.problem or tell(
            "channel.well" if each.paired else "channel.unpaired", channel=each.name
        )
    shown |= {
        "waiting": len(status.waiting) or None,
        "sleeping": status.sleeping or None,
        "orders": status.orders or None,
    }
    for name, value in shown.items():
        if value is not None:
            print(f"{name:<13}{inert(str(value))}")
    if status.problem:
        note(status.problem, colour="yellow")


# These say why a node that is running does not hold the lease.
ASIDE = (StandbyError, NodeBehindError, OldKeyError, NodeAwayError, LedgerAwayError)


@click.command()
@as_json
def status(as_json: bool) -> None:
    """Show who is in control. It starts nothing."""
    try:
        with connected() if chat_line.get() else Connection(Home(), start=False) as connection:
            found = connection.call("GET", "/v1/status", Status)
    except (ResidentStoppedError, *ASIDE) as error:
        if Home().remote.exists():
            raise
        from samestream.resident import offline_views

        found = Status() if isinstance(error, NodeAwayError | LedgerAwayError) else offline_views.status(Home())
        if isinstance(error, ASIDE) and (address := launch.find(Home(), start=False)):
            facts = {"node": load_config(Home().config).server.node, "pid": address.pid, "url": address.url}
            found = replace(found, state="RECOVERY_ONLY", problem=str(error), **facts)
    if as_json:
        output.print_json(found)
    else:
        print_status(found, brief(found.trust) if found.trust else None)
