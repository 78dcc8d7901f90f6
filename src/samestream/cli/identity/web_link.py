"""`web`: a link that signs a browser in."""

import os
import sys

import click

from samestream.cli.terminal.connection import connected
from samestream.cli.terminal.output import note
from samestream.client.transports import RemoteTransport
from samestream.core.api.identity import InviteRequest, PairingCode
from samestream.errors import SamestreamError
from samestream.i18n import tell


@click.command()
@click.option("--remote", is_flag=True, help="Print a link through the proxy, for a phone or another machine.")
def web(remote: bool) -> None:
    """Open the web pages, through a link that is good once. With no terminal, only print it."""
    with connected() as connection:
        found = connection.call("POST", "/v1/devices", PairingCode, InviteRequest("browser", browser=True))
        far = remote or isinstance(connection.way, RemoteTransport)
        address = (found.address if far else connection.way.locate()) or ""
    if not address.lower().startswith("https://") and far:
        raise SamestreamError("remote.no_pages")
    note(tell("remote.link", minutes=found.seconds // 60))
    print(link := f"{address}/#{found.code}", flush=True)
    has_screen = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys()
    if has_screen and sys.stdout.isatty() and not remote:
        import webbrowser

        webbrowser.open(link)
