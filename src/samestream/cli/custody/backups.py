"""The commands that keep a persona: backup, restore, recover, export, archive and a new key."""

from pathlib import Path

import click

from samestream.cli.terminal import confirmations
from samestream.cli.terminal.options import connected
from samestream.cli.terminal.output import inert, note
from samestream.cli.terminal.progress import reporter
from samestream.client import launch
from samestream.core.api.custody import NodeOrderRequest
from samestream.core.times import moment
from samestream.errors import SamestreamError, error_for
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
    passphrase = confirmations.passphrase(home, new=True)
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
    passphrase = confirmations.passphrase(home, new=False)
    with reporter() as report:
        manifest = restore.arrive(home, file, passphrase, report)
    at, seq = local_time(moment(manifest.at)), manifest.state_version.seq
    note(tell("backup.restored", persona=manifest.persona_id, entries=seq, node=manifest.node, at=at))
    name_what_is_lacking(home)


@click.command()
@confirmations.yes
def recover(yes: bool) -> None:
    """Make this copy the persona: a restored one, an older one, an archive, or what is sound of a damaged one."""
    from samestream.custody import recovery

    def agree(loss: recovery.RecoveryLoss) -> None:
        note(tell(f"recover.{ailment}", **loss._asdict()))
        if loss.possible:
            note(tell("recover.span", since=local_time(moment(loss.since)), kept=loss.kept))
        confirmations.agree(yes)

    home = Home()
    if (ailment := recovery.ailment(home)) in ("primary", "leaving"):
        raise error_for("recover.needless" if ailment == "primary" else "node.leaving")
    launch.stop(home)
    if ailment == "damaged":
        note(tell("recover.aside", aside=recovery.salvage(home, agree)))
    elif not recovery.recover(home, agree).possible:
        return note(tell("recover.awake"))
    note(tell("recover.done"))


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def export(folder: Path) -> None:
    """Write the whole life to a new folder, as JSON Lines and Markdown. It is not encrypted."""
    from samestream.custody import export

    with reporter() as report:
        entries = export.export(Home(), folder, load_config(Home().config).zone, report)
    note(tell("backup.exported", entries=entries, path=folder))


@click.command()
@confirmations.yes
def archive(yes: bool) -> None:
    """Let the persona rest: it can be read, and no longer speaks or acts."""
    with connected() as connection:
        confirmations.approve(connection, NodeOrderRequest("archive"), yes)
    note(tell("node.archived"))


@click.command("rotate-key")
@confirmations.yes
def rotate_key(yes: bool) -> None:
    """Give the persona a new key. Its id stays, and its devices follow."""
    with connected() as connection:
        confirmations.approve(connection, NodeOrderRequest("rotate_key"), yes)
        connection.call("GET", "/v1/status", object)  # which pins it
    note(tell("move.rotated"))


def name_what_is_lacking(home: Home) -> None:
    from samestream.custody import foreign_config

    if home.config.with_name("config.old.toml").exists():
        note(tell("move.old_config", home=home.path), colour="yellow")
    if names := foreign_config.lacking(home):
        note(tell("move.lacking", names=", ".join(names), path=home.secrets), colour="yellow")
