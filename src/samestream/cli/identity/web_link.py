"""This module holds `samestream web`, which makes a link that signs a browser in."""

import os
import sys

import click

from samestream.cli.custody.backup_advice import advise_backups_once
from samestream.cli.terminal.connection import connect
from samestream.cli.terminal.output import print_notice
from samestream.client.transports import RemoteTransport
from samestream.core.api.identity import InviteRequest, PairingCode
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
@click.option("--remote", is_flag=True, help="Print a link through the proxy, for a phone or another machine.")
def web(remote: bool) -> None:
    """Open the web pages, through a link that is good once. With no terminal, only print it."""
    with connect() as connection:
        pairing = connection.call("POST", "/v1/devices", PairingCode, InviteRequest("browser", browser=True))
        if remote or isinstance(connection.transport, RemoteTransport):
            address = _proxy_address(pairing)
        else:
            address = connection.transport.locate() or ""

    # A browser does not send what follows the #, so the code stays out of the logs of any proxy.
    link = f"{address}/#{pairing.code}"
    print_notice(tell("remote.link", minutes=pairing.seconds // 60))
    print(link, flush=True)
    advise_backups_once(Home())
    if _can_open_browser() and sys.stdout.isatty() and not remote:
        import webbrowser

        webbrowser.open(link)


def _proxy_address(pairing: PairingCode) -> str:
    """Return the address for a browser on another machine, which can reach the pages only through an HTTPS proxy."""
    address = pairing.address or ""
    if not address.lower().startswith("https://"):
        raise SamestreamError("remote.no_pages")
    return address


def _can_open_browser() -> bool:
    """Return whether there is a desktop or a chosen browser. Otherwise Python might open a text browser here."""
    if sys.platform == "darwin":
        return True
    return any(name in os.environ for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
