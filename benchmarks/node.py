"""This runs a resident whose wall clock can be set: `node.py CLOCK_FILE [ahead] [unfenced]`.

The file says how many seconds the clock is ahead. SIGUSR1 has it read, and with `ahead` it is also read at the start.
"""

import os
import signal
import sys
import time
from pathlib import Path

from samestream.home.folder import Home
from samestream.ledger.postgres import Postgres
from samestream.server import serve


def main(clock: str, *flags: str) -> None:
    """Patch the clock and, if asked, the fencing. Then serve, with standard error going to the resident's log."""

    def set_clock(*_: object) -> None:
        nonlocal ahead
        ahead = int(Path(clock).read_text())

    ahead = 0
    seconds = time.time
    nanoseconds = time.time_ns
    time.time = lambda: seconds() + ahead
    time.time_ns = lambda: nanoseconds() + ahead * 10**9
    signal.signal(signal.SIGUSR1, set_clock)
    if "ahead" in flags:
        set_clock()
    if "unfenced" in flags:
        # An append does not look at the lease, and a missed renewal does not cut the connection.
        for name in ("_require_lease", "set_deadline"):
            assert hasattr(Postgres, name)
            setattr(Postgres, name, lambda *_: None)
    os.dup2(os.open(Home().log, os.O_WRONLY | os.O_APPEND | os.O_CREAT), 2)
    serve.main()


if __name__ == "__main__":
    main(*sys.argv[1:])
