"""This module holds `samestream setup`, which leads to the questions for a model, a chat app or voice notes."""

import click

from samestream.cli.identity.pair_and_join import pair
from samestream.cli.terminal.confirmations import require_terminal
from samestream.home.channel_config import CHANNELS
from samestream.home.folder import Home


@click.command()
@click.argument("channel", type=click.Choice([*CHANNELS, "voice"], case_sensitive=False), required=False)
@click.pass_context
def setup(context: click.Context, channel: str | None) -> None:
    """Choose a model, connect a chat app, or choose what transcribes voice notes."""
    from samestream.cli.setup.channels import set_up_chat_app
    from samestream.cli.setup.models import set_up_model
    from samestream.cli.setup.voice import set_up_voice

    require_terminal("setup.needs_terminal")
    home = Home()
    if not channel:
        set_up_model(home)
    elif channel == "voice":
        set_up_voice(home)
    else:
        channel_config = set_up_chat_app(home, channel)
        # Unless the config names the owner's account, the bot learns it from a pairing code.
        if channel_config.owner is None:
            context.invoke(pair, channel=channel)
