"""This module holds `samestream trust`, which shows, sets, restores, renews and revokes the contract."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click
from msgspec.structs import asdict

from samestream.cli.terminal.connection import connect, is_in_chat
from samestream.cli.terminal.options import SEQ, group_with_default, json_option
from samestream.cli.terminal.output import paint, print_item, print_json, print_notice, sanitize
from samestream.cli.terminal.progress import follow_turn
from samestream.cli.trust.contract_summary import format_duration, summarize_contract
from samestream.client.connection import Connection
from samestream.core.api.trust import TrustInfo, TrustRequest, TrustResult, VisitSelector
from samestream.home.contract_files import load_contract
from samestream.home.disk import write
from samestream.home.folder import Home
from samestream.i18n import format_local_time, tell

FIELDS_SHOWN_ONLY_IF_TRUE = ("revoked", "held", "local_only", "off_record")

# A visit of 0 means that the owner has named none.
visit_argument = click.argument("visit", type=SEQ, default=0, metavar="[VISIT]")

trust = group_with_default("trust", "What the agent may know and keep, and for how long.", default="show")


@trust.command()
@json_option
def show(as_json: bool) -> None:
    """Show the contract in force, and the time that it has left."""
    with connect() as connection:
        info = connection.call("GET", "/v1/trust", TrustInfo)
        print_item(info, _print_contract, as_json=as_json)


@trust.command("set")
@click.argument("name", metavar="PRESET|FILE")
@json_option
def set_contract(name: str, as_json: bool) -> None:
    """Go on under instant, session, continuity, default or a file: in the chat on that line, elsewhere on all."""
    contract = None if name.lower() == "default" else load_contract(name, Path())
    request = TrustRequest(contract, to="line" if is_in_chat() else "standing")
    with connect() as connection:
        result = connection.request_trust(request)
        _report_change(connection, result, as_json=as_json)


@trust.command()
@json_option
def back(as_json: bool) -> None:
    """Go back on the record: leave instant for exactly the contract and the conversation from before."""
    with connect() as connection:
        _report_change(connection, connection.go_back_on_record(), as_json=as_json)


@trust.command()
@visit_argument
@json_option
def renew(visit: int, as_json: bool) -> None:
    """Start the time again, lend what was revoked, and let a held message through."""
    with connect() as connection:
        result = connection.call("POST", "/v1/trust/renew", TrustResult, VisitSelector(visit), timeout=None)
        _report_change(connection, result, as_json=as_json)


@trust.command()
@visit_argument
@json_option
def revoke(visit: int, as_json: bool) -> None:
    """Take trust back now, even in the middle of a turn: in the chat from its visit, elsewhere from all."""
    everywhere = not visit and not is_in_chat()
    if everywhere:
        _revoke_at_next_start(Home())
    with connect() as connection:
        selector = VisitSelector(visit, everywhere=everywhere)
        result = connection.call("POST", "/v1/trust/revoke", TrustResult, selector, timeout=None)
        _report_change(connection, result, as_json=as_json, visit=visit)


def _revoke_at_next_start(home: Home) -> None:
    """If the local resident is stopped, leave it a file that makes it revoke before it does anything else.

    Connecting starts the resident, which would otherwise first answer its waiting messages under the old contract.
    """
    if home.revoke_marker.parent.is_dir() and not home.is_running() and not home.remote_addresses.exists():
        write(home.revoke_marker, "")


def _report_change(connection: Connection, result: TrustResult, *, as_json: bool, visit: int = 0) -> None:
    """Say which terms hold after a change, and print the replies to any messages that the change let through."""
    for notice in result.notices:
        print_notice(notice.message)

    if result.trust:
        if as_json:
            print_json(result.trust)
        elif result.trust.revoked:
            # The phrase says how to renew, and that needs the visit's number unless it is the standing one.
            renew_argument = "" if result.trust.standing else f" {visit or result.lane}"
            print_notice(tell("trust.now_revoked", which=renew_argument))
        else:
            print_notice(tell("trust.now", terms=summarize_contract(result.trust)))

    # A chat follows its held messages itself.
    if not as_json and not is_in_chat():
        _print_replies(connection, result.released)


def _print_replies(connection: Connection, message_seqs: Sequence[int]) -> None:
    """Wait for the reply to each message and print it. A reply that answers several of them is printed once."""
    on_terminal = sys.stdout.isatty()
    answered_seqs: Sequence[int] = ()
    for seq in message_seqs:
        if seq in answered_seqs:
            continue
        reply = follow_turn(connection.events(seq), print_reply=on_terminal)
        answered_seqs = reply.answers
        if not on_terminal:
            print(reply.text)


def _print_contract(info: TrustInfo) -> None:
    """Print each term that is set on a line of its own, and then a line for each open visit of another line."""
    for name, value in _contract_fields(info).items():
        if value is None or value == "":
            continue
        if name in FIELDS_SHOWN_ONLY_IF_TRUE and not value:
            continue
        # A boolean is spelt as it is in a contract file.
        text = str(value).lower() if isinstance(value, bool) else str(value)
        print(f"{name:<22}{sanitize(text)}")
    for other in info.others:
        print(paint(tell("trust.other", visit=other.visit, terms=summarize_contract(other))))


def _contract_fields(info: TrustInfo) -> dict[str, object]:
    """Return the terms by name, with each permission as a term of its own and the times made readable."""
    fields = asdict(info) | asdict(info.permissions)
    for name in ("permissions", "others", "seconds_left"):
        del fields[name]
    fields["returns_to"] = info.returns_to.scope if info.returns_to else None
    fields["ttl_minutes"] = f"{info.ttl_minutes:g}"
    if info.ends_at:
        fields["ends_at"] = format_local_time(info.ends_at)
    fields["time_left"] = format_duration(info.seconds_left) if info.seconds_left else info.seconds_left
    return fields
