import os
import re
from contextlib import suppress
from pathlib import Path

from samestream.cli.resident import service_manager
from samestream.cli.resident.service_manager import _name, _run, _variables
from samestream.cli.terminal.output import note
from samestream.client import launch
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.i18n import tell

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
        command = ("/bin/sh", "-c", 'cd "$SAMESTREAM_HOME" && exec "$@"', "sh", *service_manager.SERVE)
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


def _quoted(word: str) -> str:
    return '"' + re.sub(r'[\x00-\x1f\x7f"\\]', lambda found: f"\\x{ord(found[0]):02x}", word).replace("%", "%%") + '"'
