"""Having systemd or launchd run the resident, as a service of this user."""

import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path

import click

from samestream.cli.terminal.output import note
from samestream.client import launch
from samestream.errors import SamestreamError
from samestream.home.config_file import load_config
from samestream.home.disk import explained, read_text, write
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.i18n import tell

SERVE = (sys.executable, "-P", "-m", "samestream", "serve")
PATIENCE = 30  # seconds for the service's resident to come up
UNIT = """\
[Unit]
Description=Samestream
StartLimitIntervalSec=600
StartLimitBurst=10

[Service]
ExecStart={command}
Environment={variables}
Restart=on-failure
RestartSec=10
KillMode=mixed
OOMPolicy=continue

[Install]
WantedBy=default.target
"""


class Systemd:
    def __init__(self, home: Home) -> None:
        self._home, self._unit = home, f"{_name(home)}.service"
        settings = Path(os.environ.get("XDG_CONFIG_HOME", ""))
        self.path = (settings if settings.is_absolute() else Path.home() / ".config") / "systemd/user" / self._unit
        self.log = f"`journalctl --user -u {self._unit}`"

    def text(self) -> str:
        """Through a shell, since systemd refuses a program that has a quote in its path."""
        command = ("/bin/sh", "-c", 'cd "$SAMESTREAM_HOME" && exec "$@"', "sh", *SERVE)
        return UNIT.format(
            command=" ".join(_quoted(word.replace("$", "$$")) for word in command),
            variables=" ".join(_quoted(f"{name}={value}") for name, value in _variables(self._home).items()),
        )

    def check(self) -> None:
        self._ask("show-environment")

    def start(self) -> None:
        self._ask("daemon-reload")
        self._ask("enable", self._unit)
        with suppress(SamestreamError):
            self._ask("reset-failed", self._unit)
        launch.stop(self._home)
        self._ask("restart", self._unit)

    def runs(self, pid: int) -> bool:
        return self._ask("show", "--property=MainPID", self._unit).strip() == f"MainPID={pid}"

    def stop(self) -> None:
        self._ask("disable", "--now", self._unit)

    def forget(self) -> None:
        with suppress(SamestreamError):
            self._ask("daemon-reload")

    def advise(self) -> None:
        with suppress(SamestreamError):
            if "Linger=yes" in _run("loginctl", "show-user", str(os.getuid()), "--property=Linger"):
                return
        note(tell("service.linger"), "yellow")

    def _ask(self, *arguments: str) -> str:
        return _run("systemctl", "--user", *arguments)


class Launchd:
    def __init__(self, home: Home) -> None:
        self._home, self._label, self._domain = home, f"local.{_name(home)}", f"gui/{os.getuid()}"
        self._job = f"{self._domain}/{self._label}"
        self.path = Path.home() / "Library/LaunchAgents" / f"{self._label}.plist"
        self.log = str(home.log)

    def text(self) -> str:
        import plistlib

        job = {
            "Label": self._label,
            "ProgramArguments": SERVE,
            "EnvironmentVariables": _variables(self._home),
            "WorkingDirectory": str(self._home.path),
            "StandardErrorPath": self.log,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
        }
        return plistlib.dumps(job).decode()

    def check(self) -> None:
        _run("launchctl", "print", self._domain)

    def start(self) -> None:
        """For some seconds after a job is taken out, launchd refuses to take it in again."""
        was_loaded = bool(self._state())
        self.stop()
        launch.stop(self._home)
        for _ in range(30 if was_loaded else 0):
            with suppress(SamestreamError):
                _run("launchctl", "bootstrap", self._domain, str(self.path))
                return
            time.sleep(0.5)
        _run("launchctl", "bootstrap", self._domain, str(self.path))

    def runs(self, pid: int) -> bool:
        return bool(re.search(rf"\bpid = {pid}\b", self._state()))

    def stop(self) -> None:
        if self._state():
            _run("launchctl", "bootout", self._job)

    def forget(self) -> None:
        pass

    def advise(self) -> None:
        note(tell("service.login"))

    def _state(self) -> str:
        with suppress(SamestreamError):
            return _run("launchctl", "print", self._job)
        return ""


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


def _name(home: Home) -> str:
    from hashlib import sha256

    is_default = home.path == Home("~/.samestream").path
    return "samestream" if is_default else f"samestream-{sha256(bytes(home.path)).hexdigest()[:8]}"


def _variables(home: Home) -> dict[str, str]:
    return {"SAMESTREAM_HOME": str(home.path), "PATH": os.environ.get("PATH") or os.defpath}


def _quoted(word: str) -> str:
    return '"' + re.sub(r'[\x00-\x1f\x7f"\\]', lambda found: f"\\x{ord(found[0]):02x}", word).replace("%", "%%") + '"'


def _run(*command: str) -> str:
    import subprocess

    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=120)
    except FileNotFoundError:
        raise SamestreamError("service.no_manager", program=command[0]) from None
    except subprocess.TimeoutExpired:
        raise SamestreamError("service.slow", command=" ".join(command)) from None
    if done.returncode:
        raise SamestreamError("service.failed", command=" ".join(command), why=done.stderr.strip() or done.returncode)
    return done.stdout
