"""This module offers the web search that needs no key."""

import click

from samestream.cli.terminal.markdown import print_wrapped
from samestream.home.config_edits import edit_config
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import tell


def offer_search(home: Home) -> None:
    """Say who would get the queries, and on a yes replace the config's [search] table."""
    current = load_config(home.config).search
    home.prepare()
    print_wrapped(tell("setup.search_about"))
    # Enter does not replace an engine that the owner has set up.
    if not click.confirm(tell("setup.search"), default=current is None):
        print_wrapped(tell("setup.search_later"), end="\n\n")
        return
    with edit_config(home) as document:
        document["search"] = {"api": "ddgs"}
    print_wrapped(tell("setup.search_on"), end="\n\n")
