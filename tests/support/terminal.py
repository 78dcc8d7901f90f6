"""Runs the command on a real pseudo-terminal, and reads it back through a terminal emulator."""

import os
from contextlib import suppress

import pexpect
import pyte

from support.life import COMMAND, wait_for

ENTER = "\r"
CTRL_C = "\x03"
CTRL_D = "\x04"
CTRL_J = "\n"
UP = "\x1b[A"
TAB = "\t"
READY = "bench"  # The chat's status line has this word, so the chat is ready once it shows.


class Terminal:
    """A running command and its screen. A traceback on the screen fails the test."""

    def __init__(self, life, *args, rows=60, columns=100):
        env = os.environ | life.env | {"TERM": "xterm-256color"}
        env.pop("COLUMNS", None)
        env.pop("LINES", None)
        self.child = pexpect.spawn(COMMAND, list(args), env=env, dimensions=(rows, columns))
        self.screen = pyte.Screen(columns, rows)
        # The emulator answers when the command asks where the cursor is.
        self.screen.write_process_input = self.child.send
        self.raw = b""
        self._stream = pyte.ByteStream(self.screen)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.close(force=True)
        assert b"Traceback" not in self.raw, self.text

    @property
    def text(self):
        """Take in all that the command has written so far, and return the screen."""
        self._read()
        rows = self.screen.buffer
        return "\n".join("".join(rows[y][x].data for x in range(self.screen.columns)).rstrip() for y in sorted(rows))

    def _read(self):
        # Either exception means that there is no more to read for now.
        with suppress(pexpect.TIMEOUT, pexpect.EOF):
            while True:
                data = self.child.read_nonblocking(65536, 0.01)
                self.raw += data
                self._stream.feed(data)

    def _has_ended(self):
        # A command cannot end while it is blocked on output that nobody reads.
        self._read()
        return not self.child.isalive()

    def type(self, *keys):
        self.child.send("".join(keys).encode())

    def see(self, text, times=1):
        """Wait until the text is on the screen so many times."""
        try:
            wait_for(lambda: self.text.count(text) >= times, 30)
        except AssertionError:
            raise AssertionError(f"{text!r} is not on the screen:\n{self.text}") from None

    def answer(self, question, text="", times=1):
        self.see(question, times)
        self.type(text, ENTER)

    def status(self):
        """Wait for the command to end, and return its exit status."""
        wait_for(self._has_ended)
        return self.child.exitstatus
