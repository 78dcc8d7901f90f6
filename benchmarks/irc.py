"""This module holds a small IRC server for Hermes's channel: one bot, and direct messages from one user."""

import socket
from contextlib import ExitStack


class Irc:
    """The server listens on loopback and speaks to the bot as its owner."""

    BOT = "hermes"
    USER = "owner"

    def __init__(self, port: int) -> None:
        self.held = ExitStack()
        self.listener = self.held.enter_context(socket.create_server(("127.0.0.1", port)))
        self.listener.setblocking(False)

    def accept(self) -> None:
        """Welcome the bot. Raises BlockingIOError if it has yet to call."""
        self.socket = self.held.enter_context(self.listener.accept()[0])
        self.socket.settimeout(120)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reader = self.held.enter_context(self.socket.makefile("rb"))
        self._read_until("USER ")
        self.socket.sendall(f":benchmark 001 {self.BOT} :Welcome\r\n".encode())
        self._read_until("JOIN ")

    def say(self, text: str) -> str:
        """Send a message and return the answer, which must fit in one line."""
        self.socket.sendall(f":{self.USER}!{self.USER}@localhost PRIVMSG {self.BOT} :{text}\r\n".encode())
        return self._read_until(f"PRIVMSG {self.USER} :")

    def _read_until(self, start: str) -> str:
        """Skip to the next line that begins with `start`, and return the rest of it."""
        while line := self.reader.readline().decode():
            if line.startswith(start):
                return line.removeprefix(start)
        raise ConnectionError("Hermes closed its channel")

    def close(self) -> None:
        self.held.close()
