"""This module holds `samestream browser`, in which the owner signs in to sites for the agent."""

import os
import sys

import click

from samestream.cli.terminal.output import print_notice, sanitize
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
@click.argument("url", default="")
@click.option("--sites", "lists_sites", is_flag=True, help="List the sites that the profile holds anything of.")
@click.option("--sign-out", is_flag=True, help="Delete the profile, with all its sign-ins.")
def browser(url: str, lists_sites: bool, sign_out: bool) -> None:
    """Open the agent's browser, so that you can sign in to a site by hand."""
    from samestream.work.browser import profile

    home = Home()
    if home.remote_addresses.exists():
        raise SamestreamError("browser.elsewhere")
    home.prepare()
    if sign_out:
        profile.delete(home)
    elif not lists_sites:
        _show_window(home, url)
    sites = profile.load(home).sites
    print(sanitize(tell("browser.sites", sites=", ".join(sites))) if sites else tell("browser.no_sites"))


def _show_window(home: Home, url: str) -> None:
    import asyncio

    from samestream.home.config_file import load_config
    from samestream.work.actions.fetch import parse_url
    from samestream.work.browser import programs

    address = url if "://" in url or not url else f"https://{url}"
    if address:
        parse_url(address)
    program = programs.find_program(load_config(home.config), with_window=True)
    if sys.platform != "darwin" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise SamestreamError("browser.no_desktop")
    from samestream.work.browser.sign_in import sign_in_by_hand

    print_notice(tell("browser.sign_in"))
    asyncio.run(sign_in_by_hand(home, program, address))
