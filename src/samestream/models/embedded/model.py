"""The embedded model as the resident sees it: a child process that is started when needed, and may die."""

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
from samestream.home.config import ModelConfig
from samestream.home.folder import Home
from samestream.i18n import Phrase
from samestream.models.endpoint import Endpoint
from samestream.models.model import Model, Report
from samestream.models.wire import ModelError


class EmbeddedModel(Model):
    def __init__(self, config: ModelConfig, home: Home, last: Target | None = None) -> None:
        """Until it is loaded, `last`, the model that was last asked, is the best guess at what it can take."""
        super().__init__(config, secrets.token_urlsafe())
        self._home = home
        self._process: Process | None = None
        name = Path(config.model or "").name
        known = last and last.api == "embedded" and name in ("", last.model)
        self.target = last if last and known else self._target(name or "embedded", config.assumed_window, False)

    async def prepare(self, report: Report) -> None:
        if self._process and self._process.returncode is None:
            return
        try:
            await self._start(report)
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        process, self._process = self._process, None
        if process and process.returncode is None:
            process.kill()
            await process.wait()
        await super().close()

    async def _start(self, report: Report) -> None:
        await self.close()
        direct = ",".join(filter(None, [os.getenv("no_proxy") or os.getenv("NO_PROXY"), "localhost,127.0.0.1,::1"]))
        env = os.environ | {"no_proxy": direct, "HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
        command = sys.executable, "-P", "-m", "samestream.models.embedded.worker"
        with self._home.model_log.open("wb") as log:
            self._process = process = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, stderr=log, env=env, start_new_session=True
            )
        assert process.stdin
        assert process.stdout
        order = {"named": self.named, "window": self.config.window, "key": self.key}
        process.stdin.write(json.dumps(order).encode() + b"\n")
        async for line in process.stdout:
            match json.loads(line):
                case {"progress": [label, done, total]}:
                    report(ProgressEvent(label, done, total))
                case {"notice": code, "facts": facts}:
                    report(Phrase(code, **facts))
                case {"error": code, "facts": facts}:
                    raise ModelError("unavailable", str(Phrase(code, **facts)))
                case {"ready": {"url": url, "model": name, "window": window, "tools": tools}}:
                    self.endpoint = Endpoint(self.endpoint.wire, url, self.config.timeout)
                    self.target = self._target(name, window, tools)
                    return
        raise ModelError("unavailable", str(Phrase("embedded.died", log=self._home.model_log)))

    @property
    def named(self) -> str | None:
        """A file's path is made absolute, from the home. Anything else names a repository."""
        name = self.config.model
        if not name:
            return None
        path = self._home.path / os.path.expanduser(name)
        on_hub = not name.startswith(("/", "~", ".")) and name.count("/") >= 1 + name.lower().endswith(".gguf")
        return name if on_hub and not path.is_file() else str(path)

    def _target(self, name: str, window: int, tools: bool) -> Target:
        target = Target("embedded", name, window, tools if self.config.tools is None else self.config.tools, True)
        return replace(target, max_output=self.config.max_output or target.reserve)  # small models can ramble for ever
