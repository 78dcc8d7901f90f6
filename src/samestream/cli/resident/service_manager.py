"""This module says what `samestream service` needs of systemd or launchd, and holds what the two have in common."""

import os
import sys
from abc import ABC, abstractmethod
from pathlib import Path

from samestream.errors import SamestreamError
from samestream.home.folder import Home

# Python's -P keeps it from importing modules from the working folder, which is the home.
SERVE_COMMAND = (sys.executable, "-P", "-m", "samestream", "serve")
PROGRAM_TIMEOUT_SECONDS = 120


class ServiceManager(ABC):
    """This controls the service of one home, through the system's own manager and as the present user."""

    path: Path  # The manager reads the service's definition from this file.
    log_hint: str  # This tells the owner where the resident's log is.

    @abstractmethod
    def definition(self) -> str:
        """Return the text of the service's file."""

    @abstractmethod
    def check_available(self) -> None:
        """Raise if the manager is not installed or does not answer."""

    @abstractmethod
    def start(self) -> None:
        """Load the service's file and start the service, in place of any resident that is running."""

    @abstractmethod
    def restart(self) -> None:
        """Load the service's file again and restart the service, even if the caller is one of its processes."""

    @abstractmethod
    def runs_this_installation(self) -> bool:
        """Return whether the service's file names the Python that is running now."""

    @abstractmethod
    def is_service_process(self, pid: int) -> bool:
        """Return whether this process is the service's, rather than a resident that a command has started."""

    @abstractmethod
    def stop(self) -> None:
        """Stop the service, and keep it from starting at the next login."""

    @abstractmethod
    def reload(self) -> None:
        """Tell the manager that the service's file has been deleted or put back."""

    @abstractmethod
    def print_advice(self) -> None:
        """Tell the owner when the service will not be running."""


def service_name(home: Home) -> str:
    """Return the service's name. A home other than the default has a hash of its path in it, so each has its own."""
    from hashlib import sha256

    if home.path == Home("~/.samestream").path:
        return "samestream"
    path_hash = sha256(bytes(home.path)).hexdigest()[:8]
    return f"samestream-{path_hash}"


def service_environment(home: Home) -> dict[str, str]:
    """Return the variables for the service's file. The shell's others may hold secrets, so they are not passed on."""
    return {"SAMESTREAM_HOME": str(home.path), "PATH": os.environ.get("PATH") or os.defpath}


def run_program(*command: str) -> str:
    """Run one of the manager's programs, and return its output. Raise if it is missing, hangs or fails."""
    import subprocess

    try:
        process = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=PROGRAM_TIMEOUT_SECONDS
        )
    except FileNotFoundError:
        raise SamestreamError("service.no_manager", program=command[0]) from None
    except subprocess.TimeoutExpired:
        raise SamestreamError("service.slow", command=" ".join(command)) from None
    if process.returncode != 0:
        reason = process.stderr.strip() or process.returncode
        raise SamestreamError("service.failed", command=" ".join(command), why=reason)
    return process.stdout
