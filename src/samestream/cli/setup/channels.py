"""Setting up a chat app."""

import asyncio
import os
from importlib.resources import files

import tomlkit
from msgspec.structs import replace

from samestream.channels.adapter import ChannelError, bot_name, library
from samestream.cli.setup.questions import ask, pick
from samestream.cli.terminal.markdown import print_wrapped
from samestream.client import launch
from samestream.errors import SamestreamError
from samestream.home.chat_apps import CHANNELS
from samestream.home.config_edits import editing_config
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.i18n import tell


def connect_app(home: Home, name: str) -> bool:
    """Gives whether the owner has yet to be paired there."""
    try:
        return _connect(home, name)
    except ChannelError as trouble:
        raise SamestreamError("notice.plain", why=trouble.words) from None


def _connect(home: Home, name: str) -> bool:
    config = load_config(home.config).channels.configured.get(name) or CHANNELS[name]()
    home.prepare()
    library(name)
    print(tell(f"setup.{name}", manifest=files("samestream.channels") / name / "app.yaml"))
    regions = config.app.regions
    if regions and not config.base_url:
        labels = list(regions)
        chosen = labels[pick(tell("setup.region"), labels)]
        config = replace(config, base_url=regions[chosen])
    exported = {each for each in config.secret_names if os.environ.get(each, "").strip()}
    while True:
        given = {each: _token(each, Secrets(home)) for each in config.secret_names}
        try:
            print_wrapped(tell("setup.bot", name=asyncio.run(bot_name(name, config, given.get))), "green")
            break
        except ChannelError as trouble:
            if exported == given.keys() or trouble.kind != "token":
                raise
            print_wrapped(str(trouble.words), "red")
    for each in given.keys() - exported:
        Secrets(home).keep(each, given[each])
    with editing_config(home) as document:
        table = document.setdefault("channels", tomlkit.table(is_super_table=True)).setdefault(name, tomlkit.table())
        if config.base_url and config.base_url in regions.values():
            table["base_url"] = config.base_url
    if exported:
        launch.stop(home)  # a running resident may not have that variable
    return config.owner is None


def _token(name: str, secrets: Secrets) -> str:
    stored = secrets.get(name) or ""
    if os.environ.get(name, "").strip():
        print_wrapped(tell("setup.key_from", name=name))
        return stored
    question = "setup.token_again" if stored else "setup.token"
    return ask(question, r"\S*" if stored else r"\S+", hidden=True, name=name) or stored
