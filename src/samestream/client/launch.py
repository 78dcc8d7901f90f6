"""This module finds, starts, stops and replaces the resident on this machine."""

import logging
import os
import select
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import IO

import msgspec

from samestream.core.api.identity import ResidentAddress, StartReport
from samestream.errors import AlreadyRunningError, ResidentError, relayed_error
from samestream.home.disk import explain_file_errors, read_text
from samestream.home.folder import Home
from samestream.i18n import tell

# A resident has this long to start or to stop.
WAIT_SECONDS = 60
POLL_SECONDS = 0.02
# A command waits this long for an earlier version to finish its work. The successor goes on waiting without it.
UPGRADE_WAIT_SECONDS = 600
UPGRADE_NOTICE_SECONDS = 5  # The owner is told of a wait that is longer than this.

RESIDENT_PROGRAM = "samestream.server"
SUCCESSOR_PROGRAM = "samestream.cli.resident.successor"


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
        elif not start:
            return None
        elif home.is_upgrading():
            # The next resident is on its way, and may have to be a service's.
            time.sleep(POLL_SECONDS)
        else:
            start_resident(home)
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


def start_resident(home: Home) -> None:
    """Start a resident that outlives this process, and wait until it is ready."""
    # If another client started one at the same moment, that one will do.
    with _start_program(home, RESIDENT_PROGRAM) as output, suppress(AlreadyRunningError):
        _require_ready(home, output)


def replace_outdated(home: Home, *, wait: bool) -> None:
    """Have this version take over from an earlier one's resident, once that is between turns.

    A process of its own does that, so the persona comes back even if this one is ended half-way.
    """
    with _start_program(home, SUCCESSOR_PROGRAM) as output:
        if not wait:
            raise ResidentError("resident.older")
        if not _has_output(output, UPGRADE_NOTICE_SECONDS):
            logging.getLogger("samestream").warning(tell("resident.upgrading"))
        if not _has_output(output, UPGRADE_WAIT_SECONDS):
            raise ResidentError("resident.older")
        _require_ready(home, output)


def replace_outdated_if_idle(home: Home) -> None:
    """Begin the hand-over, and wait for it only briefly. A resident that is at work may be waiting for the caller."""
    if home.is_upgrading():
        return
    with _start_program(home, SUCCESSOR_PROGRAM) as output:
        if _has_output(output, UPGRADE_NOTICE_SECONDS):
            _require_ready(home, output)


def _read_address(home: Home) -> ResidentAddress | None:
    try:
        return msgspec.json.decode(read_text(home.address_file) or "", type=ResidentAddress)
    except msgspec.DecodeError:
        # The file is missing until the resident is ready.
        return None


def _start_program(home: Home, module: str) -> IO[bytes]:
    """Start a program that outlives this process, and return the pipe on which it reports how its start went."""
    import subprocess  # Most commands find a resident running, and need not pay for this import.

    home.prepare()
    environment = os.environ | {"SAMESTREAM_HOME": str(home.path)}
    environment.pop("SAMESTREAM_CHAT", None)
    with explain_file_errors(home.log), home.log.open("ab") as log:
        child = subprocess.Popen(
            # -P keeps files in the home from being imported as modules.
            [sys.executable, "-P", "-m", module],
            env=environment,
            cwd=home.path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
    # If the program ends before this process does, it must not be left as a zombie.
    threading.Thread(target=child.wait, daemon=True).start()
    assert child.stdout
    return child.stdout


def _has_output(output: IO[bytes], seconds: float) -> bool:
    readable, _, _ = select.select([output], [], [], seconds)
    return bool(readable)


def _require_ready(home: Home, output: IO[bytes]) -> None:
    """Wait for a program's one line, and raise the error that it reports, if any."""
    report_line = output.readline()
    if not report_line:
        raise ResidentError("resident.silent", log=home.log)
    report = msgspec.json.decode(report_line, type=StartReport)
    if report.code != StartReport.READY_CODE:
        raise relayed_error(report.code, report.message)
