"""This module holds `samestream memory distill`, which has a model make notes of the owner's imported messages."""

import click

from samestream.cli.imports.import_output import message_progress
from samestream.cli.terminal.confirmations import require_consent
from samestream.cli.terminal.connection import connect, interrupt_on_ctrl_c
from samestream.cli.terminal.options import yes_option
from samestream.cli.terminal.output import print_notice, sanitize
from samestream.cli.terminal.progress import progress_reporter
from samestream.client.connection import Connection
from samestream.core.api.imports import DistillEstimate, DistillResult
from samestream.i18n import tell


@click.command()
@click.option("--skip", is_flag=True, help="Pass over the next request's messages for good, if the model refuses them.")
@yes_option
def distill(skip: bool, yes: bool) -> None:
    """Make notes of your own words in the imported history. It states the cost first, and goes on where it stopped."""
    with connect() as connection:
        estimate = connection.call("GET", "/v1/distill", DistillEstimate, timeout=None)
        if not estimate.messages:
            print_notice(tell("import.distilled_all"))
            return
        _print_estimate(estimate)
        require_consent(yes=yes, question="import.ask_distill")

        if skip:
            skipped = connection.call("POST", "/v1/distill/skip", DistillResult)
            print(tell("import.skipped", count=skipped.messages))
        _distill_all(connection, expected_messages=estimate.messages)


def _print_estimate(estimate: DistillEstimate) -> None:
    """Print how many requests and tokens it will take, and what they cost if the model has a price."""
    size = tell(
        "import.cost",
        model=estimate.model,
        messages=estimate.messages,
        requests=estimate.requests,
        input_tokens=estimate.input_tokens,
        output_tokens=estimate.output_tokens,
    )
    price = tell("import.unpriced") if estimate.cost is None else tell("import.money", cost=estimate.cost)
    print(sanitize(size), price)


def _distill_all(connection: Connection, *, expected_messages: int) -> None:
    """Ask for one step after another until no message is left. Say how far it got, even after a failure or Ctrl-C."""
    messages_read = 0
    lines_noted = 0
    lines_waiting = 0
    batches = []
    try:
        with interrupt_on_ctrl_c(connection), progress_reporter() as report:
            while True:
                step = connection.call("POST", "/v1/distill", DistillResult, timeout=None)
                if not step.messages:
                    return
                messages_read += step.messages
                lines_noted += step.noted
                lines_waiting += step.waiting
                if step.batch:
                    batches.append(str(step.batch))
                report(message_progress(messages_read, total=max(messages_read, expected_messages)))
    finally:
        told = [tell("import.distilled", done=messages_read, noted=lines_noted, waiting=lines_waiting)]
        if batches:
            told.append(tell("import.distilled_batches", numbers=", ".join(batches)))
        print(*told)
