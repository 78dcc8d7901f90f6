import shlex
from pathlib import Path

import click

from samestream.cli.terminal.connection import connected
from samestream.cli.terminal.options import as_json
from samestream.cli.terminal.output import note, print_json
from samestream.core.api.common import NameRequest
from samestream.core.api.identity import InviteRequest, PairingCode
from samestream.core.text import encodable
from samestream.home.chat_apps import CHANNELS
from samestream.home.contract_files import load_contract
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
@click.argument("channel", type=click.Choice(CHANNELS, case_sensitive=False), required=False)
@click.option("--name", help="What `devices` calls the other machine.")
@click.option("--trust", metavar="PRESET|FILE", help="The widest contract that it may have. By default it can do all.")
@as_json
def pair(channel: str | None, name: str | None = None, trust: str | None = None, as_json: bool = False) -> None:
    """Give a one-time code: for another machine, or to send to the bot in a chat app from your account."""
    if channel and (name or trust):
        raise click.UsageError(tell("remote.machines_only"))
    terms = InviteRequest(encodable(name or "remote"), None if trust is None else load_contract(trust, Path()))
    with connected() as connection:
        path, body = ("/v1/pairings", NameRequest(channel)) if channel else ("/v1/devices", terms)
        found = connection.call("POST", path, PairingCode, body)
    if as_json:
        return print_json(found)
    app = channel and CHANNELS[channel].app.title
    note(tell("channel.send_code" if channel else "remote.run", channel=app, minutes=found.seconds // 60))
    print(shlex.join(["samestream", "join", found.address, found.code]) if found.address else found.code)


@click.command()
@click.argument("address")
@click.argument("code", nargs=-1)
def join(address: str, code: tuple[str, ...]) -> None:
    """Use a persona on another machine from here, with what `samestream pair` printed there.

    With no CODE, the persona that this device is paired with is now at ADDRESS.
    """
    from samestream.client import join as client_join

    before = Home().remote.exists()
    made = client_join.join(Home(), address, "".join(code))
    scope = made.widest.scope if made.widest else "continuity"
    note(tell("remote.joined", persona=made.receipt.persona_id, node=made.receipt.node, scope=scope))
    if before and code:
        note(tell("remote.again"))
