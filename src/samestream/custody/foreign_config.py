"""A config that comes from another machine."""

from contextlib import suppress

import tomlkit
from tomlkit.exceptions import TOMLKitError

from samestream.errors import SamestreamError
from samestream.home.addresses import listen
from samestream.home.config_file import load_config, parse_config
from samestream.home.disk import explained, read_text, write
from samestream.home.folder import Home
from samestream.home.secrets import Secrets


def take_over(home: Home, text: str) -> None:
    """The tables that this home has win. The other's [ledger] never comes, and its [server] only if it works here."""
    own = tomlkit.parse(read_text(home.config) or "")
    with explained(home.config):
        try:
            server, merged = parse_config(text, home.config).server, tomlkit.parse(text)
            merged.pop("ledger", None)
            if server.name or not _can_listen(server.host, server.port):
                merged.pop("server", None)
            merged.update(own)
            parse_config(whole := tomlkit.dumps(merged), home.config)
        except (SamestreamError, TOMLKitError):
            return write(home.config.with_name("config.old.toml"), text)
        write(home.config, whole)


def lacking(home: Home) -> list[str]:
    """The secrets that the config names and this machine does not have."""
    secrets = Secrets(home)
    return sorted({name for name in load_config(home.config).key_names if not secrets.get(name)})


def _can_listen(host: str, port: int) -> bool:
    with (
        suppress(OSError),
        listen(host, port),
    ):
        return True
    return False
