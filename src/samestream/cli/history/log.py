"""This module holds `samestream log`, which prints the history."""

from contextlib import suppress
from datetime import UTC

import click

from samestream.cli.terminal.connection import connect
from samestream.cli.terminal.options import SEQ, json_option
from samestream.cli.terminal.output import paint, print_item, sanitize, speaker_name
from samestream.core.api.history import LoggedEntry
from samestream.core.text import clip_text
from samestream.core.timestamps import to_datetime
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.i18n import format_local_time, tell

# An entry of these kinds is printed whole, under its speaker's name.
PRINTED_WHOLE_KINDS = ("message", "reply", "remark", "imported", "opinion")
# An entry of these kinds is printed dimmed and shortened, under the name of its kind.
EVENT_KINDS = (
    "tool_call", "tool_result", "failure", "drop", "model_choice", "recovery", "sleep", "setback", "recall",
    "candidate", "correction", "forget", "erase", "visit", "closed", "manner", "file", "sign", "order", "outcome",
    "bulletin", "handover", "archive", "rotation", "import", "restoration", "seclusion",
)  # fmt: skip
MAX_EVENT_CHARS = 300

# A delivery to a chat app is mentioned only if it went wrong, or may have.
TROUBLED_DELIVERY_STATES = ("repeated", "unknown", "refused", "withheld")


@click.command()
@click.option("--since", type=SEQ, default=0, metavar="SEQ", help="Only the entries after this one.")
@json_option
def log(since: int, as_json: bool) -> None:
    """Show the history. With --json, every entry of the ledger."""
    last_seq = since
    try:
        with connect() as connection:
            while page := connection.call("GET", f"/v1/entries?since={last_seq}", list[LoggedEntry]):
                for entry in page:
                    print_item(entry, _print_entry, as_json=as_json)
                last_seq = page[-1].seq
    except SamestreamError:
        # Even if no resident can start, the owner may read their history. The error is reported after it.
        _print_from_ledger(Home(), since=last_seq, as_json=as_json)
        raise


def _print_from_ledger(home: Home, *, since: int, as_json: bool) -> None:
    """Print what can be read of the ledger without a resident, if the ledger is on this machine."""
    from samestream.resident import offline_views

    if home.remote_addresses.exists():
        return
    # The caller reports the first error, which is the one that says what to do.
    with suppress(SamestreamError):
        for entry in offline_views.history(home, since):
            print_item(entry, _print_entry, as_json=as_json)


def _print_entry(entry: LoggedEntry) -> None:
    """Print an entry for a person to read. Entries that are only bookkeeping are left out."""
    if entry.kind == "delivery":
        _print_delivery_trouble(entry)
        return
    if not _is_worth_showing(entry):
        return

    print(paint(_heading(entry), "cyan"))
    if entry.kind in PRINTED_WHOLE_KINDS and entry.standing != "aside":
        print(sanitize(entry.text), end="\n\n")
    else:
        print(paint(clip_text(entry.text, MAX_EVENT_CHARS)), end="\n\n")


def _print_delivery_trouble(entry: LoggedEntry) -> None:
    body = entry.body or {}
    state = body.get("state")
    if state in TROUBLED_DELIVERY_STATES:
        description = tell(f"delivery.{state}", seq=entry.cites[0])
        print(paint(f"#{entry.seq} {format_local_time(entry.at)} {description}"), end="\n\n")


def _is_worth_showing(entry: LoggedEntry) -> bool:
    """Return whether the plain log has this entry."""
    # A message or a reply is shown even without text, so that the place of an erased one can be seen.
    if entry.kind in ("message", "reply"):
        return True
    if not entry.text:
        return False
    if entry.kind == "memory_commit":
        # A change to a persona file that rests on no entry is left out.
        body = entry.body or {}
        is_note = str(body.get("path")).startswith("silt/")
        return is_note or bool(entry.cites)
    return entry.kind in PRINTED_WHOLE_KINDS or entry.kind in EVENT_KINDS


def _heading(entry: LoggedEntry) -> str:
    """Return the entry's number, time and author. If the model does not simply see the entry, add its standing."""
    written_at = entry.at
    if entry.kind == "imported" and entry.body:
        # The entry's own time is that of the import.
        written_at = to_datetime(entry.body["at"], UTC).isoformat()
    heading = f"#{entry.seq} {format_local_time(written_at)} {_author(entry)}"
    if entry.standing not in (None, "seen"):
        standing = tell(f"standing.{entry.standing}")
        heading += f" ({standing})"
    return heading


def _author(entry: LoggedEntry) -> str:
    """Return who spoke, or for an entry that nobody spoke, its kind."""
    body = entry.body or {}
    if entry.kind == "imported" and body:
        return f"{body['speaker']} ({tell('standing.imported')})"
    name = body.get("model") or body.get("speaker")
    if name:
        role = tell("route.opinion" if entry.kind == "opinion" else "terminal.guest")
        return f"{name} ({role})"
    if entry.kind in PRINTED_WHOLE_KINDS and entry.standing != "aside":
        return speaker_name(entry.actor)
    return entry.kind
