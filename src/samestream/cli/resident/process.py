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
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import SamestreamError, tell

ASIDE = (
    "node.standby",
    "node.behind",
    "node.old_key",
    "node.away",
    "ledger.away",
)  # why a node that runs does not hold the lease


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
    except SamestreamError as error:
        if error.code == "resident.stopped":  # the one that was found was dying
            return click.get_current_context().invoke(start)  # type: ignore[no-any-return]
        if error.code != "node.standby":
            raise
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
    except SamestreamError as error:
        if error.code not in ("resident.stopped", *ASIDE) or Home().remote.exists():
            raise
        from samestream.resident import offline_views

        found = Status() if error.code.endswith(".away") else offline_views.status(Home())
        if error.code in ASIDE and (address := launch.find(Home(), start=False)):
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


COMMANDS = serve, start, stop, status, doctor, verify
