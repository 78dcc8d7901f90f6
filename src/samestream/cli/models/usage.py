"""This module holds `samestream usage`, which shows what the requests to models have cost."""

from collections.abc import Sequence
from urllib.parse import quote

import click

from samestream.cli.terminal.options import json_option
from samestream.cli.terminal.output import print_json, print_notice, sanitize
from samestream.client.connection import Connection
from samestream.core.api.models import UsageRow
from samestream.home.folder import Home
from samestream.i18n import tell

MAX_DAY_CHARS = 100  # No date is longer, and the URL must stay short.
LABEL_COLUMNS = 3  # These are the day, the model and the purpose. The other columns hold figures.
UNWRAPPED_WIDTH = 1000  # At this width `rich` neither wraps a row nor cuts a figure short.


@click.command()
@click.option("--since", default="", metavar="DAY", help="Only from this day, month or year on.")
@json_option
def usage(since: str, as_json: bool) -> None:
    """Show the requests, their tokens and their cost, by day, model and purpose."""
    first_day = quote(since[:MAX_DAY_CHARS], errors="replace")
    with Connection(Home()) as connection:
        rows = connection.call("GET", f"/v1/usage?since={first_day}", list[UsageRow])

    if as_json:
        for row in rows:
            print_json(row)
        return
    if not rows:
        print_notice(tell("usage.none"))
        return
    _print_table(rows)
    unreported_cost = sum(row.held for row in rows)
    if unreported_cost:
        print_notice(tell("usage.held", held=unreported_cost))


def _print_table(rows: Sequence[UsageRow]) -> None:
    """Print the rows and their total."""
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None)
    for index, heading in enumerate(tell("usage.heads").split(",")):
        table.add_column(heading, justify="left" if index < LABEL_COLUMNS else "right")
    for row in rows:
        labels = [str(row.day), sanitize(row.model), tell(f"usage.{row.purpose}")]
        table.add_row(*labels, *_format_sums([row]))
    table.add_row(tell("usage.total"), "", "", *_format_sums(rows))
    Console(markup=False, emoji=False, highlight=False, width=UNWRAPPED_WIDTH).print(table)


def _format_sums(rows: Sequence[UsageRow]) -> list[str]:
    """Return the cells for these rows together: requests, tokens in, the share cached, tokens out, and cost."""
    requests = sum(row.requests for row in rows)
    input_tokens = sum(row.input_tokens for row in rows)
    cached_share = sum(row.cached_tokens for row in rows) / max(input_tokens, 1)
    output_tokens = sum(row.output_tokens for row in rows)
    cost = sum(row.cost for row in rows)
    return [f"{requests:,}", f"{input_tokens:,}", f"{cached_share:.0%}", f"{output_tokens:,}", f"{cost:,.4f}"]
