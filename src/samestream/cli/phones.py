"""The commands for the other ways in: chat apps, coding tools and devices."""

import os
import shlex
import sys
from pathlib import Path

import click

from samestream.cli.options import SEQ, as_json, connected
from samestream.cli.output import inert, note, print_json
from samestream.client.ways import Far
from samestream.core import api, contracts, limits
from samestream.home.config import CHANNELS
from samestream.home.contracts import load_contract
from samestream.home.folder import Home
from samestream.words import SamestreamError, local_time, tell


@click.command()
@click.argument("channel", type=click.Choice(CHANNELS, case_sensitive=False), required=False)
@click.option("--name", help="What `devices` calls the other machine.")
@click.option("--trust", metavar="PRESET|FILE", help="The widest contract that it may have. By default it can do all.")
@as_json
def pair(channel: str | None, name: str | None = None, trust: str | None = None, as_json: bool = False) -> None:
    """Give a one-time code: for another machine, or to send to the bot in a chat app from your account."""
    if channel and (name or trust):
        raise click.UsageError(tell("remote.machines_only"))
    terms = api.Inviting(limits.encodable(name or "remote"), None if trust is None else load_contract(trust, Path()))
    with connected() as connection:
        path, body = ("/v1/pairings", api.Named(channel)) if channel else ("/v1/devices", terms)
        found = connection.call("POST", path, api.Code, body)
    if as_json:
        return print_json(found)
    note(tell("channel.send_code" if channel else "remote.run", channel=channel, minutes=found.seconds // 60))
    print(shlex.join(["samestream", "join", found.address, found.code]) if found.address else found.code)


@click.command()
@click.option("--remote", is_flag=True, help="Print a link through the proxy, for a phone or another machine.")
def web(remote: bool) -> None:
    """Open the web pages, through a link that is good once. With no terminal, only print it."""
    with connected() as connection:
        found = connection.call("POST", "/v1/devices", api.Code, api.Inviting("browser", browser=True))
        far = remote or isinstance(connection.way, Far)
        address = (found.address if far else connection.way.locate()) or ""
    if not address.lower().startswith("https://") and far:
        raise SamestreamError("remote.no_pages")
    note(tell("remote.link", minutes=found.seconds // 60))
    print(link := f"{address}/#{found.code}", flush=True)
    has_screen = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys()
    if has_screen and sys.stdout.isatty() and not remote:
        import webbrowser

        webbrowser.open(link)


@click.command()
@click.argument("address")
@click.argument("code", nargs=-1)
def join(address: str, code: tuple[str, ...]) -> None:
    """Use a persona on another machine from here, with what `samestream pair` printed there.

    With no CODE, the persona that this device is paired with is now at ADDRESS.
    """
    from samestream.client import joining

    before = Home().remote.exists()
    made = joining.join(Home(), address, "".join(code))
    scope = made.widest.scope if made.widest else "continuity"
    note(tell("remote.joined", persona=made.receipt.persona_id, node=made.receipt.node, scope=scope))
    if before and code:
        note(tell("remote.again"))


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
                f"#{each.seq} {inert(each.name)} · {local_time(each.at)} · {state}"
                + f" · {tell('devices.this')}" * each.this
            )
