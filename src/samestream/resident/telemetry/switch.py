"""This module turns traces on and off as the config says."""

import asyncio
import re
from typing import TYPE_CHECKING, NamedTuple

from samestream.core.entries import Entry
from samestream.errors import SamestreamError
from samestream.home.config import Config
from samestream.home.secrets import Secrets

if TYPE_CHECKING:
    from samestream.resident.telemetry.exporter import SpanExporter


class Collector(NamedTuple):
    """This says where traces are sent, and with which token."""

    base_url: str
    token: str | None


def configured_collector(config: Config, secrets: Secrets) -> Collector | None:
    """Return the collector, if the config names one. Raise if the library or the token that it needs is missing."""
    telemetry = config.telemetry
    if not telemetry:
        return None
    try:
        import samestream.resident.telemetry.exporter  # noqa: F401
    except ImportError:
        raise SamestreamError("telemetry.no_library") from None
    if not telemetry.token_env:
        return Collector(telemetry.base_url, token=None)
    token = secrets.get(telemetry.token_env)
    if not token or not re.fullmatch(r"[!-~]+", token):  # Only printable ASCII can go in a header.
        raise SamestreamError("telemetry.no_token", name=telemetry.token_env)
    return Collector(telemetry.base_url, token)


class TelemetrySwitch:
    """This passes entries to the exporter, if there is one. OpenTelemetry is not imported until there is."""

    def __init__(self) -> None:
        self._collector: Collector | None = None
        self._exporter: SpanExporter | None = None

    def on_entry(self, entry: Entry) -> None:
        if self._exporter:
            self._exporter.on_entry(entry)

    async def apply(self, config: Config, secrets: Secrets) -> SamestreamError | None:
        """Follow the config, and return what keeps traces from being sent. Call this only between turns."""
        try:
            collector = configured_collector(config, secrets)
        except SamestreamError as error:
            self._switch_to(None, config.server.node)
            return error
        self._switch_to(collector, config.server.node)
        return None

    async def close(self) -> None:
        if self._exporter:
            await asyncio.to_thread(self._exporter.close)

    def _switch_to(self, collector: Collector | None, node: str) -> None:
        """Replace the exporter if the collector has changed. No turn waits for the old one to send what it has left."""
        if collector == self._collector:
            return
        old_exporter = self._exporter
        self._collector = collector
        self._exporter = None
        if collector:
            from samestream.resident.telemetry.exporter import SpanExporter

            self._exporter = SpanExporter(collector.base_url, collector.token, node)
        if old_exporter:
            asyncio.get_running_loop().run_in_executor(None, old_exporter.close)
