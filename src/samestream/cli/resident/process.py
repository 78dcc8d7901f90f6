"""This module holds `samestream serve`, `start` and `stop`, which run the resident's process."""

import click

from samestream.cli.terminal.output import print_notice
from samestream.client import launch
from samestream.client.connection import Connection
from samestream.core.api.status import Status
from samestream.errors import ResidentStoppedError, StandbyError
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command("serve")
def serve_in_foreground() -> None:
    """Run the resident in the foreground."""
    from samestream.server.serve import serve

    serve(Home(), lambda url: print_notice(tell("resident.listening", url=url)))


@click.command()
def start() -> None:
    """Start the resident in the background."""
    print_notice(_start_resident(Home()))


@click.command()
def stop() -> None:
    """Stop the resident. A turn under way is finished at the next start."""
    was_running = launch.stop(Home())
    print_notice(tell("resident.was_stopped" if was_running else "resident.stopped"))


def _start_resident(home: Home) -> str:
    """Start the resident unless it is running, and return what to tell the owner of it."""
    launch.find(home, start=True)
    try:
        with Connection(home, start=False) as connection:
            status = connection.call("GET", "/v1/status", Status)
    except ResidentStoppedError:
        # The resident that was found was on its way out.
        return _start_resident(home)
    except StandbyError as error:
        # A standby turns callers away, but it has started as it should.
        return str(error)

    message = tell("resident.listening", url=status.url)
    if status.problem:
        message += f" {status.problem}"
    return message
