"""This module holds `samestream context`, which prints the bench as the model gets it."""

import click

from samestream.cli.terminal.connection import call_resident
from samestream.cli.terminal.options import SEQ, json_option
from samestream.cli.terminal.output import paint, print_item, print_notice, sanitize
from samestream.core.api.bench import BenchReport
from samestream.core.api.work import OrderInfo
from samestream.errors import NotFoundError
from samestream.i18n import tell


@click.command()
@click.option("--at", type=SEQ, metavar="SEQ", help="The request that this entry records, or that this reply came of.")
@click.option("--task", type=SEQ, metavar="NUMBER", help="The last request of this background task.")
@json_option
def context(at: int | None, task: int | None, as_json: bool) -> None:
    """Show what the model sees."""
    if task is not None:
        if at is not None:
            raise click.UsageError(tell("background.at_or_task"))
        at = _last_request_of(task)
    path = "/v1/context" if at is None else f"/v1/context?at={at}"
    bench = call_resident("GET", path, BenchReport)
    if not bench.exact:
        print_notice(tell("notice.inexact"))
    print_item(bench, _print_bench, as_json=as_json)


def _last_request_of(task: int) -> int:
    progress = call_resident("GET", f"/v1/orders/{task}", OrderInfo).progress
    if not progress or not progress.last_request:
        raise NotFoundError("request.no_task_request", seq=task)
    return progress.last_request


def _print_bench(bench: BenchReport) -> None:
    for passage in bench.passages:
        print(paint(f"── {passage.role}", "cyan"))
        print(sanitize(passage.text), end="\n\n")
    print_notice(tell("terminal.context", seq=bench.seq, model=bench.model, tokens=bench.tokens, window=bench.window))
