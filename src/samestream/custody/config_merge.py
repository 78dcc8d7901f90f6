"""This module merges a config that comes from another machine, in a backup or from a node, into this home's own."""

import tomlkit
from tomlkit.exceptions import TOMLKitError

from samestream.errors import SamestreamError
from samestream.home.config_file import load_config, parse_config
from samestream.home.disk import explain_file_errors, read_text, write
from samestream.home.folder import Home
from samestream.home.hosts_and_ports import listen
from samestream.home.secrets import Secrets


def merge_into_home(home: Home, text: str) -> None:
    """Add the tables of the other machine's config to this home's. Those that the home already has win.

    A config that cannot be used here does not stop a restore. It is kept beside this home's, as `config.old.toml`.
    """
    own_config = tomlkit.parse(read_text(home.config) or "")
    with explain_file_errors(home.config):
        try:
            merged_text = _merge(home, own_config, text)
        except (SamestreamError, TOMLKitError):
            # Nothing is lost, since the owner can copy what they need from this file.
            write(home.config.with_name("config.old.toml"), text)
        else:
            write(home.config, merged_text)


def missing_secrets(home: Home) -> list[str]:
    """Return the names of the secrets that the config uses and this machine does not have."""
    secrets = Secrets(home)
    return sorted({name for name in load_config(home.config).secret_names if not secrets.get(name)})


def _merge(home: Home, own_config: tomlkit.TOMLDocument, foreign_text: str) -> str:
    """Return the text of the merged config. It raises if the other config or the result is not valid."""
    server = parse_config(foreign_text, home.config).server
    merged = tomlkit.parse(foreign_text)

    # Where the ledger lies is each home's own matter.
    merged.pop("ledger", None)
    # A server's name is that of the other machine, and its address may be too.
    if server.name or not _can_listen(server.host, server.port):
        merged.pop("server", None)

    merged.update(own_config)
    merged_text = tomlkit.dumps(merged)
    parse_config(merged_text, home.config)
    return merged_text


def _can_listen(host: str, port: int) -> bool:
    try:
        with listen(host, port):
            return True
    except OSError:
        # Whatever the reason, the address cannot be used on this machine.
        return False
