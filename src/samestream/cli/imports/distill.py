import click

from samestream.cli.terminal.confirmations import agree, yes
from samestream.cli.terminal.connection import connected, interruptible
from samestream.cli.terminal.output import inert, note
from samestream.cli.terminal.progress import reporter
from samestream.core.api.imports import DistillEstimate, DistillResult
from samestream.i18n import tell


def _distill(skip: bool, yes: bool) -> None:
    from samestream.cli.imports.import_steps import _progress

    with connected() as connection:
        cost = connection.call("GET", "/v1/distill", DistillEstimate, timeout=None)
        if not cost.messages:
            return note(tell("import.distilled_all"))
        sizes = {
            name: getattr(cost, name) for name in ("model", "messages", "requests", "input_tokens", "output_tokens")
        }
        print(
            inert(tell("import.cost", **sizes)),
            tell("import.unpriced" if cost.cost is None else "import.money", cost=cost.cost),
        )
        agree(yes, "import.ask_distill")
        if skip:
            print(tell("import.skipped", count=connection.call("POST", "/v1/distill/skip", DistillResult).messages))
        done = noted = waiting = 0
        try:
            with interruptible(connection), reporter() as report:
                while (step := connection.call("POST", "/v1/distill", DistillResult, timeout=None)).messages:
                    done, noted, waiting = done + step.messages, noted + step.noted, waiting + step.waiting
                    report(_progress(done, max(done, cost.messages)))
        finally:
            print(tell("import.distilled", done=done, noted=noted, waiting=waiting))


@click.command()
@click.option("--skip", is_flag=True, help="Pass over the next request's messages for good, if the model refuses them.")
@yes
def distill(skip: bool, yes: bool) -> None:
    """Make notes of your own words in the imported history. It states the cost first, and goes on where it stopped."""
    _distill(skip, yes)
