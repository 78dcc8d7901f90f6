from pathlib import Path

import click

from samestream.cli.terminal.output import note
from samestream.cli.terminal.progress import reporter
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def export(folder: Path) -> None:
    """Write the whole life to a new folder, as JSON Lines and Markdown. It is not encrypted."""
    from samestream.custody import export

    with reporter() as report:
        entries = export.export(Home(), folder, load_config(Home().config).zone, report)
    note(tell("backup.exported", entries=entries, path=folder))
