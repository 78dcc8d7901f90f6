"""This module holds `samestream export`, which writes the persona's life in formats that other programs can read."""

from contextlib import suppress
from pathlib import Path

import click

from samestream.cli.custody.backup_and_restore import fail_if_incomplete
from samestream.cli.terminal.output import print_notice
from samestream.cli.terminal.progress import progress_reporter
from samestream.custody.omissions import Omissions
from samestream.errors import SamestreamError
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command("export")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def export_life(folder: Path) -> None:
    """Write the whole life to a new folder, as JSON Lines and Markdown. It is not encrypted."""
    from samestream.custody.export import export

    home = Home()
    zone = None
    with suppress(SamestreamError):  # A broken config must not keep the life in. Times are then this machine's.
        zone = load_config(home.config).zone
    omissions = Omissions()
    with progress_reporter() as report:
        entry_count = export(home, folder, zone, omissions, report)
    print_notice(tell("backup.exported", entries=entry_count, path=folder))
    fail_if_incomplete(omissions)
