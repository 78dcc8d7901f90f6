import click

from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
def verify() -> None:
    """Check the ledger's chain, signatures and projections."""
    from samestream.resident import offline_views

    entries, seals = offline_views.verify(Home())
    print(tell("doctor.ledger", entries=entries, seals=seals))
