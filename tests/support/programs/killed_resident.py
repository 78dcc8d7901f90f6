"""This runs a real resident, and sends it SIGKILL at `before:KIND` or `after:KIND` of an entry's commit.

Each SIGUSR1 puts its clocks an hour ahead.
"""

import os
import signal
import sys
import time

from samestream.ledger.store import Ledger
from samestream.server import serve

when, kind = sys.argv[1].split(":")
append = Ledger.append_linked


def append_or_die(self, linked):
    """Append the entries, and die before or after that if one of them is of the named kind."""
    if not any(entry.kind == kind for entry, _ in linked):
        return append(self, linked)
    if when != "before":
        append(self, linked)
    os.kill(os.getpid(), signal.SIGKILL)
    return None


def skip_an_hour(*_):
    for name, hour in (("monotonic", 3600), ("time", 3600), ("time_ns", 3600 * 10**9)):
        clock = getattr(time, name)
        setattr(time, name, lambda clock=clock, hour=hour: clock() + hour)


signal.signal(signal.SIGUSR1, skip_an_hour)
Ledger.append_linked = append_or_die
serve.main()
