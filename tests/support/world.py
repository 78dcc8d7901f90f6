"""Controls for a real resident: its clock, its disk, the moment of its death, and a stand-in group channel.

The resident that obeys them is programs/patched_resident.py.
"""

import signal
from contextlib import suppress

from support.http_caller import Caller
from support.life import is_gone, wait_for
from support.paths import PROGRAMS


class World:
    def __init__(self, life, without=""):
        self.life = life
        self._without = without
        self.ahead = 0
        self._clock = life.path.parent / "clock"
        self.mishap = life.path.parent / "mishap"
        self.log = life.path.parent / "faults.log"
        self.start()

    def start(self, later=0):
        """Stop the resident, let that many seconds pass, and start it."""
        self.life.run("stop")
        self._put_forward(later)
        self.resident = self.life.serve_with(str(PROGRAMS / "patched_resident.py"), str(self._clock), self._without)

    def wait(self, seconds):
        self._put_forward(seconds)
        with suppress(ProcessLookupError):
            self.resident.send_signal(signal.SIGUSR1)
        wait_for(lambda: not self._clock.read_text() or is_gone(self.resident.pid))

    def doom(self, seq, what):
        """At the commit that reaches that entry it is killed `before` or `after`, or finds the disk `full`."""
        (draft := self.mishap.with_suffix(".new")).write_text(f"{seq} {what}")
        draft.rename(self.mishap)

    def mend(self):
        """No mishap is to come, and the disk has room."""
        self.mishap.unlink(missing_ok=True)
        with suppress(ProcessLookupError):
            self.resident.send_signal(signal.SIGUSR2)

    def rested(self):
        unclosed = "SELECT 1 FROM entries JOIN visits ON visits.seq = visit WHERE kind = 'closing' AND open"
        wait_for(lambda: not self.life.json("status")["sleeping"] and not self.life.sql(unclosed))

    def room(self):
        return Caller(self.life).shake().call("POST", "/room", {})[1]

    def say_in(self, room, text, guest=None):
        """Gives the events that the channel gets."""
        caller = Caller(self.life).shake()
        return caller.follow(caller.call("POST", "/room", {"lane": room, "text": text, "guest": guest})[1])

    def _put_forward(self, seconds):
        self.ahead += seconds
        self._clock.write_text(str(self.ahead))
