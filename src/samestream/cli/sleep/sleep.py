import sys

import click

from samestream.cli.terminal.connection import connected, interruptible
from samestream.cli.terminal.output import note
from samestream.core.api.events import Notice
from samestream.i18n import tell


@click.command()
def sleep() -> None:
    """Replace the older turns by a summary, and make notes of them."""
    with connected() as connection:
        if sys.stderr.isatty():
            note(tell("terminal.sleeping"))
        with interruptible(connection):
            told = connection.call("POST", "/v1/sleep", list[Notice], timeout=None)
    for notice in told:
        note(notice.message)
