"""This module gives the backup passphrase when a command from another machine could reach the persona's key."""

from collections.abc import Callable
from typing import TypeVar

import click

from samestream.cli.terminal.confirmations import has_terminal
from samestream.cli.terminal.output import print_notice
from samestream.client.connection import Connection
from samestream.core.api.custody import UnlockRequest
from samestream.core.text import make_encodable
from samestream.errors import PassphraseNeededError
from samestream.home.secrets import PASSPHRASE_VARIABLE, Secrets
from samestream.i18n import tell

Response = TypeVar("Response")


def with_passphrase(connection: Connection, request: Callable[[], Response]) -> Response:
    """Make a request. If it needs the passphrase, give the one that this machine has or ask for it, and try again."""
    try:
        return request()
    except PassphraseNeededError as refusal:
        passphrase = Secrets(connection.home).get(PASSPHRASE_VARIABLE) or _ask_for_passphrase(refusal)
    connection.call("POST", "/v1/unlock", object, UnlockRequest(make_encodable(passphrase)))
    return request()


def _ask_for_passphrase(refusal: PassphraseNeededError) -> str:
    if not has_terminal():
        raise refusal
    print_notice(str(refusal), colour="yellow")
    answer: str = click.prompt(tell("move.ask_passphrase"), default="", show_default=False, hide_input=True, err=True)
    if not answer.strip():
        raise refusal
    return answer
