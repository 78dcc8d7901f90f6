"""This module asks the owner before a step that matters. Nothing asks without a terminal."""

import sys

import click

from samestream.cli.terminal.output import print_notice
from samestream.errors import SamestreamError
from samestream.i18n import tell

WRONG_USE_STATUS = 2


def has_terminal() -> bool:
    """Return whether someone can both see a question and answer it."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def require_terminal(phrase_code: str, **facts: object) -> None:
    """Without a terminal, print the phrase and end the command as one that was used wrongly."""
    if not has_terminal():
        print_notice(tell(phrase_code, **facts))
        raise click.exceptions.Exit(WRONG_USE_STATUS)


def require_consent(*, yes: bool, question: str = "recover.ask", if_no_terminal: str = "recover.need_yes") -> None:
    """Return only if the owner agrees, by having passed --yes or by answering the question.

    `question` and `if_no_terminal` are the codes of phrases.
    """
    if yes:
        return
    require_terminal(if_no_terminal)
    if not click.confirm(tell(question), err=True):
        raise SamestreamError("recover.declined")
