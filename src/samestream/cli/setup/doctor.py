"""This module holds `samestream doctor`, which runs the checks in `doctor_checks.py` and prints their results."""

import click

from samestream.cli.terminal.output import paint, sanitize
from samestream.errors import SamestreamError
from samestream.home.folder import Home


@click.command()
def doctor() -> None:
    """Say what is wrong, and how to fix it."""
    from samestream.cli.setup.doctor_checks import list_checks
    from samestream.custody.backup_health import Verdict

    is_healthy = True
    for check in list_checks(Home()):
        try:
            result = check()
            verdict = Verdict(result) if isinstance(result, str) else result
            print(paint("!", "yellow") if verdict.needs_owner else paint("✓", "green"), sanitize(verdict.text))
        except SamestreamError as error:
            print(paint("✗", "red"), sanitize(str(error)))
            is_healthy = False
    if not is_healthy:
        raise click.exceptions.Exit(1)
