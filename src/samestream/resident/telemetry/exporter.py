"""Sending OpenTelemetry traces of what is appended. Only a config with [telemetry] has this imported."""

import logging

import requests
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_INSTANCE_ID, SERVICE_NAME, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Span, StatusCode, set_span_in_context

from samestream.agent.tools.registry import TOOLS_BY_NAME
from samestream.core.entries import Entry
from samestream.core.telemetry import spans
from samestream.home.addresses import is_loopback_url

PATIENCE = 2  # seconds for each batch, and so the most that a dead collector delays a stop

logging.getLogger("opentelemetry.util.re").disabled = True  # it quotes headers that it cannot parse


class SpanExporter:
    def __init__(self, base_url: str, token: str | None, node: str) -> None:
        url = base_url.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
        headers = {"Authorization": f"Bearer {token}"} if token else None
        resource = Resource.create({SERVICE_NAME: "samestream", SERVICE_INSTANCE_ID: node})
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        (session := requests.Session()).trust_env = not is_loopback_url(url)  # no proxy for loopback
        exporter = OTLPSpanExporter(url, headers=headers, timeout=PATIENCE, session=session)
        self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("samestream")
        self._open: dict[int, Span] = {}

    def on_entry(self, entry: Entry) -> None:
        at = entry.at * 1_000_000
        match spans.of(entry, TOOLS_BY_NAME):
            case spans.SpanStart(key, name, facts, in_turn) if key not in self._open:
                parent = self._open.get(spans.TURN) if in_turn else None
                context = set_span_in_context(parent) if parent else Context()
                self._open[key] = self._tracer.start_span(name, context, attributes=facts, start_time=at)
            case spans.SpanEnd(key, facts, error) if span := self._open.pop(key, None):
                span.set_attributes(facts)
                if error:
                    span.set_attribute("error.type", error)
                    span.set_status(StatusCode.ERROR)
                span.end(at)

    def close(self) -> None:
        self._provider.shutdown()
