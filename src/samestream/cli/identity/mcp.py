"""This module holds `samestream mcp`, through which a coding tool reaches the persona."""

import os
import shlex
import sys
from pathlib import Path

import click

from samestream.cli.terminal.output import print_notice
from samestream.core.trust import contracts
from samestream.home.contract_files import load_contract
from samestream.home.folder import Home
from samestream.i18n import tell

# Each of these registers an MCP server with a coding tool. The server's own command follows it.
REGISTRATION_COMMANDS = ("codex mcp add samestream --", "claude mcp add -s user samestream --")


@click.command()
@click.option("--trust", default="session", metavar="PRESET|FILE", help="session, or anything narrower.")
def mcp(trust: str) -> None:
    """Serve MCP on stdio, for a coding tool. In a terminal, print the line that adds it to one."""
    # It is loaded only so that a wrong contract is reported at once.
    load_contract(trust, Path())
    if sys.stdin.isatty():
        _print_registration_commands(trust)
        return

    from samestream.mcp.server import serve

    serve(Home(), trust)


def _print_registration_commands(trust: str) -> None:
    """Print a line to paste for each coding tool.

    The tool runs the server from its own folder and environment, so the home, Python and a contract file are all given
    by their full paths. Python's -P keeps it from importing modules from that folder.
    """
    if not contracts.scope_named(trust):
        trust = os.path.abspath(os.path.expanduser(trust))
    environment = ["env", f"SAMESTREAM_HOME={Home().path}"]
    program = [sys.executable, "-P", "-m", "samestream", "mcp", "--trust", trust]
    server_command = shlex.join(environment + program)

    print_notice(tell("devices.paste"))
    for registration_command in REGISTRATION_COMMANDS:
        print(registration_command, server_command)
