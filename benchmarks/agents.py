"""This module puts Samestream, nanobot and Hermes behind one interface, each with a home of its own."""

import json
import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Protocol

import samestream
from channel import Channel
from gateway import Gateway, confined, free_ports
from irc import Irc

WINDOW = 200_000
Say = Callable[[str], str]


class Agent(Protocol):
    """The benchmark drives every agent through this interface."""

    home: Path
    resumes: bool  # A new connection carries the same conversation on.
    command_resumes: bool  # The one-shot command does so too.
    rest: float  # It must be left alone for this many seconds after an answer.

    def connect(self) -> AbstractContextManager[Say]:
        """Open a connection to the long-running process, which starts if it has to."""

    def command(self, text: str) -> str:
        """Send one message with the one-shot command."""

    def pid(self) -> int:
        """Return the id of the long-running process, or 0 if there is none."""

    def stop(self) -> None:
        """Stop the long-running process cleanly, if there is one."""


def run(command: list[str], env: dict[str, str], cwd: Path) -> str:
    """Run a command that must succeed, and return what it printed."""
    done = subprocess.run(command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


class Samestream:
    """This drives Samestream through its Python client and its installed command."""

    resumes = True
    command_resumes = True
    rest = 0.0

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
    """This drives nanobot through its gateway's WebSocket channel, with its background jobs turned off."""

    resumes = False
    command_resumes = True
    rest = 0.0

    def __init__(self, home: Path, url: str, environment: Path, vocabulary: Path) -> None:
        self.home = home
        self.program = str(environment / "bin/nanobot")
        self.token = secrets.token_hex()
        self.env = confined(home) | {
            "TIKTOKEN_CACHE_DIR": str(vocabulary),
            "NANOBOT_SKIP_WEBUI_BUILD": "1",
            "NANOBOT_TUI_NO_DOWNLOAD": "1",
        }
        self.gateway = Gateway([self.program, "gateway"], self.env, home, signal.SIGTERM)
        self.port, health = free_ports(2)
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
        """Open a WebSocket to the gateway, which starts if it has to."""

        def say(text: str) -> str:
            """Send a message, and gather the reply until the turn ends."""
            channel.send(text.encode())
            reply = ""
            while (event := channel.receive())["event"] != "turn_end":
                if event["event"] in ("delta", "message"):
                    reply += event["text"]
            return reply

        path = f"/?client_id=benchmark&token={self.token}"
        with closing(self.gateway.reach(lambda: Channel(self.port, path))) as channel:
            assert channel.receive()["event"] == "ready"
            yield say

    def command(self, text: str) -> str:
        return run([self.program, "agent", "-m", text], self.env, self.home)

    def pid(self) -> int:
        return self.gateway.pid()

    def stop(self) -> None:
        self.gateway.stop()


class Hermes:
    """This drives Hermes through its gateway's IRC channel, with its side requests turned off."""

    resumes = True
    command_resumes = False
    rest = 0.5  # Its IRC channel sleeps for 0.3 s after sending an answer, and then records the delivery.

    def __init__(self, home: Path, url: str, environment: Path) -> None:
        self.home = home
        self.program = str(environment / "bin/hermes")
        self.env = confined(home) | {"HERMES_DISABLE_LAZY_INSTALLS": "1"}
        [self.port] = free_ports(1)
        irc = {
            "IRC_SERVER": "127.0.0.1",
            "IRC_PORT": str(self.port),
            "IRC_USE_TLS": "false",
            "IRC_NICKNAME": Irc.BOT,
            "IRC_CHANNEL": "#benchmark",
            "IRC_ALLOWED_USERS": Irc.USER,
            "IRC_HOME_CHANNEL": Irc.USER,
        }
        self.gateway = Gateway([self.program, "gateway", "run"], self.env | irc, home, signal.SIGINT)
        model = {"provider": "custom", "default": "stand-in", "base_url": url, "api_key": "unused"}
        # Only its interactive commands check for updates, and nothing here runs them.
        config = {
            # Without these sizes, it would ask the stand-in for its window.
            "model": model | {"context_length": WINDOW, "ollama_num_ctx": WINDOW},
            "model_catalog": {"enabled": False},
            "security": {"allow_lazy_installs": False, "tirith_enabled": False},  # That scanner is a download.
            "auxiliary": {"title_generation": {"enabled": False}},
            "memory": {"nudge_interval": 0},
            "skills": {"creation_nudge_interval": 0},
            "curator": {"enabled": False},
            "platforms": {"irc": {"gateway_restart_notification": False}},
        }
        (home / ".hermes").mkdir(parents=True)
        (home / ".hermes/config.yaml").write_text(json.dumps(config))

    @contextmanager
    def connect(self) -> Iterator[Say]:
        """Serve IRC, start the gateway, and wait for it to call."""
        with closing(Irc(self.port)) as server:
            try:
                self.gateway.reach(server.accept)
                yield server.say
            finally:
                self.stop()  # Otherwise it would keep trying to reconnect.

    def command(self, text: str) -> str:
        return run([self.program, "-z", text], self.env, self.home)

    def pid(self) -> int:
        return self.gateway.pid()

    def stop(self) -> None:
        self.gateway.stop()
