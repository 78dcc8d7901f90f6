"""This module gives a peer's processes their environment, and starts and stops its long-running gateway."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def confined(home: Path) -> dict[str, str]:
    """Return an environment without the user's keys and settings, in which Python may reach loopback only."""
    guard = Path(__file__).resolve().with_name("loopback")
    return {"HOME": str(home), "PATH": os.environ["PATH"], "PYTHONUTF8": "1", "PYTHONPATH": str(guard)}


def free_ports(count: int) -> list[int]:
    """Return free ports. All are held until the last is found, so that they differ."""
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Gateway:
    """A gateway is a peer's long-running process. Its output goes to a log beside its home."""

    def __init__(self, command: list[str], env: dict[str, str], home: Path, stop: signal.Signals) -> None:
        self.command = command
        self.env = env
        self.home = home
        self.signal = stop
        self.log = home.with_suffix(".log")
        self.process: subprocess.Popen[bytes] | None = None

    def reach(self, attempt: Callable[[], T]) -> T:
        """Start the gateway if need be, and repeat `attempt` until the two are connected."""
        if self.process is None:
            with self.log.open("ab") as log:
                self.process = subprocess.Popen(
                    self.command, env=self.env, cwd=self.home, stdin=subprocess.DEVNULL, stdout=log, stderr=log
                )
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                return attempt()
            except (ConnectionRefusedError, BlockingIOError):
                time.sleep(0.1)
        raise TimeoutError(self._describe_failure("did not start"))

    def pid(self) -> int:
        return self.process.pid if self.process else 0

    def stop(self) -> None:
        """Stop the gateway with its own signal, and fail unless it exits cleanly."""
        process = self.process
        if process:
            self.process = None
            process.send_signal(self.signal)
            try:
                assert process.wait(60) == 0, self._describe_failure("failed")
            finally:
                process.kill()

    def _describe_failure(self, what: str) -> str:
        return f"{' '.join(self.command)} {what}:\n{self.log.read_text()[-3000:]}"
