"""The two agents behind one interface, each on a home of its own."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Protocol

import samestream
from channel import Channel

WINDOW = 200_000
Say = Callable[[str], str]


class Agent(Protocol):
    home: Path
    resumes: bool  # whether a new connection carries the same conversation on

    def connect(self) -> AbstractContextManager[Say]:
        """Open a connection to the long-running process, which starts if it has to."""

    def command(self, text: str) -> str:
        """Send one message with the one-shot command."""

    def pid(self) -> int: ...

    def stop(self) -> None:
        """Stop the long-running process cleanly, if there is one."""


def run(command: list[str], env: dict[str, str], cwd: Path) -> str:
    done = subprocess.run(command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


class Samestream:
    resumes = True

    def __init__(self, home: Path, api: str, url: str) -> None:
        self.home = home
        home.mkdir(mode=0o700)
        config = f'[models.main]\napi = "{api}"\nbase_url = "{url}"\nmodel = "stand-in"\nwindow = {WINDOW}\n'
        (home / "config.toml").write_text(config)

    @contextmanager
    def connect(self) -> Iterator[Say]:
        with samestream.connect(home=self.home) as line:
            yield lambda text: line.say(text).text

    def command(self, text: str) -> str:
        return self._run("say", text)

    def pid(self) -> int:
        return int(json.loads(self._run("status", "--json"))["pid"] or 0)

    def stop(self) -> None:
        if self.pid():
            self._run("stop")

    def _run(self, *arguments: str) -> str:
        program = str(Path(sys.executable).with_name("samestream"))
        return run([program, *arguments], {**os.environ, "SAMESTREAM_HOME": str(self.home)}, self.home.parent)


class Nanobot:
    resumes = False

    def __init__(self, home: Path, url: str, environment: Path, vocabulary: Path) -> None:
        self.home, self.program, self.log = home, str(environment / "bin/nanobot"), home.with_suffix(".log")
        self.gateway: subprocess.Popen[bytes] | None = None
        self.token = secrets.token_hex()
        self.env = {
            "HOME": str(home),
            "PATH": os.environ["PATH"],
            "PYTHONUTF8": "1",
            "PYTHONPATH": str(Path(__file__).resolve().with_name("loopback")),
            "TIKTOKEN_CACHE_DIR": str(vocabulary),
            "NANOBOT_SKIP_WEBUI_BUILD": "1",
            "NANOBOT_TUI_NO_DOWNLOAD": "1",
        }
        with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
            self.port, health = first.getsockname()[1], second.getsockname()[1]
        model = {"provider": "custom", "model": "stand-in", "contextWindowTokens": WINDOW}
        # Only its web pages start update checks, catalogue refreshes and installs, and nothing here opens them.
        config = {
            "agents": {"defaults": {**model, "idleCompactAfterMinutes": 0, "dream": {"enabled": False}}},
            "providers": {"custom": {"apiBase": url, "apiKey": "unused"}},
            "gateway": {"port": health, "heartbeat": {"enabled": False}},
            "channels": {"websocket": {"port": self.port, "token": self.token, "pingIntervalS": 300}},
        }
        (home / ".nanobot").mkdir(parents=True)
        (home / ".nanobot/config.json").write_text(json.dumps(config))

    @contextmanager
    def connect(self) -> Iterator[Say]:
        def say(text: str) -> str:
            channel.send(text.encode())
            reply = ""
            while (event := channel.receive())["event"] != "turn_end":
                reply += event["text"] if event["event"] in ("delta", "message") else ""
            return reply

        with closing(self._channel()) as channel:
            assert channel.receive()["event"] == "ready"
            yield say

    def _channel(self) -> Channel:
        if self.gateway is None:
            with self.log.open("ab") as log:
                command, nothing = [self.program, "gateway"], subprocess.DEVNULL
                self.gateway = subprocess.Popen(
                    command, env=self.env, cwd=self.home, stdin=nothing, stdout=log, stderr=log
                )
        deadline = time.monotonic() + 120
        while self.gateway.poll() is None and time.monotonic() < deadline:
            try:
                return Channel(self.port, f"/?client_id=benchmark&token={self.token}")
            except ConnectionRefusedError:
                time.sleep(0.1)
        raise TimeoutError("nanobot gateway did not start")

    def command(self, text: str) -> str:
        return run([self.program, "agent", "-m", text], self.env, self.home)

    def pid(self) -> int:
        return self.gateway.pid if self.gateway else 0

    def stop(self) -> None:
        if gateway := self.gateway:
            self.gateway = None
            gateway.terminate()
            try:
                assert gateway.wait(60) == 0, f"nanobot gateway failed:\n{self.log.read_text()[-3000:]}"
            finally:
                gateway.kill()
