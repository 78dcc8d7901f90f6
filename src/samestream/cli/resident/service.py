"""This module holds `samestream service`, which has systemd or launchd run the resident for this user."""

import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import click

from samestream.cli.resident.launchd import Launchd
from samestream.cli.resident.service_manager import ServiceManager
from samestream.cli.resident.systemd import Systemd
from samestream.cli.terminal.output import print_notice
from samestream.client import launch
from samestream.errors import SamestreamError
from samestream.home.config_file import load_config
from samestream.home.disk import explain_file_errors, read_text, write
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.i18n import tell

START_WAIT_SECONDS = 30
START_POLL_SECONDS = 0.1

PlatformManager: type[Systemd | Launchd] = Launchd if sys.platform == "darwin" else Systemd


@click.group()
def service() -> None:
    """Have systemd or launchd start the resident, and start it again after a crash."""


@service.command()
def install() -> None:
    """Install the service for this home and start it, in place of any resident that is running."""
    home = Home()
    manager = PlatformManager(home)
    # These are read first, so that a broken config or secrets file stops the install before it changes anything.
    needed_secrets = load_config(home.config).secret_names
    secrets = Secrets(home)
    definition = _make_definition(manager)
    manager.check_available()
    home.prepare()

    was_running = home.is_running()
    try:
        _install_and_start(manager, home, definition)
    except SamestreamError:
        # The resident that was running is started again. If that fails too, the first error is the one to report.
        with suppress(SamestreamError):
            launch.find(home, start=was_running)
        raise

    print_notice(tell("service.installed", path=manager.path, log=manager.log_hint))
    _warn_of_shell_secrets(home, secrets, needed_secrets)
    manager.print_advice()


@service.command()
def remove() -> None:
    """Stop the service for this home and remove it. The home stays as it is."""
    manager = PlatformManager(Home())
    if not manager.path.exists():
        print_notice(tell("service.absent"))
        return
    manager.stop()
    manager.path.unlink()
    manager.reload()
    print_notice(tell("service.removed", path=manager.path))


def is_service(home: Home, pid: int) -> bool:
    """Return whether this process is the resident that the home's service runs."""
    manager = PlatformManager(home)
    try:
        return manager.path.exists() and manager.is_service_process(pid)
    except SamestreamError:
        # The manager cannot be asked from here, as from cron. The resident is then replaced as any other is.
        return False


def restart_as_this_version(home: Home) -> None:
    """Restart the home's service. Its file stays as the owner left it, unless it names another installation."""
    manager = PlatformManager(home)
    if not manager.runs_this_installation():
        with explain_file_errors(manager.path):
            write(manager.path, _make_definition(manager))
    manager.restart()
    _wait_for_resident(manager, home)


def _make_definition(manager: ServiceManager) -> str:
    """Return the text of the service's file. Raise if a path has a character that the file cannot hold."""
    try:
        definition = manager.definition()
        # This fails if a path has bytes that are not UTF-8.
        definition.encode()
    except ValueError:
        raise SamestreamError("service.unfit") from None
    return definition


def _install_and_start(manager: ServiceManager, home: Home, definition: str) -> None:
    """Write the service's file and wait for its resident. On any failure, or Ctrl-C, put back what was there."""
    path = manager.path
    old_definition = read_text(path)
    new_folders = [folder for folder in path.parents if not folder.exists()]
    with explain_file_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path, definition)
    try:
        manager.start()
        _wait_for_resident(manager, home)
    except BaseException:
        _roll_back(manager, old_definition, new_folders)
        raise


def _wait_for_resident(manager: ServiceManager, home: Home) -> None:
    """Wait until the home's resident is up, and is the one that the service started."""
    deadline = time.monotonic() + START_WAIT_SECONDS
    while True:
        address = launch.find(home, start=False)
        if address and manager.is_service_process(address.pid):
            return
        if time.monotonic() > deadline:
            raise SamestreamError("service.silent", log=manager.log_hint)
        time.sleep(START_POLL_SECONDS)


def _roll_back(manager: ServiceManager, old_definition: str | None, new_folders: Sequence[Path]) -> None:
    """Put back the file that was there before the install, or leave none. `new_folders` has the innermost first."""
    if old_definition is None:
        # The install may have failed before there was anything to stop.
        with suppress(SamestreamError):
            manager.stop()
        manager.path.unlink()
    else:
        write(manager.path, old_definition)
    # A folder that has something else in it by now stays, and so do those around it.
    with suppress(OSError):
        for folder in new_folders:
            folder.rmdir()
    manager.reload()


def _warn_of_shell_secrets(home: Home, secrets: Secrets, needed_secrets: Iterable[str]) -> None:
    """Name the secrets that are set only in this shell's environment, which the service does not get."""
    names = {name for name in needed_secrets if secrets.get(name) and not secrets.is_in_file(name)}
    if names:
        print_notice(tell("service.secrets", names=", ".join(sorted(names)), path=home.secrets), "yellow")
