"""This module holds `samestream memory`, which lists the notes, shows where they came from, and undoes changes."""

from urllib.parse import quote

import click
import msgspec

from samestream.cli.imports.distill import distill
from samestream.cli.memory.note_changes import print_batch, print_change, print_traced_lines
from samestream.cli.memory.review import review
from samestream.cli.terminal.confirmations import require_terminal
from samestream.cli.terminal.connection import call_resident, connect
from samestream.cli.terminal.options import SEQ, group_with_default, json_option
from samestream.cli.terminal.output import paint, print_item, print_items, print_json, print_notice, sanitize
from samestream.core.api.common import NameRequest
from samestream.core.api.events import Notice
from samestream.core.api.memory import NoteInfo, NoteMove, NoteMoveRequest, NoteVersion, PendingCandidate, SharePlan
from samestream.core.api.memory_changes import ChangeBatch, TracedNote
from samestream.core.text import make_encodable
from samestream.core.trust.audiences import is_local, is_private
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.i18n import format_local_time, tell

MAX_NOTE_NAME_CHARS = 1000
MAX_PREVIEW_CHARS = 60

memory = group_with_default(
    "memory", "The notes, and where they came from. A NOTE is a path in the home, or the end of one.", default="list"
)


@memory.command("list")
@json_option
def list_notes(as_json: bool) -> None:
    """List the notes and the persona files."""
    with connect() as connection:
        notes = connection.call("GET", "/v1/memory", list[NoteInfo])
        print_items(notes, _print_note_summary, as_json=as_json, if_empty="memory.no_notes")

        for problem in connection.call("GET", "/v1/memory/problems", list[Notice]):
            print_notice(problem.message)

        candidates = connection.call("GET", "/v1/memory/candidates", list[PendingCandidate])
        if candidates:
            print_notice(tell("notice.waiting", count=len(candidates)))


@memory.command()
@click.argument("name", metavar="NOTE")
@json_option
def show(name: str, as_json: bool) -> None:
    """Print a note."""
    note = call_resident("GET", f"/v1/memory/note?name={quote(_note_name(name))}", NoteInfo)
    print_item(note, _print_note_text, as_json=as_json)


@memory.command()
@click.argument("name", metavar="NOTE")
@json_option
def why(name: str, as_json: bool) -> None:
    """Show each change to a note, and then each of its lines, with the messages that they rest on."""
    query = f"name={quote(_note_name(name))}"
    with connect() as connection:
        changes = connection.call("GET", f"/v1/memory/why?{query}", list[NoteVersion])
        note = connection.call("GET", f"/v1/memory/lines?{query}", TracedNote)
    if not as_json:
        print_items(changes, print_change, as_json=False)
        print_traced_lines(note)
        return
    records = msgspec.to_builtins(changes)
    for record in records[-1:]:
        record |= {"lines": note.lines, "line_sources": note.sources}
    for record in records:
        print_json(record)


@memory.command()
@click.argument("number", metavar="[NUMBER]", type=SEQ, default=0)
@json_option
def diff(number: int, as_json: bool) -> None:
    """Show what the turn or sleep with that number has changed, or else the agent's last."""
    print_item(call_resident("GET", f"/v1/memory/diff?number={number}", ChangeBatch), print_batch, as_json=as_json)


@memory.command()
@click.argument("name", metavar="[NOTE|NUMBER]", default="")
@json_option
def undo(name: str, as_json: bool) -> None:
    """Take back all that a turn or sleep has changed: the one with that number, or else the agent's last.

    Given a note, or a number that `why` shows, it takes back that one change. Later changes are kept.
    """
    with connect() as connection:
        change = connection.call("POST", "/v1/memory/undo", NoteVersion, NameRequest(_note_name(name)))
        if as_json:
            print_json(change)
        else:
            print_batch(connection.call("GET", f"/v1/memory/diff?number={change.batch}", ChangeBatch))


@memory.command()
@click.argument("name", metavar="NOTE")
@click.option("--yes", is_flag=True, help="Do not ask.")
@json_option
def share(name: str, yes: bool, as_json: bool) -> None:
    """Let groups hear a note. It shows which, and asks. `unshare` takes that back."""
    with connect() as connection:
        plan = connection.call("GET", f"/v1/memory/share?name={quote(_note_name(name))}", SharePlan)
        groups = ", ".join(plan.groups) or tell("memory.no_groups")
        print_notice(tell("memory.share_plan", path=plan.path, groups=groups))
        if not yes:
            require_terminal("memory.share_needs_yes")
            if not click.confirm(tell("memory.share_ask"), err=True):
                raise SamestreamError("memory.not_shared")
        change = connection.call("POST", "/v1/memory/share", NoteVersion, NameRequest(plan.path))
    print_item(change, _print_shared, as_json=as_json)


@memory.command()
@click.argument("name", metavar="NOTE")
@json_option
def unshare(name: str, as_json: bool) -> None:
    """Take a note back from the groups. In one that has looked it up, the agent also loses the talk from then on."""
    change = call_resident("POST", "/v1/memory/unshare", NoteVersion, NameRequest(_note_name(name)))
    print_item(change, _print_unshared, as_json=as_json)


@memory.command()
@click.argument("name", metavar="NOTE")
@click.argument("to")
@json_option
def move(name: str, to: str, as_json: bool) -> None:
    """Rename or move a note, and mend the links to it.

    TO is a new name, a folder, or a path in silt/. A note is private for as long as it is in silt/private/.
    """
    request = NoteMoveRequest(_note_name(name), _note_name(to))
    print_item(call_resident("POST", "/v1/memory/move", NoteMove, request), _print_move, as_json=as_json)


memory.add_command(review)
memory.add_command(distill)


def _note_name(argument: str) -> str:
    """Return the name to ask the resident for. A full path, such as a shell completes, is made relative to the home."""
    relative_name = argument.removeprefix(f"{Home().path}/")
    return make_encodable(relative_name)[:MAX_NOTE_NAME_CHARS]


def _print_note_summary(note: NoteInfo) -> None:
    title = note.path
    if note.audience != "owner":
        audience = tell(f"audience.{note.audience}")
        title += f" ({audience})"
    preview = sanitize(note.text or "")[:MAX_PREVIEW_CHARS]
    print(paint(title, "cyan"), paint(format_local_time(note.at)), preview)


def _print_note_text(note: NoteInfo) -> None:
    print(sanitize(note.text or ""))


def _print_move(note_move: NoteMove) -> None:
    """Print where the note is now, whose links changed, and any change in who may hear it."""
    print(sanitize(tell("move_note.done", old_path=note_move.old_path, path=note_move.path)))
    if note_move.relinked:
        print(sanitize(tell("move_note.relinked", paths=", ".join(note_move.relinked))))
    if is_private(note_move.audience) != is_private(note_move.old_audience):
        print(tell("move_note.private" if is_private(note_move.audience) else "move_note.not_private"))
    if is_local(note_move.audience) != is_local(note_move.old_audience):
        print(tell("move_note.local" if is_local(note_move.audience) else "move_note.not_local"))


def _print_shared(change: NoteVersion) -> None:
    print(sanitize(tell("memory.shared", path=change.path)))


def _print_unshared(change: NoteVersion) -> None:
    print(sanitize(tell("memory.unshared", path=change.path)))
