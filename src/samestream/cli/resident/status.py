"""This module holds `samestream status`, which shows the resident's state without starting it."""

import click
from msgspec.structs import asdict, replace

from samestream.cli.terminal.connection import connect
from samestream.cli.terminal.options import json_option
from samestream.cli.terminal.output import print_item, print_notice, sanitize
from samestream.cli.trust.contract_summary import summarize_contract
from samestream.client import launch
from samestream.core.api.status import ChannelStatus, Status
from samestream.errors import (
    LedgerAwayError,
    NodeAwayError,
    NodeBehindError,
    OldKeyError,
    ResidentStoppedError,
    SamestreamError,
    StandbyError,
)
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import tell

# These say why a node that is running does not hold the lease.
NO_LEASE_ERRORS = (StandbyError, NodeBehindError, OldKeyError, NodeAwayError, LedgerAwayError)


@click.command("status")
@json_option
def show_status(as_json: bool) -> None:
    """Show who is in control. It starts nothing."""
    try:
        with connect(start=False) as connection:
            status = connection.call("GET", "/v1/status", Status)
    except (ResidentStoppedError, *NO_LEASE_ERRORS) as error:
        home = Home()
        # A machine that is only paired has no ledger to read.
        if home.remote_addresses.exists():
            raise
        status = _status_without_resident(home, error)
    print_item(status, _print_status, as_json=as_json)


def _status_without_resident(home: Home, error: SamestreamError) -> Status:
    """Return what the ledger and the home can tell, after the resident has failed to answer with this error."""
    from samestream.resident import offline_views

    is_database_unreachable = isinstance(error, NodeAwayError | LedgerAwayError)
    status = Status() if is_database_unreachable else offline_views.status(home)
    if not isinstance(error, NO_LEASE_ERRORS):
        return status

    address = launch.find(home, start=False)
    if not address:
        return status
    node_name = load_config(home.config).server.node
    return replace(status, state="RECOVERY_ONLY", problem=str(error), node=node_name, pid=address.pid, url=address.url)


def _print_status(status: Status) -> None:
    """Print each field that has a value on a line of its own, then a line for each chat app, and then any problem."""
    fields = asdict(status)
    for name in ("channels", "answering", "steerable", "problem"):
        del fields[name]
    fields["state"] = status.state or tell("terminal.stopped")
    fields["trust"] = summarize_contract(status.trust) if status.trust else None
    fields["waiting"] = len(status.waiting) or None
    fields["sleeping"] = status.sleeping or None
    fields["orders"] = status.orders or None
    if status.indexing is not None:
        fields["indexing"] = (
            tell("notice.indexing", count=status.indexing) if status.indexing else tell("notice.sweeping")
        )
    for channel in status.channels:
        fields[channel.name] = _describe_channel(channel)

    for name, value in fields.items():
        if value is not None:
            print(f"{name:<13}{sanitize(str(value))}")
    if status.problem:
        print_notice(status.problem, colour="yellow")


def _describe_channel(channel: ChannelStatus) -> str:
    if channel.problem:
        return channel.problem
    return tell("channel.well" if channel.paired else "channel.unpaired", channel=channel.name)
