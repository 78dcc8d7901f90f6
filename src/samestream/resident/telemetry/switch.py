"""Turning traces on and off as the config says."""

import asyncio
import re
from typing import TYPE_CHECKING

from samestream.core.entries import Entry
from samestream.errors import SamestreamError
from samestream.home.config import Config
from samestream.home.secrets import Secrets

if TYPE_CHECKING:
    from samestream.resident.telemetry.exporter import SpanExporter


def configured_collector(config: Config, secrets: Secrets) -> tuple[str, str | None] | None:
    """The collector and its token. It raises what keeps traces from being sent."""
    if not (given := config.telemetry):
        return None
    try:
        import samestream.resident.telemetry.exporter  # noqa: F401
    except ImportError:
        raise SamestreamError("telemetry.no_library") from None
    token = secrets.get(given.token_env) if given.token_env else None
    if given.token_env and not re.fullmatch(r"[!-~]+", token or ""):
        raise SamestreamError("telemetry.no_token", name=given.token_env)
    return given.base_url, token


class TelemetrySwitch:
    def __init__(self) -> None:
        self._to: tuple[str, str | None] | None = None
        self._tracing: SpanExporter | None = None

    def on_entry(self, entry: Entry) -> None:
        if self._tracing:
            self._tracing.on_entry(entry)

    async def apply(self, config: Config, secrets: Secrets) -> SamestreamError | None:
        """Between turns. Gives what is wrong."""
        to = problem = None
        try:
            to = configured_collector(config, secrets)
        except SamestreamError as error:
            problem = error
        if to != self._to:
            old, self._to, self._tracing = self._tracing, to, None
            if to:
                from samestream.resident.telemetry.exporter import SpanExporter

                self._tracing = SpanExporter(*to, config.server.node)
            if old:
                asyncio.get_running_loop().run_in_executor(None, old.close)
        return problem

    async def close(self) -> None:
        if self._tracing:
            await asyncio.to_thread(self._tracing.close)
