"""The commands that keep a persona: backup, restore, recover, export, archive and a new key."""

from pathlib import Path

import click

from samestream.cli.custody.local_copy import name_what_is_lacking
from samestream.cli.custody.passphrase import ask_passphrase
from samestream.cli.terminal.output import inert, note
from samestream.cli.terminal.progress import reporter
from samestream.core.times import moment
from samestream.errors import SamestreamError
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import local_time, tell

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", type=FILE, required=False)
def backup(file: Path | None) -> None:
    """Write the whole persona to one encrypted file; with no FILE, into the folder under [backup].

    $SAMESTREAM_PASSPHRASE holds the passphrase for scripts.
    """
    from samestream.custody import backup

    home = Home()
    if not home.has_life:
        raise SamestreamError("backup.no_life", home=home.path)
    if not (config := None if file else load_config(home.config).backup) and not file:
        raise click.UsageError(tell("backup.no_file"))
    passphrase = ask_passphrase(home, new=True)
    with reporter() as report:
        if config:
            file = backup.add_to_folder(home, config, passphrase, report)
        elif file:
            backup.write(home, file, passphrase, report)
    print(inert(str(file)))


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Put a backup into an empty home. The copy can be read, and `recover` makes it the persona."""
    from samestream.custody import restore

    restore.demand_vacant(home := Home())
    passphrase = ask_passphrase(home, new=False)
    with reporter() as report:
        manifest = restore.arrive(home, file, passphrase, report)
    at, seq = local_time(moment(manifest.at)), manifest.state_version.seq
    note(tell("backup.restored", persona=manifest.persona_id, entries=seq, node=manifest.node, at=at))
    name_what_is_lacking(home)
