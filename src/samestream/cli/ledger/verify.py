"""This module holds `samestream verify`, which checks the whole ledger. It needs no resident."""

import click

from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
def verify() -> None:
    """Check the ledger's chain, signatures and projections."""
    from samestream.resident import offline_views

    entry_count, seal_count = offline_views.verify(Home())
    print(tell("doctor.ledger", entries=entry_count, seals=seal_count))
