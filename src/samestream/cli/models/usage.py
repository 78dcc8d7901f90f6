from urllib.parse import quote

import click

from samestream.cli.terminal import output
from samestream.cli.terminal.options import as_json
from samestream.cli.terminal.output import inert, note
from samestream.client.connection import Connection
from samestream.core.api.models import UsageRow
from samestream.home.folder import Home
from samestream.i18n import tell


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
        print_usage(found)


def print_usage(found: list[UsageRow]) -> None:
    def figures(some: list[UsageRow]) -> list[str]:
        counts = [
            (each.requests, each.input_tokens, each.cached_tokens, each.output_tokens, each.cost) for each in some
        ]
        requests, given, cached, output, cost = map(sum, zip(*counts, strict=True))
        return [f"{requests:,}", f"{given:,}", f"{cached / max(given, 1):.0%}", f"{output:,}", f"{cost:,.4f}"]

    if not found:
        return note(tell("usage.none"))
    rows = [tell("usage.heads").split(",")]
    rows += [[str(each.day), inert(each.model), tell(f"usage.{each.purpose}"), *figures([each])] for each in found]
    rows.append([tell("usage.total"), "", "", *figures(found)])
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(head, justify="right" if n > 2 else "left") for n, head in enumerate(rows[0])), box=None)
    for row in rows[1:]:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False, width=1000).print(table)
    if held := sum(each.held for each in found):
        note(tell("usage.held", held=held))
