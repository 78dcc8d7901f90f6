"""This module holds `forget`, which takes entries out of the model's reach, and `erase`, which deletes them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click
from msgspec.structs import replace

from samestream.cli.terminal.confirmations import has_terminal, require_consent, require_terminal
from samestream.cli.terminal.connection import connect
from samestream.cli.terminal.options import SEQ, json_option, yes_option
from samestream.cli.terminal.output import paint, print_diff, print_item, print_notice, sanitize, speaker_name
from samestream.client.connection import Connection
from samestream.core.api.erasure import ErasureRequest, ErasureResult, RestorationRequest, RestorationResult
from samestream.core.api.history import LoggedEntry
from samestream.core.text import clip_text, make_encodable
from samestream.errors import SamestreamError, VagueSelectionError
from samestream.i18n import format_local_time, tell

MAX_PREVIEW_CHARS = 100
MAX_LISTED_PATHS = 20


def selection_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the arguments that select entries. Each has the name of its field in `ErasureRequest`."""
    decorators = [
        click.argument("seqs", metavar="[SEQ]...", type=SEQ, nargs=-1),
        click.option("--text", help="Every entry, and every line of a note, that holds these whole words."),
        click.option("--partial", is_flag=True, help="Find that text inside longer words too."),
        click.option("--note", metavar="NOTE", help="This note, with its old versions."),
        click.option("--since", metavar="DAY", help="What was said from this one on."),
        click.option("--until", metavar="DAY", help="What was said up to the end of this day, month or year."),
    ]
    # Decorators apply from the bottom up.
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


@click.command()
@selection_options
@click.option("--undo", is_flag=True, help="Undo the last forget instead, or the one with the number SEQ.")
@json_option
@yes_option
def forget(undo: bool, yes: bool, as_json: bool, **selection: Any) -> None:
    """Take entries out of the model's reach, with their replies and what rests on them. You can still read them.

    At a terminal it shows its plan and asks. It can be undone.
    """
    request = _make_request(selection, erase=False)
    if undo:
        _undo_forget(request, as_json=as_json)
    else:
        run_erasure(request, yes=yes or not has_terminal(), as_json=as_json)


@click.command()
@selection_options
@click.option("--with-files", is_flag=True, help="Also delete the files in workspace/ that the plan lists.")
@json_option
@yes_option
def erase(yes: bool, as_json: bool, **selection: Any) -> None:
    """Remove entries from the disk for good, with their replies and what rests on them. It shows its plan first.

    It fails if the words are left anywhere in the home, and says where.
    """
    run_erasure(_make_request(selection, erase=True), yes=yes, as_json=as_json)


def run_erasure(request: ErasureRequest, *, yes: bool, as_json: bool) -> None:
    """Print what the request would remove, ask the owner, and remove it. With `yes`, remove it and then print that."""
    with connect() as connection:
        result = _send(connection, request, confirm=yes)
        print_item(result, partial(_print_plan, request), as_json=as_json)
        while not result.done and (result.kinds or (request.erase and result.workspace)):
            result = _send(connection, _as_agreed(request, result), confirm=True)
            if not result.done:
                print_notice(tell("removal.changed"))
                print_item(result, partial(_print_plan, request), as_json=as_json)

    if request.erase and result.left:
        raise SamestreamError("removal.incomplete", paths=sanitize(_listed(result.left)))
    if not result.kinds and not (request.erase and result.workspace):
        print_notice(tell("removal.nothing"))
        if request.text and not request.partial:
            print_notice(tell("removal.whole_words"))
        return
    print_notice(tell("removal.erased" if request.erase else "removal.forgotten"))
    print_notice(tell("removal.beyond"))


def _as_agreed(request: ErasureRequest, plan: ErasureResult) -> ErasureRequest:
    """Ask the owner, and return the request that takes just what they have been shown."""
    if plan.kinds or request.with_files:
        question = "removal.ask" if request.erase else "removal.ask_forget"
        require_consent(yes=False, question=question, if_no_terminal="removal.need_yes")
    with_files = request.with_files
    if request.erase and plan.workspace and not with_files:
        require_terminal("removal.need_yes")
        with_files = click.confirm(tell("removal.ask_files", count=len(plan.workspace)), err=True)
    return replace(request, plan=plan.plan, with_files=with_files)


def _undo_forget(request: ErasureRequest, *, as_json: bool) -> None:
    if request != ErasureRequest(seqs=request.seqs[:1]):
        raise click.UsageError(tell("removal.undo_alone"))
    with connect() as connection:
        result = connection.call("POST", "/v1/removals/undo", RestorationResult, RestorationRequest(*request.seqs))
    told = tell("removal.partly_restored") if result.erased else tell("removal.restored")
    print_item(result, lambda _: print_notice(told), as_json=as_json)


def _make_request(selection: dict[str, Any], *, erase: bool) -> ErasureRequest:
    fields = dict(selection)
    for name, value in selection.items():
        if isinstance(value, str):
            fields[name] = make_encodable(value)
    return ErasureRequest(erase=erase, **fields)


def _send(connection: Connection, request: ErasureRequest, *, confirm: bool) -> ErasureResult:
    """Send the request. Without `confirm`, the resident changes nothing and returns its plan."""
    try:
        return connection.call("POST", "/v1/removals", ErasureResult, replace(request, confirm=confirm), timeout=None)
    except VagueSelectionError as error:
        raise click.UsageError(str(error)) from error


def _print_plan(request: ErasureRequest, plan: ErasureResult) -> None:
    """Print the first entries that go, the changes to files, the counts, and the files that are out of reach."""
    for entry in plan.preview:
        _print_preview(entry)

    diffs = dict(plan.files)
    if plan.summary:
        diffs[tell("removal.summary")] = plan.summary
    for name, diff in diffs.items():
        print(paint(name, "cyan"))
        print_diff(diff)

    if plan.kinds:
        counts = [f"{count:,} {kind}" for kind, count in sorted(plan.kinds.items())]
        print(tell("removal.kinds", kinds=", ".join(counts)))
    offered = plan.workspace if request.erase else []
    if offered:
        print(tell("removal.deleting" if request.with_files else "removal.workspace"))
        for path in offered:  # All are listed, since any of them may be deleted.
            print(f"  {sanitize(path)}")
    if plan.backups:
        print(sanitize(tell("removal.backups", folder=plan.backups)))
    left = [path for path in plan.left if path not in offered]
    if left:
        print(sanitize(tell("removal.left", paths=_listed(left))))


def _listed(paths: Sequence[str]) -> str:
    listed = ", ".join(paths[:MAX_LISTED_PATHS])
    more_count = len(paths) - MAX_LISTED_PATHS
    return tell("removal.more_paths", paths=listed, count=more_count) if more_count > 0 else listed


def _print_preview(entry: LoggedEntry) -> None:
    body = entry.body or {}
    speaker = body.get("speaker") or speaker_name(entry.actor)
    if entry.kind == "job":
        speaker = tell("removal.job_ends")
    one_line = " ".join(entry.text.split())
    heading = f"#{entry.seq} {format_local_time(entry.at)} {speaker}"
    print(paint(heading, "cyan"), sanitize(clip_text(one_line, MAX_PREVIEW_CHARS)))
