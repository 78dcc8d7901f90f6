"""This module finds, starts and stops the resident on this machine."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

import msgspec

from samestream.core.api.identity import ResidentAddress, StartReport
from samestream.errors import AlreadyRunningError, ResidentError, relayed_error
from samestream.home.disk import explain_file_errors, read_text
from samestream.home.folder import Home

# A resident has this long to start or to stop.
WAIT_SECONDS = 60
POLL_SECONDS = 0.02


def find(home: Home, *, start: bool) -> ResidentAddress | None:
    """Return the address of the home's resident. If none is running, start one if `start` is set, or return None."""
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        with explain_file_errors(home.path):
            is_running = home.is_running()
        if is_running:
            address = _read_address(home)
            if address:
                return address
            # The lock is held but there is no address, so a resident is starting or a recovery has the home.
            time.sleep(POLL_SECONDS)
        elif start:
            _start_resident(home)
        else:
            return None
    raise ResidentError("resident.silent", log=home.log)


def stop(home: Home) -> bool:
    """Stop the home's resident and wait until it is gone. Return False if none was running.

    It is stopped by a signal, so that this also works where the handshake fails.
    """
    address = find(home, start=False)
    if not address:
        return False
    # It may have just ended by itself.
    with suppress(ProcessLookupError):
        os.kill(address.pid, signal.SIGTERM)
    deadline = time.monotonic() + WAIT_SECONDS
    # Another client may start a new resident at once, which then has another address.
    while home.is_running() and _read_address(home) == address:
        if time.monotonic() > deadline:
            raise ResidentError("resident.stuck", pid=address.pid)
        time.sleep(POLL_SECONDS)
    return True


def _read_address(home: Home) -> ResidentAddress | None:
    try:
        return msgspec.json.decode(read_text(home.address_file) or "", type=ResidentAddress)
    except msgspec.DecodeError:
        # The file is missing until the resident is ready.
        return None


def _start_resident(home: Home) -> None:
    """Start a resident that outlives this process, and wait for the one line in which it reports how that went."""
    import subprocess  # Most commands find a resident running, and need not pay for this import.

    home.prepare()
    with explain_file_errors(home.log), home.log.open("ab") as log:
        child = subprocess.Popen(
            # -P keeps files in the home from being imported as modules.
            [sys.executable, "-P", "-m", "samestream.server"],
            env=os.environ | {"SAMESTREAM_HOME": str(home.path)},
            cwd=home.path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
    # If the resident ends before this process does, it must not be left as a zombie.
    threading.Thread(target=child.wait, daemon=True).start()
    assert child.stdout
    with child.stdout:
        report_line = child.stdout.readline()
    if not report_line:
        raise ResidentError("resident.silent", log=home.log)
    report = msgspec.json.decode(report_line, type=StartReport)
    if report.code == StartReport.READY_CODE:
        return
    error = relayed_error(report.code, report.message)
    # If another client started one at the same moment, that one will do.
    if not isinstance(error, AlreadyRunningError):
        raise error
