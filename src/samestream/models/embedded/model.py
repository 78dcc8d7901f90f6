"""This module holds the resident's side of the embedded model, which starts and stops the model's process."""

import asyncio
import json
import os
import secrets
import sys
from asyncio.subprocess import PIPE, Process
from pathlib import Path

from msgspec.structs import replace

from samestream.core.api.events import ProgressEvent
from samestream.core.entries import Target
from samestream.home.child_processes import end_child
from samestream.home.folder import Home
from samestream.home.model_config import ModelConfig
from samestream.i18n import Phrase
from samestream.models.endpoint import Endpoint
from samestream.models.model import Model, Reporter
from samestream.models.model_error import ModelError

WORKER_MODULE = "samestream.models.embedded.worker"
LOOPBACK_HOSTS = "localhost,127.0.0.1,::1"


class EmbeddedModel(Model):
    """This asks a model that a child process serves.

    The process is started when it is needed, and again if it has died.
    """

    def __init__(self, config: ModelConfig, home: Home, last: Target | None = None) -> None:
        """`last` is the model that was last asked. Until this one is loaded, that is the best guess at its limits."""
        # The process listens on loopback, where a random key keeps the machine's other users out.
        super().__init__(config, secrets.token_urlsafe())
        # It has no address until its process is ready, so nothing can go to the one that its API has by default.
        self.endpoint = Endpoint(self.endpoint.wire, "", config.timeout)
        self._starting = asyncio.Lock()
        self._home = home
        self._process: Process | None = None
        name = Path(config.model or "").name
        if last and last.api == "embedded" and name in ("", last.model):
            self.target = last
        else:
            self.target = self._make_target(name or "embedded", config.assumed_window, supports_tools=False)

    @property
    def configured_name(self) -> str | None:
        """Return the model that the config names: a name on the hub, or a file's absolute path.

        A relative path starts at the home. A name that could be either is a path if that file exists.
        """
        name = self.config.model
        if not name:
            return None
        path = self._home.path / os.path.expanduser(name)
        if _could_be_on_hub(name) and not path.is_file():
            return name
        return str(path)

    async def prepare(self, report: Reporter) -> None:
        """Start the model's process unless it is running. A start that fails or is cancelled leaves none behind.

        A turn and a background task can both need the model, and the second then waits until it is loaded.
        """
        async with self._starting:
            if self._process and self._process.returncode is None:
                return
            try:
                await self._start(report)
            except BaseException:
                await self.close()
                raise

    async def close(self) -> None:
        """End the model's process and close the connections to it."""
        process = self._process
        self._process = None
        if process:
            end_child(process)
            await process.wait()
        await super().close()

    async def _start(self, report: Reporter) -> None:
        """Start the worker, and pass on its reports until it is ready. `worker.py` describes the messages."""
        await self.close()
        process = await self._spawn_worker()
        self._process = process
        assert process.stdin
        assert process.stdout
        request = {"named": self.configured_name, "window": self.config.window, "key": self.key}
        process.stdin.write(json.dumps(request).encode() + b"\n")
        async for line in process.stdout:
            match json.loads(line):
                case {"progress": [label, done, total]}:
                    report(ProgressEvent(label, done, total))
                case {"notice": code, "facts": facts}:
                    report(Phrase(code, **facts))
                case {"error": code, "facts": facts}:
                    raise ModelError("unavailable", str(Phrase(code, **facts)))
                case {"ready": {"url": url, "model": name, "window": window, "tools": supports_tools}}:
                    self.endpoint = Endpoint(self.endpoint.wire, url, self.config.timeout)
                    self.target = self._make_target(name, window, supports_tools)
                    return
        raise ModelError("unavailable", str(Phrase("embedded.died", log=self._home.model_log)))

    async def _spawn_worker(self) -> Process:
        """Run the worker in a session of its own, so that a Ctrl-C in the terminal does not reach it."""
        with self._home.model_log.open("wb") as log:
            return await asyncio.create_subprocess_exec(
                sys.executable,
                "-P",  # Nothing is to be imported from the working folder.
                "-m",
                WORKER_MODULE,
                stdin=PIPE,
                stdout=PIPE,
                stderr=log,
                env=_worker_environment(),
                start_new_session=True,
            )

    def _make_target(self, name: str, window: int, supports_tools: bool) -> Target:
        tools = supports_tools if self.config.tools is None else self.config.tools
        target = Target(api="embedded", model=name, window=window, tools=tools, local=True)
        # There is always a limit on the output, because a small model may never stop by itself.
        return replace(target, max_output=self.config.max_output or target.reserve)


def _could_be_on_hub(name: str) -> bool:
    """Tell whether the name has the form `owner/repository` or `owner/repository/file.gguf`."""
    if name.startswith(("/", "~", ".")):
        return False
    slashes_needed = 2 if name.lower().endswith(".gguf") else 1
    return name.count("/") >= slashes_needed


def _worker_environment() -> dict[str, str]:
    """Return this process's environment, changed so that loopback bypasses any proxy and the hub's client is quiet."""
    no_proxy = os.getenv("no_proxy") or os.getenv("NO_PROXY")
    return os.environ | {
        "no_proxy": f"{no_proxy},{LOOPBACK_HOSTS}" if no_proxy else LOOPBACK_HOSTS,
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
