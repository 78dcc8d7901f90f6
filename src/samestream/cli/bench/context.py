import click

from samestream.cli.terminal import output
from samestream.cli.terminal.connection import connected
from samestream.cli.terminal.options import SEQ, as_json
from samestream.cli.terminal.output import inert, note, paint
from samestream.core.api.bench import BenchReport
from samestream.i18n import tell


@click.command()
@click.option("--at", type=SEQ, metavar="SEQ", help="The request that this entry records, or that this reply came of.")
@as_json
def context(at: int | None, as_json: bool) -> None:
    """Show what the model sees."""
    with connected() as connection:
        found = connection.call("GET", "/v1/context" + ("" if at is None else f"?at={at}"), BenchReport)
    if not found.exact:
        note(tell("notice.inexact"))
    (output.print_json if as_json else print_context)(found)


def print_context(context: BenchReport) -> None:
    for passage in context.passages:
        print(paint(f"── {passage.role}", "cyan"), inert(passage.text), sep="\n", end="\n\n")
    note(tell("terminal.context", seq=context.seq, model=context.model, tokens=context.tokens, window=context.window))
