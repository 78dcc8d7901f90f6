"""The commands that show the history, the bench and the spend."""

from contextlib import suppress
from urllib.parse import quote

import click

from samestream.cli.terminal import output
from samestream.cli.terminal.options import SEQ, as_json, connected
from samestream.cli.terminal.output import note
from samestream.client.connection import Connection
from samestream.core.api.bench import BenchReport
from samestream.core.api.history import LoggedEntry
from samestream.core.api.models import UsageRow
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
@click.option("--since", type=SEQ, default=0, metavar="SEQ", help="Only the entries after this one.")
@as_json
def log(since: int, as_json: bool) -> None:
    """Show the history. With --json, every entry of the ledger."""
    show = output.print_json if as_json else output.print_entry
    try:
        with connected() as connection:
            while page := connection.call("GET", f"/v1/entries?since={since}", list[LoggedEntry]):
                for entry in page:
                    show(entry)
                since = page[-1].seq
    except SamestreamError:  # the history is still the owner's to read; the error follows it
        from samestream.resident import offline_views

        with suppress(SamestreamError):
            for entry in () if Home().remote.exists() else offline_views.history(Home(), since):
                show(entry)
        raise


@click.command()
@click.option("--at", type=SEQ, metavar="SEQ", help="The request that this entry records, or that this reply came of.")
@as_json
def context(at: int | None, as_json: bool) -> None:
    """Show what the model sees."""
    with connected() as connection:
        found = connection.call("GET", "/v1/context" + ("" if at is None else f"?at={at}"), BenchReport)
    if not found.exact:
        note(tell("notice.inexact"))
    (output.print_json if as_json else output.print_context)(found)


@click.command()
@click.option("--since", default="", metavar="DAY", help="Only from this day, month or year on.")
@as_json
def usage(since: str, as_json: bool) -> None:
    """Show the requests, their tokens and their cost, by day, model and purpose."""
    with Connection(Home()) as connection:
        found = connection.call("GET", f"/v1/usage?since={quote(since[:100], errors='replace')}", list[UsageRow])
    if as_json:
        for each in found:
            output.print_json(each)
    else:
        output.print_usage(found)
