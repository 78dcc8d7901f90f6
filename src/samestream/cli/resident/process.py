"""The commands that start and stop the resident, and say how it is."""

import click
from msgspec.structs import replace

from samestream.cli.terminal import output
from samestream.cli.terminal.options import as_json, chat_line, connected
from samestream.cli.terminal.output import note
from samestream.cli.trust import contracts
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

# These say why a node that is running does not hold the lease.
ASIDE = (StandbyError, NodeBehindError, OldKeyError, NodeAwayError, LedgerAwayError)


@click.command()
def serve() -> None:
    """Run the resident in the foreground."""
    from samestream.server.serve import serve

    serve(Home(), lambda url: note(tell("resident.listening", url=url)))


@click.command()
def start() -> None:
    """Start the resident in the background."""
    launch.find(Home(), start=True)
    try:
        with Connection(Home(), start=False) as connection:
            found = connection.call("GET", "/v1/status", Status)
    except ResidentStoppedError:  # the one that was found was dying
        return click.get_current_context().invoke(start)  # type: ignore[no-any-return]
    except StandbyError as error:
        return note(str(error))
    note(" ".join(filter(None, [tell("resident.listening", url=found.url), found.problem])))


@click.command()
def stop() -> None:
    """Stop the resident. A turn under way is finished at the next start."""
    note(tell("resident.was_stopped" if launch.stop(Home()) else "resident.stopped"))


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
        output.print_status(found, contracts.brief(found.trust) if found.trust else None)


@click.command()
def doctor() -> None:
    """Say what is wrong, and how to fix it."""
    from samestream.cli.setup.doctor import examine

    if not examine(Home()):
        raise click.exceptions.Exit(1)


@click.command()
def verify() -> None:
    """Check the ledger's chain, signatures and projections."""
    from samestream.resident import offline_views

    entries, seals = offline_views.verify(Home())
    print(tell("doctor.ledger", entries=entries, seals=seals))
