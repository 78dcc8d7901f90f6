"""`move`: over a paired line, by file, or to another engine. Any of them can be run again where it was cut off."""

import secrets
from pathlib import Path

import click

from samestream.cli.custody.backups import FILE, name_what_is_lacking
from samestream.cli.terminal import confirmations
from samestream.cli.terminal.output import note
from samestream.cli.terminal.progress import reporter
from samestream.client import launch
from samestream.client.connection import Connection
from samestream.core.api.custody import NodeOrderRequest, NodesOverview, SnapshotRequest
from samestream.core.api.events import ProgressEvent
from samestream.core.custody import roles
from samestream.core.custody.roles import HandoverSlip, MoveTicket, Role
from samestream.core.entries import Handover
from samestream.errors import BackupTruncatedError, MoveError, SamestreamError
from samestream.home.config_file import load_config
from samestream.home.disk import explained
from samestream.home.folder import Home
from samestream.i18n import tell

PACKED = 150  # about how many bytes an entry takes in a snapshot


@click.group(invoke_without_command=True)
@confirmations.yes
@click.pass_context
def move(context: click.Context, yes: bool) -> None:
    """Bring the persona to this machine, which `join` has paired; or to the database that the config names."""
    if context.invoked_subcommand:
        return
    from samestream.custody import ledger_access
    from samestream.custody import move as custody_move

    home = Home()
    if home.remote.exists():
        return _fetch(home, yes)
    if not home.has_life or ledger_access.place_of(home) == ledger_access.wanted(home, load_config(home.config)):
        return note(
            tell(f"node.{part}" if (part := _own(home)[0]) and part not in ("primary", "moved") else "move.how")
        )
    note(tell("move.engine_plan"))
    confirmations.agree(yes)
    launch.stop(home)
    with reporter() as report:
        custody_move.change_engine(home, report)
    Connection(home).close()
    note(tell("move.engine_done"))


def _fetch(home: Home, yes: bool) -> None:
    from samestream.custody import move as custody_move
    from samestream.custody import restore

    part, ticket = _own(home)
    if part == "primary":  # only the last step was left
        home.remote.unlink()
        return _arrived(home)
    if part != "arriving":
        restore.demand_vacant(home)
    launch.stop(home)
    with Connection(home, stay=True) as line:
        if not (there := line.call("GET", "/v1/nodes", NodesOverview)).moving_here:
            if there.problem:
                raise SamestreamError("notice.plain", why=there.problem)
            confirmations.approve(line, NodeOrderRequest("move", load_config(home.config).server.node), yes)
            there = line.call("GET", "/v1/nodes", NodesOverview)
        if there.role == "leaving" and not (ticket and there.state_version.hash.startswith(ticket.head)):
            if ticket:  # of a move that was called off
                custody_move.release(home)
            _download(home, line, there.state_version.seq)
            ticket = _own(home)[1]
        if not ticket:
            raise MoveError("move.copy_gone")
        slip = line.call("POST", "/v1/move/handover", HandoverSlip, ticket)
    custody_move.finish(home, slip)
    _arrived(home)


def _download(home: Home, line: Connection, entries: int) -> None:
    from samestream.custody import restore

    passphrase, path = secrets.token_hex(32), home.fetched
    try:
        with reporter() as report:

            def on_size(size: int) -> None:
                report(ProgressEvent(tell("move.fetching"), size, max(entries * PACKED, size + 1)))

            with explained(path), path.open("wb") as file:
                line.download("/v1/move/snapshot", SnapshotRequest(passphrase), file, on_size)
                report(ProgressEvent(tell("move.fetching"), file.tell(), file.tell() or 1))
            restore.arrive(home, path, passphrase, report, moving=True)
    except SamestreamError as error:
        note(tell("node.leaving"), colour="yellow")
        if isinstance(error, BackupTruncatedError):
            why = line.call("GET", "/v1/nodes", NodesOverview).backup_problem
            if why:
                raise MoveError("move.no_snapshot", why=why) from error
        raise
    finally:
        path.unlink(missing_ok=True)


@move.command()
@click.argument("file", type=FILE)
@confirmations.yes
def out(file: Path, yes: bool) -> None:
    """By file, step 1, on the old machine: freeze the persona and write it to FILE."""
    from samestream.custody import backup

    if not (home := Home()).has_life:
        raise SamestreamError("backup.no_life", home=home.path)
    backup.demand_free(home, file)
    passphrase = confirmations.passphrase(home, new=True)
    with Connection(home, stay=True) as line:
        if line.call("GET", "/v1/nodes", NodesOverview).role != "leaving":
            confirmations.approve(line, NodeOrderRequest("move"), yes)
    try:
        with reporter() as report:
            backup.write(home, file, passphrase, report)
    except SamestreamError:
        note(tell("node.leaving"), colour="yellow")
        raise
    note(tell("move.next_in"))


@move.command("in")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def in_(file: Path) -> None:
    """Step 2, on the new machine: restore FILE, check it, and print a ticket."""
    from samestream.custody import restore

    if (found := _own(home := Home()))[0] != "arriving":
        restore.demand_vacant(home)
        passphrase = confirmations.passphrase(home, new=False)
        with reporter() as report:
            restore.arrive(home, file, passphrase, report, moving=True)
        name_what_is_lacking(home)
        found = _own(home)
    else:
        note(tell("move.already_in"))
    assert found[1]
    note(tell("move.next_hand_over"))
    print("samestream move hand-over", roles.as_code(found[1]))


@move.command("hand-over")
@click.argument("ticket", nargs=-1, required=True)
def hand_over(ticket: tuple[str, ...]) -> None:
    """Step 3, on the old machine: sign the persona over, for good, and print a code."""
    if not (given := roles.from_code("".join(ticket), MoveTicket)):
        raise click.UsageError(tell("move.bad_code"))
    with Connection(Home(), stay=True) as line:
        slip = line.call("POST", "/v1/move/handover", HandoverSlip, given)
    note(tell("move.next_finish"))
    print("samestream move finish", roles.as_code(slip))


@move.command()
@click.argument("code", nargs=-1, required=True)
def finish(code: tuple[str, ...]) -> None:
    """Step 4, on the new machine: take the persona up."""
    from samestream.custody import move as custody_move

    if not (slip := roles.from_code("".join(code), HandoverSlip)):
        raise click.UsageError(tell("move.bad_code"))
    if not _own(home := Home())[0]:
        raise MoveError("move.not_for_this")
    launch.stop(home)
    custody_move.finish(home, slip)
    _arrived(home)


@move.command()
@confirmations.yes
def cancel(yes: bool) -> None:
    """Call off a move that has not been handed over. On the new machine, that deletes the copy."""
    from samestream.custody import move as custody_move

    part = _own(home := Home())[0]
    is_copy = part == "arriving" or home.arriving.exists()
    if not (is_copy or part or home.remote.exists()):
        raise MoveError("move.not_begun")
    if home.remote.exists() or not is_copy:
        with Connection(home, stay=True) as line:
            if not is_copy or line.call("GET", "/v1/nodes", NodesOverview).role != "primary":
                line.call("DELETE", "/v1/move", object)
    else:
        note(tell("move.cancel_copy"))
        confirmations.agree(yes)
    if is_copy:
        launch.stop(home)
        custody_move.release(home)
    note(tell("move.copy_deleted" if is_copy and not home.remote.exists() else "move.called_off"))


@move.command()
@confirmations.yes
def release(yes: bool) -> None:
    """Delete what the persona has left behind here."""
    from samestream.custody import ledger_access
    from samestream.custody import move as custody_move

    home = Home()
    if _own(home)[0] != "moved" and not home.arriving.exists():
        if not custody_move.left_behind(home):
            raise MoveError("move.nothing_left")
        note(tell("move.release_former"))
        confirmations.agree(yes)
        custody_move.release_former(home)
        return note(tell("move.released"))
    to = None
    if not home.arriving.exists():
        with ledger_access.reading(home) as ledger:
            if custody_move.is_within(ledger, load_config(home.config)):
                raise MoveError("move.engine_unfinished")
            to = ledger.latest_body(Handover)
    note(tell("move.release_plan", home=home.path))
    confirmations.agree(yes)
    launch.stop(home)
    custody_move.release(home, to.address if to else "")
    note(tell("move.released_device" if home.remote.exists() else "move.released"))
    for aside in sorted(home.path.glob("damaged-*")):
        note(tell("recover.aside", aside=aside), colour="yellow")


def _own(home: Home) -> tuple[Role | None, MoveTicket | None]:
    """What this home's whole copy is, if it has one."""
    from samestream.custody import ledger_access
    from samestream.custody import move as custody_move

    if not home.persona_key.exists() or home.arriving.exists():
        return None, None
    with ledger_access.reading(home) as ledger:
        return ledger_access.role_of(ledger), custody_move.ticket_of(ledger, load_config(home.config))


def _arrived(home: Home) -> None:
    with Connection(home) as line:
        note(tell("move.arrived", persona=line.receipt.persona_id, generation=line.receipt.state_version.generation))
    name_what_is_lacking(home)
    if not load_config(home.config).server.is_outward:
        note(tell("move.no_address"))
