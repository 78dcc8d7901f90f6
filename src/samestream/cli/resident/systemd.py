"""This module runs the resident as a systemd user service, on Linux."""

import os
import re
from contextlib import suppress
from pathlib import Path

from samestream.cli.resident import service_manager
from samestream.cli.resident.service_manager import ServiceManager, run_program, service_environment, service_name
from samestream.cli.terminal.output import print_notice
from samestream.client import launch
from samestream.errors import SamestreamError
from samestream.home.disk import read_text
from samestream.home.folder import Home
from samestream.i18n import tell

# `Restart=on-failure` lets `samestream stop` hold. `KillMode=mixed` sends SIGTERM to the resident alone, which ends its
# own children. With `OOMPolicy=continue`, a child that runs out of memory does not take the resident with it.
UNIT_TEMPLATE = """\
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

# The resident is started through a shell, because systemd refuses a program that has a quote in its path.
SHELL_WRAPPER = ("/bin/sh", "-c", 'cd "$SAMESTREAM_HOME" && exec "$@"', "sh")

CHARACTER_TO_ESCAPE = re.compile(r'[\x00-\x1f\x7f"\\]')


class Systemd(ServiceManager):
    """This controls the service through `systemctl --user`."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._unit = f"{service_name(home)}.service"
        self.path = _config_folder() / "systemd/user" / self._unit
        self.log_hint = f"`journalctl --user -u {self._unit}`"

    def definition(self) -> str:
        """Return the unit file."""
        words = [_quote_in_command(word) for word in SHELL_WRAPPER + service_manager.SERVE_COMMAND]
        variables = [_quote(f"{name}={value}") for name, value in service_environment(self._home).items()]
        return UNIT_TEMPLATE.format(command=" ".join(words), variables=" ".join(variables))

    def check_available(self) -> None:
        _systemctl("show-environment")

    def start(self) -> None:
        """Enable the unit and start it, even if it has used up its limit of starts."""
        _systemctl("daemon-reload")
        _systemctl("enable", self._unit)
        # This fails for a unit that is not loaded, which has no failures to reset.
        with suppress(SamestreamError):
            _systemctl("reset-failed", self._unit)
        launch.stop(self._home)
        _systemctl("restart", self._unit)

    def restart(self) -> None:
        """Leave both the stop and the start to systemd, which ends all of a unit's processes with its resident."""
        _systemctl("daemon-reload")
        _systemctl("restart", self._unit)

    def runs_this_installation(self) -> bool:
        return _quote_in_command(service_manager.SERVE_COMMAND[0]) in (read_text(self.path) or "")

    def is_service_process(self, pid: int) -> bool:
        return _systemctl("show", "--property=MainPID", self._unit).strip() == f"MainPID={pid}"

    def stop(self) -> None:
        _systemctl("disable", "--now", self._unit)

    def reload(self) -> None:
        # The file is already as it should be, and systemd will see that at its next reload.
        with suppress(SamestreamError):
            _systemctl("daemon-reload")

    def print_advice(self) -> None:
        if not _is_lingering():
            print_notice(tell("service.linger"), "yellow")


def _config_folder() -> Path:
    """Return the user's folder for settings. The XDG standard says to ignore a relative path in its variable."""
    folder = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    return folder if folder.is_absolute() else Path.home() / ".config"


def _is_lingering() -> bool:
    """Return whether this user's services are known to run while the user is logged out."""
    try:
        return "Linger=yes" in run_program("loginctl", "show-user", str(os.getuid()), "--property=Linger")
    except SamestreamError:
        # loginctl may be missing or refuse to answer, and lingering is then not known to be on.
        return False


def _quote_in_command(word: str) -> str:
    """Quote a word of a command. There, but not in a variable's value, systemd would expand a single $ itself."""
    return _quote(word.replace("$", "$$"))


def _quote(word: str) -> str:
    """Quote a word for a unit file, in which a single % would begin a specifier."""
    escaped = CHARACTER_TO_ESCAPE.sub(lambda match: f"\\x{ord(match[0]):02x}", word)
    return '"' + escaped.replace("%", "%%") + '"'


def _systemctl(*arguments: str) -> str:
    return run_program("systemctl", "--user", *arguments)
