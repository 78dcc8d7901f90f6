import click

from samestream.home.folder import Home


@click.command()
def doctor() -> None:
    """Say what is wrong, and how to fix it."""
    from samestream.cli.setup.doctor_checks import examine

    if not examine(Home()):
        raise click.exceptions.Exit(1)
