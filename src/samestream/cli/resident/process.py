"""The commands that start and stop the resident, and say how it is."""

import click

from samestream.cli.terminal.output import note
from samestream.client import launch
from samestream.client.connection import Connection
from samestream.core.api.status import Status
from samestream.errors import (
    ResidentStoppedError,
    StandbyError,
)
from samestream.home.folder import Home
from samestream.i18n import tell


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
