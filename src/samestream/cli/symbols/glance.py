"""This module holds `samestream glance`, which prints the latest short symbol for a watch face or a status bar."""

import click

from samestream.cli.terminal.connection import call_resident, connect
from samestream.cli.terminal.options import json_option
from samestream.cli.terminal.output import print_json, print_notice, sanitize
from samestream.core.api.symbols import GlanceToken
from samestream.core.symbols.record import Glance
from samestream.errors import ResidentStoppedError
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
@click.option("--token", is_flag=True, help="Make a token that opens the glance alone. `devices revoke` ends it.")
@json_option
def glance(token: bool, as_json: bool) -> None:
    """Print the latest symbol of one to three characters, for a watch face or a status bar. It starts nothing."""
    if token:
        _make_token(as_json=as_json)
        return
    latest = _fetch_glance()
    if as_json:
        print_json(latest)
    else:
        print(sanitize(latest.glyph or ""))


def _make_token(*, as_json: bool) -> None:
    glance_token = call_resident("POST", "/v1/glance/tokens", GlanceToken)
    print_notice(tell("symbol.token", address=glance_token.address))
    if as_json:
        print_json(glance_token)
    else:
        print(glance_token.token)


def _fetch_glance() -> Glance:
    """Ask the resident, or read the ledger if it is stopped. A status bar asks all the time, and must not start it."""
    try:
        with connect(start=False) as connection:
            return connection.call("GET", "/v1/glance", Glance)
    except ResidentStoppedError:
        # A stopped resident is normal, and the ledger can answer without it.
        from samestream.resident import offline_views

        return offline_views.glance(Home())
