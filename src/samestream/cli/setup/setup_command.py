"""This module holds `samestream setup`, which leads to the questions for a model, a chat app, voice notes or search."""

import click

from samestream.cli.identity.pair_and_join import pair
from samestream.cli.terminal.confirmations import require_terminal
from samestream.home.channel_config import CHANNELS
from samestream.home.folder import Home


@click.command()
@click.argument("channel", type=click.Choice([*CHANNELS, "voice", "search"], case_sensitive=False), required=False)
@click.pass_context
def setup(context: click.Context, channel: str | None) -> None:
    """Choose a model, connect a chat app, choose what transcribes voice notes, or turn on web search."""
    from samestream.cli.setup.channels import set_up_chat_app
    from samestream.cli.setup.models import set_up_model
    from samestream.cli.setup.search import offer_search
    from samestream.cli.setup.voice import set_up_voice
    from samestream.home.config_file import load_config

    require_terminal("setup.needs_terminal")
    home = Home()
    if not channel:
        is_first_time = not load_config(home.config).models
        set_up_model(home)
        config = load_config(home.config)
        can_search = any(model.tools is not False for model in config.models.values())
        if is_first_time and can_search and not config.search:
            offer_search(home)
    elif channel == "voice":
        set_up_voice(home)
    elif channel == "search":
        offer_search(home)
    else:
        channel_config = set_up_chat_app(home, channel)
        # Unless the config names the owner's account, the bot learns it from a pairing code.
        if channel_config.owner is None:
            context.invoke(pair, channel=channel)
