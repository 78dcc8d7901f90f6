"""This is the program that replaces a resident of an earlier version: `python -m samestream.cli.resident.successor`.

It asks only what every release can answer, and stops the resident as `samestream stop` does. A message that arrives in
that last moment is on the ledger, and the next resident answers it. Like a resident, it reports in a line of JSON.
"""

import os
import sys
import time
from contextlib import suppress

import msgspec
from msgspec import Struct

from samestream import i18n
from samestream.cli.resident import service
from samestream.client import launch
from samestream.client.connection import Connection
from samestream.client.transports import LocalTransport
from samestream.core.api.identity import ResidentAddress, StartReport
from samestream.core.work import task_rules
from samestream.errors import SamestreamError
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets

POLL_SECONDS = 0.2
# One look could fall between a turn and the next, or between an order and the turn that reports it.
IDLE_LOOKS = 2


class _Activity(Struct):
    """This is the part of a status that says whether the resident is at work."""

    answering: int | None
    sleeping: bool


class _OpenOrder(Struct):
    action: str
    state: str


def take_over(home: Home) -> None:
    """Wait until an outdated resident is between turns, and start this version in its place."""
    with home.upgrading():
        while (resident := launch.find(home, start=False)) and resident.is_outdated:
            # A resident that works is not stopped for one that could not start.
            config = load_config(home.config)
            i18n.current_language.set(config.language or i18n.current_language.get())
            Secrets(home)

            _wait_until_idle(home, resident)
            # The owner may have stopped it meanwhile, and then it stays stopped.
            if launch.find(home, start=False) == resident:
                _replace(home, resident)
                return


def main() -> None:
    """Take over in the default home, and report how that went to whoever still waits."""
    report = StartReport(StartReport.READY_CODE, "")
    try:
        take_over(Home())
    except SamestreamError as error:
        report = StartReport(error.code, str(error))
    try:
        os.write(sys.stdout.fileno(), msgspec.json.encode(report) + b"\n")
    except BrokenPipeError:
        # The command that began this is gone, so any error goes to the log.
        if report.message:
            print(report.message, file=sys.stderr)


def _wait_until_idle(home: Home, resident: ResidentAddress) -> None:
    transport = LocalTransport(home, start=False, if_outdated="use")
    # A resident that turns callers away, as a standby does, has no work under way.
    with suppress(SamestreamError), Connection(home, start=False, transport=transport) as connection:
        idle_looks = 0
        while idle_looks < IDLE_LOOKS and launch.find(home, start=False) == resident:
            time.sleep(POLL_SECONDS)
            idle_looks = 0 if _is_at_work(connection) else idle_looks + 1


def _is_at_work(connection: Connection) -> bool:
    """Say whether a stop would cut something off. A background task goes on under the next resident."""
    orders = connection.call("GET", "/v1/orders", list[_OpenOrder], timeout=None)
    if any(order.state == "running" and order.action != task_rules.START for order in orders):
        return True
    activity = connection.call("GET", "/v1/status", _Activity, timeout=None)
    return activity.answering is not None or activity.sleeping


def _replace(home: Home, resident: ResidentAddress) -> None:
    if service.is_service(home, resident.pid):
        service.restart_as_this_version(home)
    else:
        launch.stop(home)
        launch.start_resident(home)


if __name__ == "__main__":
    main()
