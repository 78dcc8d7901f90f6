"""This module holds `samestream sleep`, which starts a sleep and waits for it."""

import sys

import click

from samestream.cli.terminal.connection import connect, interrupt_on_ctrl_c
from samestream.cli.terminal.output import print_notice
from samestream.core.api.events import Notice
from samestream.i18n import tell


@click.command()
def sleep() -> None:
    """Replace the older turns by a summary, and make notes of them."""
    with connect() as connection:
        if sys.stderr.isatty():
            print_notice(tell("terminal.sleeping"))
        with interrupt_on_ctrl_c(connection):
            notices = connection.call("POST", "/v1/sleep", list[Notice], timeout=None)
    for notice in notices:
        print_notice(notice.message)
