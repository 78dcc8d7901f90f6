"""This module gets the passphrase with which a backup, or the file of a move, is encrypted."""

import os

import click

from samestream.cli.terminal.confirmations import require_terminal
from samestream.cli.terminal.output import print_notice
from samestream.errors import FileError
from samestream.home.folder import Home
from samestream.home.secrets import PASSPHRASE_VARIABLE, Secrets
from samestream.i18n import tell


def obtain_passphrase(home: Home, *, ask_twice: bool) -> str:
    """Return the passphrase from the environment or the secrets file, or else ask for it.

    Ask twice before writing a file, since a slip in the passphrase would make that file useless.
    """
    try:
        stored_passphrase = Secrets(home).get(PASSPHRASE_VARIABLE)
    except FileError as error:
        # A home with a broken secrets.toml needs its backup all the more.
        print_notice(str(error), colour="yellow")
        stored_passphrase = os.environ.get(PASSPHRASE_VARIABLE, "").strip()
    if stored_passphrase:
        return stored_passphrase

    require_terminal("backup.need_passphrase")
    while True:
        answer: str = click.prompt(
            tell("backup.ask_passphrase"), hide_input=True, confirmation_prompt=ask_twice, err=True
        )
        # A stored passphrase is stripped too, so both ways of giving it agree.
        passphrase = answer.strip()
        if passphrase:
            return passphrase
