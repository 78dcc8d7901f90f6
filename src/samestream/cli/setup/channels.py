"""This module sets up a chat app: it asks for the bot's tokens, tries them, and writes the config."""

import asyncio
import os
from collections.abc import Set
from importlib import resources

import tomlkit
from msgspec.structs import replace

from samestream.channels.adapter_loader import fetch_bot_name, import_bot_module
from samestream.channels.channel_error import ChannelError
from samestream.cli.setup.questions import ask, ask_choice
from samestream.cli.terminal.markdown import print_wrapped
from samestream.client import launch
from samestream.errors import SamestreamError
from samestream.home.channel_config import CHANNELS, ChannelConfig
from samestream.home.config_edits import edit_config
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.i18n import tell


def set_up_chat_app(home: Home, name: str) -> ChannelConfig:
    """Set up the chat app with this name, and return its config. Nothing is saved until its tokens have worked."""
    config = load_config(home.config).channels.configured.get(name) or CHANNELS[name]()
    home.prepare()
    exported_names = {secret_name for secret_name in config.secret_names if _is_exported(secret_name)}
    try:
        # If the app needs a library that is not installed, the owner hears that before any question.
        import_bot_module(name)
        manifest = resources.files("samestream.channels") / name / "app.yaml"
        print(tell(f"setup.{name}", manifest=manifest))
        config = _with_region(config)
        tokens = _ask_for_working_tokens(home, name, config, exported_names)
    except ChannelError as error:
        raise SamestreamError("notice.plain", why=error.phrase) from None

    for secret_name in tokens.keys() - exported_names:
        Secrets(home).save(secret_name, tokens[secret_name])
    _save_channel(home, name, config)
    if exported_names:
        # A resident that is running may have been started without those variables.
        launch.stop(home)
    return config


def _with_region(config: ChannelConfig) -> ChannelConfig:
    """Ask which of the app's services holds the account, if it has several and the config does not say."""
    url_by_region = config.app.regions
    if not url_by_region or config.base_url:
        return config
    regions = list(url_by_region)
    region = regions[ask_choice(tell("setup.region"), regions)]
    return replace(config, base_url=url_by_region[region])


def _ask_for_working_tokens(home: Home, name: str, config: ChannelConfig, exported_names: Set[str]) -> dict[str, str]:
    """Ask for the tokens until the chat app accepts them, and return them by their names."""
    while True:
        tokens = {secret_name: _ask_for_token(secret_name, Secrets(home)) for secret_name in config.secret_names}
        try:
            bot = asyncio.run(fetch_bot_name(name, config, tokens.get))
        except ChannelError as error:
            # Asking again helps only if a token was refused, and the owner can type another.
            if error.kind != "token" or exported_names == tokens.keys():
                raise
            print_wrapped(str(error.phrase), "red")
        else:
            print_wrapped(tell("setup.bot", name=bot), "green")
            return tokens


def _ask_for_token(secret_name: str, secrets: Secrets) -> str:
    """Return the token from the environment, or else ask for it. Enter keeps one that is stored."""
    known_token = secrets.get(secret_name) or ""
    if _is_exported(secret_name):
        print_wrapped(tell("setup.key_from", name=secret_name))
        return known_token
    if known_token:
        return ask("setup.token_again", r"\S*", hidden=True, name=secret_name) or known_token
    return ask("setup.token", r"\S+", hidden=True, name=secret_name)


def _is_exported(secret_name: str) -> bool:
    return bool(os.environ.get(secret_name, "").strip())


def _save_channel(home: Home, name: str, config: ChannelConfig) -> None:
    """Give the app a table in the config, which turns it on even if the table is empty."""
    with edit_config(home) as document:
        channels = document.setdefault("channels", tomlkit.table(is_super_table=True))
        table = channels.setdefault(name, tomlkit.table())
        # Any other address is one that the owner has written there already.
        if config.base_url and config.base_url in config.app.regions.values():
            table["base_url"] = config.base_url
