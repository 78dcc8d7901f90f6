"""The commands for sleep, recall, notes and importing."""

import sys
from urllib.parse import quote

import click

from samestream.cli.imports.distill import distill
from samestream.cli.terminal.connection import call, connected
from samestream.cli.terminal.options import SEQ, as_json, group_of
from samestream.cli.terminal.output import _show, inert, note, paint, print_diff, speaker
from samestream.core.api.common import NameRequest
from samestream.core.api.events import Notice
from samestream.core.api.memory import CandidateDecision, NoteInfo, NoteVersion, PendingCandidate
from samestream.core.text import encodable
from samestream.core.times import moment
from samestream.home.folder import Home
from samestream.i18n import local_time, tell

memory = group_of("memory", "The notes, and where they came from. A NOTE is a path in the home, or the end of one.")


@memory.command("list")
@as_json
def list_(as_json: bool) -> None:
    """List the notes and the persona files."""
    with connected() as connection:
        _show(connection.call("GET", "/v1/memory", list[NoteInfo]), _print_note, as_json, "memory.no_notes")
        for problem in connection.call("GET", "/v1/memory/problems", list[Notice]):
            note(problem.message)
        if waiting := connection.call("GET", "/v1/memory/candidates", list[PendingCandidate]):
            note(tell("notice.waiting", count=len(waiting)))


@memory.command()
@click.argument("name", metavar="NOTE")
@as_json
def show(name: str, as_json: bool) -> None:
    """Print a note."""
    found = call("GET", f"/v1/memory/note?name={quote(_name(name))}", NoteInfo)
    _show([found], lambda each: print(inert(each.text or "")), as_json)


@memory.command()
@click.argument("name", metavar="NOTE")
@as_json
def why(name: str, as_json: bool) -> None:
    """Show each change to a note, with the messages that it rests on."""
    _show(call("GET", f"/v1/memory/why?name={quote(_name(name))}", list[NoteVersion]), _print_change, as_json)


@memory.command()
@click.option("--accept", type=SEQ, multiple=True, metavar="SEQ", help="Commit this candidate.")
@click.option("--reject", type=SEQ, multiple=True, metavar="SEQ", help="Turn this one down.")
@as_json
def review(accept: tuple[int, ...], reject: tuple[int, ...], as_json: bool) -> None:
    """Go through the changes that wait for you. Without a terminal it lists them."""
    if set(accept) & set(reject):
        raise click.UsageError(tell("memory.both"))
    with connected() as connection:

        def decide(seq: int, accepted: bool) -> NoteVersion | None:
            path = f"/v1/memory/candidates/{seq}"
            return connection.call("POST", path, NoteVersion | None, CandidateDecision(accepted))  # type: ignore[arg-type]

        for seq in dict.fromkeys(accept + reject):
            _show(filter(None, [decide(seq, seq in accept)]), _print_change, as_json)
        if accept or reject:
            return
        waiting = connection.call("GET", "/v1/memory/candidates", list[PendingCandidate])
        if as_json or not (waiting and sys.stdin.isatty() and sys.stdout.isatty()):
            return _show(waiting, _print_pending, as_json, "memory.none_waits")
        for each in waiting:
            _print_pending(each)
            choices = click.Choice(["y", "n", "s"], case_sensitive=False)
            if (answer := click.prompt(tell("memory.ask"), "s", type=choices, show_choices=False)) != "s":
                decide(each.seq, answer == "y")


@memory.command()
@click.argument("name", metavar="[NOTE|SEQ]", default="")
@as_json
def undo(name: str, as_json: bool) -> None:
    """Take back change SEQ, the last change to a note, or else the agent's last."""
    _show([call("POST", "/v1/memory/undo", NoteVersion, NameRequest(_name(name)))], _print_change, as_json)


@memory.command()
@click.argument("name", metavar="NOTE")
@as_json
def share(name: str, as_json: bool) -> None:
    """Let others than you hear a note. `undo` takes that back."""
    found = call("POST", "/v1/memory/share", NoteVersion, NameRequest(_name(name)))
    _show([found], lambda each: print(inert(tell("memory.shared", path=each.path))), as_json)


def _name(given: str) -> str:
    return encodable(given.removeprefix(f"{Home().path}/"))[:1000]


def _print_note(found: NoteInfo) -> None:
    audience = "" if found.audience == "owner" else f" ({tell(f'audience.{found.audience}')})"
    print(paint(found.path + audience, "cyan"), paint(local_time(found.at)), inert(found.text or "")[:60])


def _print_change(change: NoteVersion) -> None:
    undone = f" · {tell('memory.undoes', seq=change.undoes)}" if change.undoes else ""
    shared = f" · {tell('audience.shared')}" if change.audience == "shared" else ""
    where = f"{change.path or tell('standing.erased')} · {change.node}{shared}{undone}"
    print(paint(f"#{change.seq} {local_time(change.at)} {speaker(change.actor)} · {where}", "cyan"))
    print_diff(change.diff)
    for source in change.sources:
        who = speaker("tool" if source.kind == "tool_result" else source.actor)
        at = source.at
        if source.kind == "imported" and source.body:
            who, at = f"{speaker('owner')} [{source.body['source_id']}]", moment(source.body["at"])
        text = (
            source.text or tell("standing.erased")
            if len(source.text) <= 500
            else f"…{change.quote or source.text[:500]}…"
        )
        print(paint(f"  ← #{source.seq} {local_time(at)} {who}:"), inert(text).replace("\n", "\n    "))
    print()


def _print_pending(each: PendingCandidate) -> None:
    print(paint(f"#{each.seq} {each.path} · {tell(f'doubt.{each.why}')}", "cyan"))
    print_diff(each.diff)
    print(paint(f"  ← {', '.join(f'#{seq}' for seq in each.sources)} {each.quote}"), end="\n\n")


memory.add_command(distill)
