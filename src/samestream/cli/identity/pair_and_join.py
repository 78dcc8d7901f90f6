"""This module holds both halves of pairing: `pair` gives out a one-time code, and `join` uses it on another machine."""

import shlex
from pathlib import Path

import click

from samestream.cli.terminal.connection import call_resident
from samestream.cli.terminal.options import json_option
from samestream.cli.terminal.output import print_json, print_notice
from samestream.core.api.common import NameRequest
from samestream.core.api.identity import InviteRequest, PairingCode
from samestream.core.text import make_encodable
from samestream.home.channel_config import CHANNELS
from samestream.home.contract_files import load_contract
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
@click.argument("channel", type=click.Choice(CHANNELS, case_sensitive=False), required=False)
@click.option("--name", help="What `devices` calls the other machine.")
@click.option("--trust", metavar="PRESET|FILE", help="The widest contract that it may have. By default it can do all.")
@json_option
def pair(channel: str | None, name: str | None, trust: str | None, as_json: bool) -> None:
    """Give a one-time code: for another machine, or to send to the bot in a chat app from your account."""
    if channel and (name or trust):
        raise click.UsageError(tell("remote.machines_only"))

    widest_contract = None if trust is None else load_contract(trust, Path())
    if channel:
        pairing = call_resident("POST", "/v1/pairings", PairingCode, NameRequest(channel))
    else:
        invitation = InviteRequest(make_encodable(name or "remote"), widest_contract)
        pairing = call_resident("POST", "/v1/devices", PairingCode, invitation)

    if as_json:
        print_json(pairing)
    else:
        _print_instructions(pairing, channel)


@click.command("join")
@click.argument("address")
@click.argument("code", nargs=-1)
def join_persona(address: str, code: tuple[str, ...]) -> None:
    """Use a persona on another machine from here, with what `samestream pair` printed there.

    With no CODE, the persona that this device is paired with is now at ADDRESS.
    """
    from samestream.client.join import join

    home = Home()
    was_paired = home.remote_addresses.exists()
    # A code that was typed with spaces in it comes as several arguments.
    connection = join(home, address, "".join(code))
    receipt = connection.receipt
    scope = connection.widest_contract.scope if connection.widest_contract else "continuity"
    print_notice(tell("remote.joined", persona=receipt.persona_id, node=receipt.node, scope=scope))
    if was_paired and code:
        print_notice(tell("remote.again"))


def _print_instructions(pairing: PairingCode, channel: str | None) -> None:
    """Say what to do with the code, and print it. For a machine, it is printed as a command to paste there."""
    minutes = pairing.seconds // 60
    if channel:
        print_notice(tell("channel.send_code", channel=CHANNELS[channel].app.title, minutes=minutes))
    else:
        print_notice(tell("remote.run", minutes=minutes))

    if pairing.address:
        print(shlex.join(["samestream", "join", pairing.address, pairing.code]))
    else:
        print(pairing.code)
