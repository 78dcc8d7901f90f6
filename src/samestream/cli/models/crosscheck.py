"""This module holds `samestream crosscheck`, which gets a second opinion from another model."""

import click

from samestream.cli.models.model import MAX_MODEL_NAME_CHARS
from samestream.cli.terminal.connection import connect, interrupt_on_ctrl_c
from samestream.cli.terminal.options import json_option
from samestream.cli.terminal.output import print_item, print_notice, sanitize
from samestream.core.api.common import NameRequest
from samestream.core.api.models import CrossCheckResult
from samestream.core.text import make_encodable
from samestream.i18n import tell


@click.command()
@click.argument("name", metavar="[MODEL]", default="")
@json_option
def crosscheck(name: str, as_json: bool) -> None:
    """Have another model answer your last message too."""
    request = NameRequest(make_encodable(name[:MAX_MODEL_NAME_CHARS]))
    with connect() as connection, interrupt_on_ctrl_c(connection):
        opinion = connection.call("POST", "/v1/crosscheck", CrossCheckResult, request, timeout=None)
    print_item(opinion, _print_opinion, as_json=as_json)


def _print_opinion(opinion: CrossCheckResult) -> None:
    print_notice(tell("route.checked", model=opinion.model, reply=opinion.reply))
    print(sanitize(opinion.text))
