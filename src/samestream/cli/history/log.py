"""The commands that show the history, the bench and the spend."""

from contextlib import suppress
from datetime import UTC

import click

from samestream.cli.terminal import output
from samestream.cli.terminal.connection import connected
from samestream.cli.terminal.options import SEQ, as_json
from samestream.cli.terminal.output import inert, paint, speaker
from samestream.core.api.history import LoggedEntry
from samestream.core.text import clipped
from samestream.core.times import dated
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.i18n import local_time, tell


@click.command()
@click.option("--since", type=SEQ, default=0, metavar="SEQ", help="Only the entries after this one.")
@as_json
def log(since: int, as_json: bool) -> None:
    """Show the history. With --json, every entry of the ledger."""
    show = output.print_json if as_json else print_entry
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


SHOWN = (
    "message", "reply", "remark", "tool_call", "tool_result", "failure", "drop", "model_choice", "recovery", "sleep",
    "setback", "recall", "candidate", "imported", "forget", "erase", "visit", "closed", "manner", "opinion", "file",
    "sign", "order", "outcome", "bulletin", "handover", "archive", "rotation", "import",
)  # fmt: skip

LONGEST_ASIDE = 300


def print_entry(entry: LoggedEntry) -> None:
    if entry.kind == "delivery" and (state := (entry.body or {}).get("state")) in (
        "repeated",
        "unknown",
        "refused",
        "withheld",
    ):
        print(paint(f"#{entry.seq} {local_time(entry.at)} {tell(f'delivery.{state}', seq=entry.cites[0])}"), end="\n\n")
    edit = entry.kind == "memory_commit" and (entry.cites or str((entry.body or {}).get("path")).startswith("silt/"))
    if (entry.text and (entry.kind in SHOWN or edit)) or entry.kind in ("message", "reply"):
        spoken, at = entry.kind in ("message", "reply", "remark", "imported", "opinion"), entry.at
        who = speaker(entry.actor) if spoken else entry.kind
        if entry.body and (name := entry.body.get("model") or entry.body.get("speaker")):
            who = f"{name} ({tell('route.opinion' if entry.kind == 'opinion' else 'terminal.guest')})"
        if entry.kind == "imported" and entry.body:
            who = f"{entry.body['speaker']} ({tell('standing.imported')})"
            at = dated(entry.body["at"], UTC).isoformat()
        standing = f" ({tell(f'standing.{entry.standing}')})" if entry.standing not in (None, "seen") else ""
        print(paint(f"#{entry.seq} {local_time(at)} {who}{standing}", "cyan"))
        brief = clipped(entry.text, LONGEST_ASIDE)
        print(inert(entry.text) if spoken else paint(brief), end="\n\n")
