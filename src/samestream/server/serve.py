"""This module runs the resident. Started by a client, it prints one line of JSON and then goes on."""

import asyncio
import logging
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from samestream import i18n
from samestream.core.api.identity import StartReport
from samestream.custody import ledger_access
from samestream.errors import (
    CopiedHomeError,
    HistoryBehindError,
    LeaseTakenError,
    LedgerAwayError,
    LedgerBusyError,
    NodeError,
    OldKeyError,
    SamestreamError,
    SupersededError,
)
from samestream.home import anchor
from samestream.home.config import Config, ServerConfig
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.server.listeners import open_listeners
from samestream.server.process import ServerProcess

# A node that shares its ledger answers these by standing by, and tries again later.
STANDBY_ERRORS = (LeaseTakenError, OldKeyError, LedgerAwayError, LedgerBusyError, HistoryBehindError, SupersededError)
RETRY_PAUSE_SECONDS = 0.1
OWNER_ONLY_UMASK = 0o077
# After each query the event loop waits this long for a busy thread, such as one that plans an erase. Python has 5 ms.
THREAD_SWITCH_SECONDS = 0.0005
STDOUT = 1
STDERR = 2


def serve(home: Home, on_ready: Callable[[str], None]) -> None:
    """Serve the home until the process is told to stop. `on_ready` is given the local URL once callers can dial it.

    A resident ends whenever its role changes, as in a move or a failover, and the next is started from the ledger.
    """
    os.umask(OWNER_ONLY_UMASK)
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    with home.locked():
        config = load_config(home.config)
        i18n.current_language.set(config.language or i18n.current_language.get())
        anchor.adopt(home)
        is_ledger_shared = isinstance(ledger_access.follow_config(home, config), str)
        if anchor.is_copy(home):
            if is_ledger_shared:
                # Even a resident that only reads would take the lease, and a standby would pass for the original.
                raise CopiedHomeError("node.copied")
            # The configured port is the original's, and so are the devices that dial it.
            config = replace(config, server=ServerConfig(name=config.server.name))
        with open_listeners(home, config.server) as listeners:
            process = ServerProcess(home, listeners, on_ready)
            while not process.is_stopped:
                _run_one_resident(process, home, config, is_ledger_shared=is_ledger_shared)
                # An invalid config leaves the last good one in force.
                with suppress(SamestreamError):
                    # The sockets and the ledger stay the same for as long as the process runs.
                    config = replace(load_config(home.config), server=config.server, ledger=config.ledger)


def main() -> None:
    """Serve the default home, and report to whoever started the program that it is ready or why it is not."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    try:
        serve(Home(), _report_ready)
    except SamestreamError as error:
        _report(error.code, str(error))
        sys.exit(1)


def _run_one_resident(process: ServerProcess, home: Home, config: Config, *, is_ledger_shared: bool) -> None:
    """Stand by while another node holds the lease, and then run a resident until it ends.

    Each of the two has an event loop of its own, so that no timer outlives it.
    """

    def can_stand_by() -> bool:
        return is_ledger_shared and home.persona_key.exists()

    if can_stand_by():
        asyncio.run(process.stand_by(config))
    if process.is_stopped:
        return
    try:
        asyncio.run(process.run_resident(config))
    except STANDBY_ERRORS as error:
        if can_stand_by():
            time.sleep(RETRY_PAUSE_SECONDS)
        elif isinstance(error, LeaseTakenError):
            raise NodeError("node.no_key") from None
        else:
            raise


def _report_ready(url: str) -> None:
    try:
        _report(StartReport.READY_CODE, url)
    except BrokenPipeError:
        # Whoever started the program has gone, which is no reason to stop.
        os.dup2(STDERR, STDOUT)


def _report(code: str, message: str) -> None:
    """Print the one line that the starter waits for. Anything that is printed later goes to the log."""
    os.write(STDOUT, msgspec.json.encode(StartReport(code, message)) + b"\n")
    os.dup2(STDERR, STDOUT)
