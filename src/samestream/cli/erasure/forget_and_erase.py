"""The commands that take things out of the model's reach, or off the disk."""

from collections.abc import Callable
from typing import Any

import click
from msgspec.structs import replace

from samestream.cli.terminal import confirmations
from samestream.cli.terminal.options import SEQ, as_json
from samestream.cli.terminal.output import inert, note, paint, print_diff, print_json, speaker
from samestream.client.connection import Connection
from samestream.core.api.erasure import ErasureRequest, ErasureResult
from samestream.core.text import encodable
from samestream.errors import VagueSelectionError
from samestream.home.folder import Home
from samestream.i18n import local_time, tell


def _command(function: Callable[..., None]) -> click.Command:
    for option in (
        as_json,
        click.option("--until", metavar="DAY", help="What was said up to the end of this day, month or year."),
        click.option("--since", metavar="DAY", help="What was said from this one on."),
        click.option("--note", metavar="NOTE", help="This note, with its old versions."),
        click.option("--text", help="Every entry, and every line of a note, that holds this text."),
        click.argument("seqs", metavar="[SEQ]...", type=SEQ, nargs=-1),
    ):
        function = option(function)
    return click.command()(function)


@_command
@click.option("--yes", is_flag=True, hidden=True, expose_value=False)  # it never asks, but takes what erase takes
def forget(as_json: bool, **chosen: Any) -> None:
    """Take entries out of the model's reach, with their replies and what rests on them. You can still read them."""
    remove(False, chosen, True, as_json)


@_command
@confirmations.yes
def erase(yes: bool, as_json: bool, **chosen: Any) -> None:
    """Remove entries from the disk for good, with their replies and what rests on them. It shows its plan first."""
    remove(True, chosen, yes, as_json)


def remove(erasing: bool, chosen: dict[str, Any], agreed: bool, as_json: bool) -> None:
    whole: dict[str, Any] = {k: encodable(v) if isinstance(v, str) else v for k, v in chosen.items()}
    asked, show = ErasureRequest(erasing, **whole), print_json if as_json else _print_plan
    with Connection(Home()) as connection:

        def call(confirm: bool) -> ErasureResult:
            try:
                return connection.call(
                    "POST", "/v1/removals", ErasureResult, replace(asked, confirm=confirm), timeout=None
                )
            except VagueSelectionError as error:
                raise click.UsageError(str(error)) from error

        show(plan := call(confirm=agreed))
        if plan.kinds and not agreed:
            confirmations.agree(False, "removal.ask", "removal.need_yes")
            plan = call(confirm=True)
    note(tell("removal.nothing" if not plan.kinds else "removal.erased" if erasing else "removal.forgotten"))
    if plan.kinds:
        note(tell("removal.beyond"))


def _print_plan(plan: ErasureResult) -> None:
    for entry in plan.preview:
        who = (entry.body or {}).get("speaker") or speaker(entry.actor)
        print(paint(f"#{entry.seq} {local_time(entry.at)} {who}", "cyan"), inert(" ".join(entry.text.split())[:100]))
    for name, diff in (plan.files | ({tell("removal.summary"): plan.summary} if plan.summary else {})).items():
        print(paint(name, "cyan"))
        print_diff(diff)
    if plan.kinds:
        print(tell("removal.kinds", kinds=", ".join(f"{count:,} {kind}" for kind, count in sorted(plan.kinds.items()))))
    if plan.left:
        print(inert(tell("removal.left", paths=", ".join(plan.left[:20]))))
