"""This module holds `samestream context`, which prints the bench as the model gets it."""

import click

from samestream.cli.terminal.connection import call_resident
from samestream.cli.terminal.options import SEQ, json_option
from samestream.cli.terminal.output import paint, print_item, print_notice, sanitize
from samestream.core.api.bench import BenchReport
from samestream.i18n import tell


@click.command()
@click.option("--at", type=SEQ, metavar="SEQ", help="The request that this entry records, or that this reply came of.")
@json_option
def context(at: int | None, as_json: bool) -> None:
    """Show what the model sees."""
    path = "/v1/context" if at is None else f"/v1/context?at={at}"
    bench = call_resident("GET", path, BenchReport)
    if not bench.exact:
        print_notice(tell("notice.inexact"))
    print_item(bench, _print_bench, as_json=as_json)


def _print_bench(bench: BenchReport) -> None:
    for passage in bench.passages:
        print(paint(f"── {passage.role}", "cyan"))
        print(sanitize(passage.text), end="\n\n")
    print_notice(tell("terminal.context", seq=bench.seq, model=bench.model, tokens=bench.tokens, window=bench.window))
