"""The command on a real pseudo-terminal, read back through a terminal emulator."""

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


class Terminal:
    def __init__(self, life, *args, rows=60, columns=100):
        env = os.environ | life.env | {"TERM": "xterm-256color"}
        env.pop("COLUMNS", None)
        env.pop("LINES", None)
        self.child = pexpect.spawn(COMMAND, list(args), env=env, dimensions=(rows, columns))
        self.screen = pyte.Screen(columns, rows)
        self.screen.write_process_input = self.child.send  # answers the cursor position request
        self.raw = b""
        self._stream = pyte.ByteStream(self.screen)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.close(force=True)
        assert b"Traceback" not in self.raw, self.text

    @property
    def text(self):
        with suppress(pexpect.TIMEOUT, pexpect.EOF):
            while True:
                self.raw += (data := self.child.read_nonblocking(65536, 0.01))
                self._stream.feed(data)
        rows = self.screen.buffer
        return "\n".join("".join(rows[y][x].data for x in range(self.screen.columns)).rstrip() for y in sorted(rows))

    def type(self, *keys):
        self.child.send("".join(keys).encode())

    def see(self, text, times=1):
        try:
            wait_for(lambda: self.text.count(text) >= times, 30)
        except AssertionError:
            raise AssertionError(f"{text!r} is not on the screen:\n{self.text}") from None

    def answer(self, question, text="", times=1):
        self.see(question, times)
        self.type(text, ENTER)

    def status(self):
        wait_for(lambda: (self.text, not self.child.isalive())[1])
        return self.child.exitstatus


READY = "bench"
