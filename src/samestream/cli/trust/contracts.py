"""The commands for contracts and for the choice of model."""

import sys
from pathlib import Path

import click
import msgspec

from samestream.cli.terminal import progress
from samestream.cli.terminal.connection import chat_line, connected
from samestream.cli.terminal.options import SEQ, as_json, group_of
from samestream.cli.terminal.output import inert, note, paint, print_json
from samestream.cli.trust.contract_summary import brief, time_left
from samestream.client.connection import Connection
from samestream.core.api.trust import TrustInfo, TrustRequest, TrustResult, VisitSelector
from samestream.home.contract_files import load_contract
from samestream.home.disk import write
from samestream.home.folder import Home
from samestream.i18n import local_time, tell

trust = group_of("trust", "What the agent may know and keep, and for how long.", "show")


@trust.command()
@as_json
def show(as_json: bool) -> None:
    """Show the contract in force, and the time that it has left."""
    with connected() as connection:
        (print_json if as_json else _print_trust)(connection.call("GET", "/v1/trust", TrustInfo))


@trust.command("set")
@click.argument("name", metavar="PRESET|FILE")
@as_json
def set_(name: str, as_json: bool) -> None:
    """Go on under instant, session, continuity, default or a file: in the chat on that line, elsewhere on all."""
    asked = TrustRequest(
        None if name.lower() == "default" else load_contract(name, Path()), "line" if chat_line.get() else "standing"
    )
    with connected() as connection:
        _report(connection, connection.trust(asked), as_json)


@trust.command()
@click.argument("visit", type=SEQ, default=0, metavar="[VISIT]")
@as_json
def renew(visit: int, as_json: bool) -> None:
    """Start the time again, lend what was revoked, and let a held message through."""
    with connected() as connection:
        _report(
            connection,
            connection.call("POST", "/v1/trust/renew", TrustResult, VisitSelector(visit), timeout=None),
            as_json,
        )


@trust.command()
@click.argument("visit", type=SEQ, default=0, metavar="[VISIT]")
@as_json
def revoke(visit: int, as_json: bool) -> None:
    """Take trust back now, even in the middle of a turn: in the chat from its visit, elsewhere from all."""
    asked, home = VisitSelector(visit, everywhere=not (visit or chat_line.get())), Home()
    if asked.everywhere and home.revoking.parent.is_dir() and not (home.is_running() or home.remote.exists()):
        write(home.revoking, "")  # or it would first answer what it had accepted
    with connected() as connection:
        _report(
            connection, connection.call("POST", "/v1/trust/revoke", TrustResult, asked, timeout=None), as_json, visit
        )


def _report(connection: Connection, done: TrustResult, as_json: bool, visit: int = 0) -> None:
    for notice in done.notices:
        note(notice.message)
    if done.trust and as_json:
        print_json(done.trust)
    elif done.trust:
        note(
            tell("trust.now_revoked", which="" if done.trust.standing else f" {visit or done.lane}")
            if done.trust.revoked
            else tell("trust.now", terms=brief(done.trust))
        )
    answered: tuple[int, ...] = ()
    for seq in () if as_json or chat_line.get() else done.released:  # the chat follows them itself
        if seq not in answered:
            reply = progress.follow(connection.events(seq), preview=sys.stdout.isatty())
            answered = reply.answers
            print(end="" if sys.stdout.isatty() else f"{reply.text}\n")


def _print_trust(found: TrustInfo) -> None:
    shown = msgspec.structs.asdict(found) | msgspec.structs.asdict(found.permissions)
    shown |= {
        "time_left": found.seconds_left and time_left(found.seconds_left),
        "ttl_minutes": f"{found.ttl_minutes:g}",
    }
    shown |= {"ends_at": found.ends_at and local_time(found.ends_at)}
    for name, value in shown.items():
        usual = name in ("revoked", "held", "local_only") and not value
        if name not in ("permissions", "others", "seconds_left") and value not in (None, "") and not usual:
            print(f"{name:<22}{inert(str(value).lower() if isinstance(value, bool) else str(value))}")
    for other in found.others:
        print(paint(tell("trust.other", visit=other.visit, terms=brief(other))))
