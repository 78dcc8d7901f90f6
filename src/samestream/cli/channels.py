"""Connecting a chat app, and pairing the owner's account there."""

import click

from samestream.cli.output import note
from samestream.client.connection import Connection
from samestream.core import api
from samestream.home.config import CHANNELS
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
