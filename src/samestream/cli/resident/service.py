"""Having systemd or launchd run the resident, as a service of this user."""

import sys
import time
from contextlib import suppress

import click

from samestream.cli.resident.launchd import Launchd
from samestream.cli.resident.systemd import Systemd
from samestream.cli.terminal.output import note
from samestream.client import launch
from samestream.errors import SamestreamError
from samestream.home.config_file import load_config
from samestream.home.disk import explained, read_text, write
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.i18n import tell

PATIENCE = 30  # seconds for the service's resident to come up


Manager: type[Systemd | Launchd] = Launchd if sys.platform == "darwin" else Systemd


@click.group()
def service() -> None:
    """Have systemd or launchd start the resident, and start it again after a crash."""


@service.command()
def install() -> None:
    """Install the service for this home and start it, in place of any resident that is running."""
    home = Home()
    manager, needed, secrets = Manager(home), load_config(home.config).key_names, Secrets(home)
    try:
        (text := manager.text()).encode()
    except ValueError:
        raise SamestreamError("service.unfit") from None
    manager.check()
    home.prepare()
    was_running = home.is_running()
    try:
        _set_up(manager, home, text)
    except SamestreamError:
        with suppress(SamestreamError):
            launch.find(home, start=was_running)
        raise
    note(tell("service.installed", path=manager.path, log=manager.log))
    if unfiled := sorted({name for name in needed if secrets.get(name) and not secrets.is_filed(name)}):
        note(tell("service.secrets", names=", ".join(unfiled), path=home.secrets), "yellow")
    manager.advise()


@service.command()
def remove() -> None:
    """Stop the service for this home and remove it. The home stays as it is."""
    manager = Manager(Home())
    if not manager.path.exists():
        return note(tell("service.absent"))
    manager.stop()
    manager.path.unlink()
    manager.forget()
    note(tell("service.removed", path=manager.path))


def _set_up(manager: Systemd | Launchd, home: Home, text: str) -> None:
    """If it fails, what was there before is put back."""
    path, before = manager.path, read_text(manager.path)
    made = [folder for folder in path.parents if not folder.exists()]
    with explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path, text)
    try:
        manager.start()
        deadline = time.monotonic() + PATIENCE
        while not ((address := launch.find(home, start=False)) and manager.runs(address.pid)):
            if time.monotonic() > deadline:
                raise SamestreamError("service.silent", log=manager.log)
            time.sleep(0.1)
    except BaseException:
        if before is None:
            with suppress(SamestreamError):
                manager.stop()
            path.unlink()
        else:
            write(path, before)
        with suppress(OSError):
            for folder in made:
                folder.rmdir()
        manager.forget()
        raise
