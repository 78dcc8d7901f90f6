"""The commands for sleep, recall, notes and importing."""

import re
import sys
from collections.abc import Callable, Iterable
from typing import TypeVar
from urllib.parse import quote

import click

from samestream.cli.terminal.confirmations import yes
from samestream.cli.terminal.options import SEQ, as_json, call, connected, group_of, interruptible
from samestream.cli.terminal.output import inert, note, paint, print_diff, print_json, speaker
from samestream.core import limits
from samestream.core.api.common import NameRequest
from samestream.core.api.events import Notice
from samestream.core.api.memory import CandidateDecision, NoteInfo, NoteVersion, PendingCandidate
from samestream.core.api.recall import Hit
from samestream.core.text import encodable
from samestream.core.times import moment
from samestream.home.folder import Home
from samestream.i18n import local_time, tell

T = TypeVar("T")


@click.command()
def sleep() -> None:
    """Replace the older turns by a summary, and make notes of them."""
    with connected() as connection:
        if sys.stderr.isatty():
            note(tell("terminal.sleeping"))
        with interruptible(connection):
            told = connection.call("POST", "/v1/sleep", list[Notice], timeout=None)
    for notice in told:
        note(notice.message)


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query", nargs=-1, required=True)
@click.option("-k", type=click.IntRange(1, limits.HITS), default=10, metavar="N", help="How many hits.")
@click.option("--since", metavar="DAY", help="Only from this day, month or year on.")
@click.option("--until", metavar="DAY", help="Only up to the end of this one.")
@click.option(
    "--around", type=click.IntRange(0, limits.NEIGHBOURS), default=0, metavar="N", help="Messages on each side."
)
@as_json
def recall(query: tuple[str, ...], k: int, since: str | None, until: str | None, around: int, as_json: bool) -> None:
    """Search the notes and the whole history."""
    if len(query) > 1 and (typo := next((word for word in query if re.fullmatch(r"--[a-z-]+", word)), None)):
        raise click.NoSuchOption(typo)
    with connected() as connection:
        hits = connection.recall(" ".join(query), k, since, until, around)
    _show(hits, _print_hit, as_json, "memory.no_hits")


@click.command("import")
@click.argument("path", metavar="PATH | --undo [SEQ]", required=False)
@click.option("--secrets", is_flag=True, help="Copy its keys and tokens into secrets.toml without asking.")
@click.option("--undo", is_flag=True, help="Take back import SEQ, or the last.")
@yes
def import_(path: str | None, secrets: bool, undo: bool, yes: bool) -> None:
    """Move in from another agent. It shows what it found first.

    PATH is the home of OpenClaw, Hermes, nanobot, kin or DSH, or a ChatGPT or Claude export, zipped or not. JSON Lines
    of {id, at, speaker, text} are added without a question, and a PATH of - reads them from stdin.
    """
    from samestream.cli.imports import import_command

    if undo and not secrets and re.fullmatch(r"(#?[0-9]{1,18})?", path or ""):
        return import_command.undo(Home(), int(path.lstrip("#")) if path else None, yes)
    if undo or not path:
        raise click.UsageError(tell("import.need_path"))
    if path == "-" and sys.stdin.isatty():
        raise click.UsageError(tell("import.no_pipe"))
    import_command.bring_in(Home(), path, yes, secrets)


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


@memory.command()
@click.option("--skip", is_flag=True, help="Pass over the next request's messages for good, if the model refuses them.")
@yes
def distill(skip: bool, yes: bool) -> None:
    """Make notes of your own words in the imported history. It states the cost first, and goes on where it stopped."""
    from samestream.cli.imports import import_command

    import_command.distill(skip, yes)


def _name(given: str) -> str:
    return encodable(given.removeprefix(f"{Home().path}/"))[:1000]


def _show(items: Iterable[T], plain: Callable[[T], None], as_json: bool, if_none: str = "") -> None:
    listed = list(items)
    for item in listed:
        (print_json if as_json else plain)(item)
    if if_none and not listed and not as_json:
        note(tell(if_none))


def _print_hit(hit: Hit) -> None:
    for each in (*hit.before, hit, *hit.after):
        source = each.path or f"#{each.seq}" + (f" [{each.source_id}]" if each.source_id else "")
        who = each.speaker if each.source_id else speaker(each.speaker or "")
        print(paint(f"{source} {local_time(each.at)} {who}".rstrip(), "cyan" if each is hit else None))
        print(inert(each.text) if each is hit else paint(each.text))
    print()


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
