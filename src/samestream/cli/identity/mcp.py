"""`mcp`: serving a coding tool."""

import os
import shlex
import sys
from pathlib import Path

import click

from samestream.cli.terminal.output import note
from samestream.core.trust import contracts
from samestream.home.contract_files import load_contract
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
@click.option("--trust", default="session", metavar="PRESET|FILE", help="session, or anything narrower.")
def mcp(trust: str) -> None:
    """Serve MCP on stdio, for a coding tool. In a terminal, print the line that adds it to one."""
    load_contract(trust, Path())
    if not sys.stdin.isatty():
        from samestream.mcp.server import serve

        return serve(Home(), trust)
    given = trust if contracts.scope_named(trust) else os.path.abspath(os.path.expanduser(trust))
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
