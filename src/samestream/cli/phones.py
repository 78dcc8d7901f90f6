"""The commands for the other ways in: chat apps, coding tools and devices."""

import os
import shlex
import sys
from pathlib import Path

import click

from samestream.cli.options import SEQ, as_json, connected
from samestream.cli.output import local_time, note, print_json
from samestream.client.connection import Connection
from samestream.core import api, contracts
from samestream.home.config import CHANNELS
from samestream.home.contracts import load_contract
from samestream.home.folder import Home
from samestream.words import tell

CHANNEL = click.Choice(CHANNELS, case_sensitive=False)


@click.command()
@click.argument("channel", type=CHANNEL)
def pair(channel: str) -> None:
    """Give a one-time code. Whoever sends it to the bot in that app is the owner there."""
    with Connection(Home()) as connection:
        found = connection.call("POST", "/v1/pairings", api.Code, api.Named(channel))
    note(tell("channel.send_code", channel=channel, minutes=found.seconds // 60))
    print(found.code)


@click.command()
@click.option("--trust", default="session", metavar="PRESET|FILE", help="session, or anything narrower.")
def mcp(trust: str) -> None:
    """Serve MCP on stdio, for a coding tool. In a terminal, print the line that adds it to one."""
    load_contract(trust, Path())
    if not sys.stdin.isatty():
        from samestream.mcp.server import serve

        return serve(Home(), trust)
    given = trust if trust.lower() in contracts.NAMES else os.path.abspath(os.path.expanduser(trust))
    command = [
        "env",
        f"SAMESTREAM_HOME={Home().path}",
        sys.executable,
        "-P",
        "-m",
        "samestream",
        "mcp",
        "--trust",
        given,
    ]
    note(tell("devices.paste"))
    for adding in ("codex mcp add samestream --", "claude mcp add -s user samestream --"):
        print(adding, shlex.join(command))


@click.group(invoke_without_command=True)
@as_json
@click.pass_context
def devices(context: click.Context, as_json: bool) -> None:
    """List the paired devices."""
    if context.invoked_subcommand is None:
        with connected() as connection:
            _show(connection.call("GET", "/v1/devices", list[api.Paired]), as_json)


@devices.command()
@click.argument("seq", type=SEQ, metavar="NUMBER")
@as_json
def revoke(seq: int, as_json: bool) -> None:
    """End a device's lines and visits, and refuse it from now on."""
    with connected() as connection:
        _show(connection.call("DELETE", f"/v1/devices/{seq}", list[api.Paired]), as_json)


def _show(found: list[api.Paired], as_json: bool) -> None:
    for each in found:
        if as_json:
            print_json(each)
        else:
            state = tell("trust.revoked") if each.revoked else tell("devices.widest", scope=each.widest)
            print(
                f"#{each.seq} {each.name} · {local_time(each.at)} · {state}" + f" · {tell('devices.this')}" * each.this
            )
