"""This module runs the resident as a launchd agent, on macOS."""

import html
import os
import re
import time
from pathlib import Path

from samestream.cli.resident import service_manager
from samestream.cli.resident.service_manager import ServiceManager, run_program, service_environment, service_name
from samestream.cli.terminal.output import print_notice
from samestream.client import launch
from samestream.errors import SamestreamError
from samestream.home.disk import read_text
from samestream.home.folder import Home
from samestream.i18n import tell

# For some seconds after a job is unloaded, launchd refuses to load it again.
LOAD_RETRIES = 30
LOAD_RETRY_SECONDS = 0.5


class Launchd(ServiceManager):
    """This controls the service through `launchctl`."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._label = f"local.{service_name(home)}"
        self._domain = f"gui/{os.getuid()}"
        self._job = f"{self._domain}/{self._label}"
        self.path = Path.home() / "Library/LaunchAgents" / f"{self._label}.plist"
        self.log_hint = str(home.log)

    def definition(self) -> str:
        """Return the job's property list."""
        import plistlib

        job = {
            "Label": self._label,
            "ProgramArguments": service_manager.SERVE_COMMAND,
            "EnvironmentVariables": service_environment(self._home),
            "WorkingDirectory": str(self._home.path),
            "StandardErrorPath": str(self._home.log),
            "RunAtLoad": True,
            # It is started again only after a failure, so that `samestream stop` holds.
            "KeepAlive": {"SuccessfulExit": False},
        }
        return plistlib.dumps(job).decode()

    def check_available(self) -> None:
        run_program("launchctl", "print", self._domain)

    def start(self) -> None:
        """Load the job, which starts it. If it is loaded already, unload it first, so that its file is read again."""
        was_loaded = bool(self._describe_job())
        self.stop()
        launch.stop(self._home)
        self._load_job(retries=LOAD_RETRIES if was_loaded else 0)

    def restart(self) -> None:
        """Load the job anew. Launchd ends only the resident's process group with it."""
        self.start()

    def runs_this_installation(self) -> bool:
        python = html.escape(service_manager.SERVE_COMMAND[0], quote=False)
        return f"<string>{python}</string>" in (read_text(self.path) or "")

    def is_service_process(self, pid: int) -> bool:
        return bool(re.search(rf"\bpid = {pid}\b", self._describe_job()))

    def stop(self) -> None:
        if self._describe_job():
            run_program("launchctl", "bootout", self._job)

    def reload(self) -> None:
        """Do nothing, because launchd reads the file only when it loads the job."""

    def print_advice(self) -> None:
        print_notice(tell("service.login"))

    def _load_job(self, *, retries: int) -> None:
        """Load the job. Only the last attempt's error is raised."""
        for _ in range(retries):
            try:
                run_program("launchctl", "bootstrap", self._domain, str(self.path))
                return
            except SamestreamError:
                # If the failure lasts, the final attempt below raises it.
                time.sleep(LOAD_RETRY_SECONDS)
        run_program("launchctl", "bootstrap", self._domain, str(self.path))

    def _describe_job(self) -> str:
        """Return what launchd says of the job, or "" if it is not loaded."""
        try:
            return run_program("launchctl", "print", self._job)
        except SamestreamError:
            # launchctl fails for a job that is not loaded, which is a normal state.
            return ""
