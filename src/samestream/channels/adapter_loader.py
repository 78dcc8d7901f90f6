"""This module finds the adapter of a chat app by the app's name, and makes it from the config."""

from collections.abc import Callable
from importlib import import_module
from types import ModuleType

from samestream.channels.adapter import Adapter
from samestream.channels.channel_error import ChannelError
from samestream.home.channel_config import CHANNELS, ChannelConfig


def import_bot_module(name: str) -> ModuleType:
    """Import the `bot` module of a chat app. That loads the app's libraries, so it waits until the app is used."""
    try:
        return import_module(f"samestream.channels.{name}.bot")
    except ModuleNotFoundError:
        raise ChannelError("no_library", CHANNELS[name].app.extra or name) from None


def make_adapter(name: str, config: ChannelConfig, get_secret: Callable[[str], str | None]) -> Adapter:
    """Make the adapter of a chat app. This does not yet reach the service."""
    missing = [variable for variable in config.secret_names if not get_secret(variable)]
    if missing:
        raise ChannelError("no_token", missing[0])
    adapter_class = import_bot_module(name).adapter
    secret_values = [get_secret(variable) for variable in config.secret_names]
    adapter: Adapter = adapter_class(config, *secret_values)
    return adapter


async def fetch_bot_name(name: str, config: ChannelConfig, get_secret: Callable[[str], str | None]) -> str:
    """Ask the service for the bot's name, which also proves that the secrets and settings work."""
    adapter = make_adapter(name, config, get_secret)
    try:
        return await adapter.check()
    finally:
        await adapter.close()
