"""This module ends a child process that asyncio has started."""

import os
import signal
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncio.subprocess import Process


def end_child(child: "Process", signal_number: int = signal.SIGKILL) -> None:
    """Send a signal to a child, unless it has ended.

    The child's own `kill` and `terminate` first poll it. They can thereby collect its status before asyncio does,
    which then logs a warning and reports a wrong status.
    """
    if child.returncode is None:
        with suppress(ProcessLookupError):  # It may have ended just now.
            os.kill(child.pid, signal_number)
