"""Asking before a step that matters, and for a passphrase."""

import sys

import click

from samestream.cli.terminal.output import note
from samestream.errors import SamestreamError
from samestream.i18n import tell

yes = click.option("--yes", is_flag=True, help="Do not ask.")


def need_terminal(code: str, **facts: object) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        note(tell(code, **facts))
        raise click.exceptions.Exit(2)


def agree(yes: bool, question: str = "recover.ask", unasked: str = "recover.need_yes") -> None:
    if not yes:
        need_terminal(unasked)
        if not click.confirm(tell(question), err=True):
            raise SamestreamError("recover.declined")
