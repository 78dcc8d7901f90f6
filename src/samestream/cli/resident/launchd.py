import os
import re
import time
from contextlib import suppress
from pathlib import Path

from samestream.cli.resident import service_manager
from samestream.cli.resident.service_manager import _name, _run, _variables
from samestream.cli.terminal.output import note
from samestream.client import launch
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.i18n import tell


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
            "ProgramArguments": service_manager.SERVE,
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
