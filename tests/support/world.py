"""Controls for a real resident: its clock, its disk, the moment of its death, and a stand-in group channel.

The resident that obeys them is programs/patched_resident.py.
"""

import signal
from contextlib import suppress

from support.http_caller import Caller
from support.life import is_gone, wait_for
from support.paths import PROGRAMS


class World:
    """This starts the home's resident with those controls.

    `without` names a filter or safeguard for it to run without.
    """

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
        """Put the running resident's clocks forward, and wait until it has noticed."""
        self._put_forward(seconds)
        # A mishap may have killed it.
        with suppress(ProcessLookupError):
            self.resident.send_signal(signal.SIGUSR1)
        wait_for(lambda: not self._clock.read_text() or is_gone(self.resident.pid))

    def doom(self, seq, what):
        """Plan a mishap for the commit that reaches an entry.

        The resident is killed `before` or `after` it, or finds the disk `full`.
        """
        draft = self.mishap.with_suffix(".new")
        draft.write_text(f"{seq} {what}")
        draft.rename(self.mishap)

    def mend(self):
        """Call off any planned mishap, and give the disk room again."""
        self.mishap.unlink(missing_ok=True)
        # A mishap may have killed it.
        with suppress(ProcessLookupError):
            self.resident.send_signal(signal.SIGUSR2)

    def rested(self):
        """Wait until no sleep is running and no visit is closing."""
        unclosed = "SELECT 1 FROM entries JOIN visits ON visits.seq = visit WHERE kind = 'closing' AND open"
        wait_for(lambda: not self.life.json("status")["sleeping"] and not self.life.sql(unclosed))

    def room(self):
        """Open a room in the stand-in group channel, and return its lane."""
        return Caller(self.life).shake().call("POST", "/room", {})[1]

    def say_in(self, room, text, guest=None):
        """Say something in a room, and return the events that the channel gets."""
        caller = Caller(self.life).shake()
        return caller.follow(caller.call("POST", "/room", {"lane": room, "text": text, "guest": guest})[1])

    def _put_forward(self, seconds):
        self.ahead += seconds
        self._clock.write_text(str(self.ahead))
