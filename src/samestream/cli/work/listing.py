"""This module makes the command groups for work, each of which lists its items when it is given no command."""

from collections.abc import Callable
from datetime import datetime
from typing import TypeVar
from zoneinfo import ZoneInfo

import click

from samestream.cli.terminal.connection import connect
from samestream.cli.terminal.options import group_with_default, json_option
from samestream.cli.terminal.output import print_items
from samestream.client.transports import IfOutdated

Item = TypeVar("Item")


def listing_group(
    name: str,
    summary: str,
    *,
    path: str,
    response_type: type[list[Item]],
    print_plain: Callable[[Item], None],
    if_outdated: IfOutdated = "replace",
) -> click.Group:
    """Make a group whose default command, `list`, prints the items that the resident serves at `path`."""
    group = group_with_default(name, summary, default="list")

    @group.command("list")
    @json_option
    def list_items(as_json: bool) -> None:
        """List them."""
        with connect(if_outdated=if_outdated) as connection:
            items = connection.call("GET", path, response_type, timeout=None)
        print_items(items, print_plain, as_json=as_json, if_empty=f"work.no_{name}")

    return group


def format_owners_time(at: str, timezone: str | None) -> str:
    """Format an RFC 3339 time to the minute, in the config's zone or else the machine's, and name that zone."""
    when = datetime.fromisoformat(at).astimezone(ZoneInfo(timezone) if timezone else None)
    return f"{when:%Y-%m-%d %H:%M %Z}"
