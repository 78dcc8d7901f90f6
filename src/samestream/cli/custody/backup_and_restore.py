"""This module holds `samestream backup` and `samestream restore`. Both work on the home, and need no resident."""

from pathlib import Path

import click
from msgspec.structs import replace

from samestream.cli.custody.local_copy import warn_of_missing_settings
from samestream.cli.custody.passphrase import obtain_passphrase
from samestream.cli.terminal.options import FILE_TO_READ, FILE_TO_WRITE
from samestream.cli.terminal.output import print_notice, sanitize
from samestream.cli.terminal.progress import progress_reporter
from samestream.core.text import make_encodable
from samestream.core.timestamps import to_iso_time
from samestream.custody.omissions import Omissions
from samestream.errors import SamestreamError
from samestream.home import backup_records
from samestream.home.config import BackupConfig
from samestream.home.config_file import load_config
from samestream.home.disk import explain_file_errors
from samestream.home.folder import Home
from samestream.home.secrets import PASSPHRASE_VARIABLE, Secrets
from samestream.i18n import format_local_time, tell

MAX_OMISSIONS_SHOWN = 20


@click.command("backup")
@click.argument("file", type=FILE_TO_WRITE, required=False)
@click.option(
    "--to",
    "folder",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Back up into this folder, now and each day from now on. The passphrase is kept in secrets.toml.",
)
@click.option("--check", is_flag=True, help="Only read FILE, or else the folder's backups and the spare copy.")
@click.option("--before-upgrade", is_flag=True, help="Write the ledger as the earlier version left it, for that one.")
def write_backup(file: Path | None, folder: Path | None, check: bool, before_upgrade: bool) -> None:
    """Write the whole persona to one encrypted file; with no FILE, into the folder under [backup].

    $SAMESTREAM_PASSPHRASE holds the passphrase for scripts.
    """
    if (folder and (file or check)) or (before_upgrade and (check or not file)):
        raise click.UsageError(tell("backup.one_way"))
    home = Home()
    if check and file:
        _check_file(home, file)
        return
    if not home.has_persona:
        raise SamestreamError("backup.no_life", home=home.path)
    if check:
        _check_copies(home)
        return

    omissions = Omissions()
    if file:
        _back_up_to_file(home, file, omissions, before_upgrade=before_upgrade)
    elif folder:
        file = _schedule_backups(home, folder.absolute(), omissions)
    else:
        file = _back_up_to_configured_folder(home, omissions)
    print(sanitize(str(file)))
    fail_if_incomplete(omissions)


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


def fail_if_incomplete(omissions: Omissions) -> None:
    """Say what could not be read, and end with an error, so that no script takes the result for whole."""
    for reason in omissions.reasons[:MAX_OMISSIONS_SHOWN]:
        print_notice(sanitize(reason), colour="yellow")
    if omissions.reasons:
        raise SamestreamError("backup.incomplete", count=len(omissions.reasons))


def _back_up_to_file(home: Home, file: Path, omissions: Omissions, *, before_upgrade: bool) -> None:
    from samestream.custody import backup_writer, downgrade

    passphrase = obtain_passphrase(home, ask_twice=True)
    with progress_reporter() as report:
        if before_upgrade:
            downgrade.write_backup_before_upgrade(home, file, passphrase, omissions, report)
        else:
            backup_records.update(home, [backup_writer.write_backup(home, file, passphrase, omissions, report)])


def _back_up_to_configured_folder(home: Home, omissions: Omissions) -> Path:
    """Add a backup to the folder that the config names, and return its path."""
    from samestream.custody.backup_folder import add_backup_to_folder

    backup_config = load_config(home.config).backup
    if not backup_config:
        raise click.UsageError(tell("backup.no_file"))
    if backup_records.is_disk_unmounted(home, backup_config):
        raise SamestreamError("backup.folder_away", folder=backup_records.folder_of(home, backup_config))
    passphrase = obtain_passphrase(home, ask_twice=True)
    with progress_reporter() as report:
        return add_backup_to_folder(home, backup_config, passphrase, omissions, report)


def _schedule_backups(home: Home, folder: Path, omissions: Omissions) -> Path:
    """Make a first backup in the folder. Only once that has worked, save the folder and the passphrase."""
    from samestream.custody.backup_folder import add_backup_to_folder
    from samestream.custody.backup_health import is_on_same_disk
    from samestream.home.config_edits import edit_config

    if make_encodable(str(folder)) != str(folder):
        raise SamestreamError("backup.folder_name")
    if folder.resolve().is_relative_to(home.path):
        raise SamestreamError("backup.folder_inside", path=folder)
    earlier = load_config(home.config).backup
    config = replace(earlier, folder=str(folder)) if earlier else BackupConfig(str(folder))
    secrets = Secrets(home)
    passphrase = obtain_passphrase(home, ask_twice=True)
    with progress_reporter() as report:
        path = add_backup_to_folder(home, config, passphrase, omissions, report)

    secrets.save(PASSPHRASE_VARIABLE, passphrase)
    with edit_config(home) as document:
        document.setdefault("backup", {})["folder"] = str(folder)
    print_notice(tell("backup.scheduled", folder=folder, hours=config.hours, keep=config.keep, secrets=home.secrets))
    earlier_folder = backup_records.folder_of(home, earlier) if earlier else folder
    if earlier_folder.resolve() != folder.resolve():
        print_notice(tell("backup.earlier_folder", folder=earlier_folder), colour="yellow")
    if is_on_same_disk(home, folder):
        print_notice(tell("backup.same_disk"), colour="yellow")
    return path


def _check_file(home: Home, file: Path) -> None:
    from samestream.custody import restore

    with explain_file_errors(file), file.open("rb") as opened, progress_reporter() as report:
        manifest = restore.check_backup(opened, obtain_passphrase(home, ask_twice=False), report).manifest
    made_at = format_local_time(to_iso_time(manifest.at))
    print(tell("backup.opens", persona=manifest.persona_id, entries=manifest.state_version.seq, at=made_at))


def _check_copies(home: Home) -> None:
    """Read each backup in the configured folder, and then read the spare copy and mend it."""
    from samestream.custody import backup_folder, backup_health

    config = load_config(home.config).backup
    backups = []
    if config:
        passphrase = obtain_passphrase(home, ask_twice=False)
        with progress_reporter() as report:
            backups = backup_folder.check_folder(home, config, passphrase, report)
    for backup in backups:
        print(sanitize(f"{backup.path}: {backup.problem or tell('backup.is_sound')}"))
    print(backup_health.check_spare(home, mend=True).text)

    if not config:
        print_notice(tell("backup.needed"), colour="yellow")
    elif backup_records.is_folder_away(home, config):
        raise SamestreamError("backup.folder_away", folder=backup_records.folder_of(home, config))
    elif not backups:
        raise SamestreamError("backup.none_yet", folder=backup_records.folder_of(home, config))
    elif any(backup.state != "sound" for backup in backups):
        raise click.exceptions.Exit(1)
