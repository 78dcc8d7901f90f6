"""Finding the local resident, starting it and stopping it."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

import msgspec

from samestream.core.api.common import ErrorResponse
from samestream.core.api.identity import ResidentAddress
from samestream.errors import AlreadyRunningError, ResidentError, relayed
from samestream.home.disk import explained, read_text
from samestream.home.folder import Home

PATIENCE = 60  # seconds for a resident to come up or to go


def find(home: Home, *, start: bool) -> ResidentAddress | None:
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with explained(home.path):
            running = home.is_running()
        if running and (address := _address(home)):
            return address
        if running:
            time.sleep(0.02)  # it is starting, or a recovery holds the home
        elif start:
            _spawn(home)
        else:
            return None
    raise ResidentError("resident.silent", log=home.log)


def stop(home: Home) -> bool:
    """By signal, so that it also works where the handshake does not. False if none was running."""
    if not (address := find(home, start=False)):
        return False
    with suppress(ProcessLookupError):
        os.kill(address.pid, signal.SIGTERM)
    deadline = time.monotonic() + PATIENCE
    while home.is_running() and _address(home) == address:
        if time.monotonic() > deadline:
            raise ResidentError("resident.stuck", pid=address.pid)
        time.sleep(0.02)
    return True


def _address(home: Home) -> ResidentAddress | None:
    try:
        return msgspec.json.decode(read_text(home.address) or "", type=ResidentAddress)
    except msgspec.DecodeError:
        return None


def _spawn(home: Home) -> None:
    import subprocess

    home.prepare()
    with explained(home.log), home.log.open("ab") as log:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "samestream.server.serve"],
            env=os.environ | {"SAMESTREAM_HOME": str(home.path)},
            cwd=home.path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
    threading.Thread(target=child.wait, daemon=True).start()
    assert child.stdout
    with child.stdout:
        if not (line := child.stdout.readline()):
            raise ResidentError("resident.silent", log=home.log)
    report = msgspec.json.decode(line, type=ErrorResponse)
    if report.code == "ready":
        return
    error = relayed(report.code, report.message)
    if not isinstance(error, AlreadyRunningError):
        raise error
