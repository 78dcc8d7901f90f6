"""This module holds `samestream backup` and `samestream restore`. Both work on the home, and need no resident."""

from pathlib import Path

import click

from samestream.cli.custody.local_copy import warn_of_missing_settings
from samestream.cli.custody.passphrase import obtain_passphrase
from samestream.cli.terminal.options import FILE_TO_READ, FILE_TO_WRITE
from samestream.cli.terminal.output import print_notice, sanitize
from samestream.cli.terminal.progress import progress_reporter
from samestream.core.timestamps import to_iso_time
from samestream.errors import SamestreamError
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import format_local_time, tell


@click.command("backup")
@click.argument("file", type=FILE_TO_WRITE, required=False)
def write_backup(file: Path | None) -> None:
    """Write the whole persona to one encrypted file; with no FILE, into the folder under [backup].

    $SAMESTREAM_PASSPHRASE holds the passphrase for scripts.
    """
    home = Home()
    if not home.has_persona:
        raise SamestreamError("backup.no_life", home=home.path)
    if file:
        _back_up_to_file(home, file)
    else:
        file = _back_up_to_configured_folder(home)
    print(sanitize(str(file)))


@click.command("restore")
@click.argument("file", type=FILE_TO_READ)
def restore_backup(file: Path) -> None:
    """Put a backup into an empty home. The copy can be read, and `recover` makes it the persona."""
    from samestream.custody import restore

    home = Home()
    restore.require_vacant(home)
    passphrase = obtain_passphrase(home, ask_twice=False)
    with progress_reporter() as report:
        manifest = restore.restore_home(home, file, passphrase, report)

    summary = tell(
        "backup.restored",
        persona=manifest.persona_id,
        entries=manifest.state_version.seq,
        node=manifest.node,
        at=format_local_time(to_iso_time(manifest.at)),
    )
    print_notice(summary)
    warn_of_missing_settings(home)


def _back_up_to_file(home: Home, file: Path) -> None:
    from samestream.custody import backup_writer

    passphrase = obtain_passphrase(home, ask_twice=True)
    with progress_reporter() as report:
        backup_writer.write(home, file, passphrase, report)


def _back_up_to_configured_folder(home: Home) -> Path:
    """Add a backup to the folder that the config names, and return its path."""
    from samestream.custody.backup_folder import add_backup_to_folder

    backup_config = load_config(home.config).backup
    if not backup_config:
        raise click.UsageError(tell("backup.no_file"))
    passphrase = obtain_passphrase(home, ask_twice=True)
    with progress_reporter() as report:
        return add_backup_to_folder(home, backup_config, passphrase, report)
