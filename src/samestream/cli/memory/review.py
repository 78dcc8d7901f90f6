"""This module holds `samestream memory review`, in which the owner accepts or rejects proposed changes to notes."""

from collections.abc import Sequence

import click

from samestream.cli.memory.note_changes import print_change
from samestream.cli.terminal.confirmations import has_terminal
from samestream.cli.terminal.connection import connect
from samestream.cli.terminal.options import SEQ, json_option
from samestream.cli.terminal.output import paint, print_diff, print_item, print_items
from samestream.client.connection import Connection
from samestream.core.api.memory import CandidateDecision, NoteVersion, PendingCandidate
from samestream.i18n import tell

ACCEPT_KEY = "y"
REJECT_KEY = "n"
SKIP_KEY = "s"


@click.command()
@click.option("--accept", type=SEQ, multiple=True, metavar="SEQ", help="Commit this candidate.")
@click.option("--reject", type=SEQ, multiple=True, metavar="SEQ", help="Turn this one down.")
@json_option
def review(accept: tuple[int, ...], reject: tuple[int, ...], as_json: bool) -> None:
    """Go through the changes that wait for you. Without a terminal it lists them."""
    if set(accept) & set(reject):
        raise click.UsageError(tell("memory.both"))

    with connect() as connection:
        if accept or reject:
            # A candidate that is named twice is decided once.
            for seq in dict.fromkeys(accept + reject):
                change = _decide(connection, seq, accept=seq in accept)
                if change:
                    print_item(change, print_change, as_json=as_json)
            return

        candidates = connection.call("GET", "/v1/memory/candidates", list[PendingCandidate])
        if candidates and not as_json and has_terminal():
            _ask_about_candidates(connection, candidates)
        else:
            print_items(candidates, _print_candidate, as_json=as_json, if_empty="memory.none_waits")


def _ask_about_candidates(connection: Connection, candidates: Sequence[PendingCandidate]) -> None:
    choices = click.Choice([ACCEPT_KEY, REJECT_KEY, SKIP_KEY], case_sensitive=False)
    for candidate in candidates:
        _print_candidate(candidate)
        answer = click.prompt(tell("memory.ask"), default=SKIP_KEY, type=choices, show_choices=False)
        if answer != SKIP_KEY:
            _decide(connection, candidate.seq, accept=answer == ACCEPT_KEY)


def _decide(connection: Connection, seq: int, *, accept: bool) -> NoteVersion | None:
    """Accept or reject a candidate. Return the note's new version, or None if the note has not changed."""
    path = f"/v1/memory/candidates/{seq}"
    # mypy does not take a union for a `type[...]`, though msgspec decodes one.
    return connection.call("POST", path, NoteVersion | None, CandidateDecision(accept))  # type: ignore[arg-type]


def _print_candidate(candidate: PendingCandidate) -> None:
    """Print why a candidate waits, what it would change, and the words that it rests on."""
    reason = tell(f"doubt.{candidate.why}")
    title = tell(f"proposed.{candidate.kind}", path=candidate.path, to=candidate.to)
    print(paint(f"#{candidate.seq} {title} · {reason}", "cyan"))
    print_diff(candidate.diff)
    sources = ", ".join(f"#{seq}" for seq in candidate.sources)
    if sources or candidate.quote:
        print(paint(f"  ← {sources} {candidate.quote}"))
    print()
