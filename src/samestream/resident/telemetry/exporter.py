"""This module sends OpenTelemetry traces of new entries. It is imported only if the config has [telemetry]."""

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
from samestream.home.hosts_and_ports import is_loopback_url

BATCH_WAIT_SECONDS = 2  # This is also the most by which a dead collector can delay a stop.
NANOSECONDS_PER_MS = 1_000_000

# This logger quotes the headers that it cannot parse, and those may hold a token.
logging.getLogger("opentelemetry.util.re").disabled = True


class SpanExporter:
    """This sends spans to one collector, in batches and from a background thread."""

    def __init__(self, base_url: str, token: str | None, node: str) -> None:
        url = base_url.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
        headers = {"Authorization": f"Bearer {token}"} if token else None
        resource = Resource.create({SERVICE_NAME: "samestream", SERVICE_INSTANCE_ID: node})
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        session = requests.Session()
        session.trust_env = not is_loopback_url(url)  # A collector on this machine is reached without a proxy.
        exporter = OTLPSpanExporter(url, headers=headers, timeout=BATCH_WAIT_SECONDS, session=session)
        self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("samestream")
        self._open: dict[int, Span] = {}

    def on_entry(self, entry: Entry) -> None:
        """Start or end the span that the entry stands for, if it stands for one."""
        at_ns = entry.at * NANOSECONDS_PER_MS
        match spans.span_event_of(entry, TOOLS_BY_NAME):
            case spans.SpanStart(key, name, attributes, in_turn) if key not in self._open:
                parent = self._open.get(spans.TURN_KEY) if in_turn else None
                context = set_span_in_context(parent) if parent else Context()
                self._open[key] = self._tracer.start_span(name, context, attributes=attributes, start_time=at_ns)
            case spans.SpanEnd(key, attributes, error) if key in self._open:
                span = self._open.pop(key)
                span.set_attributes(attributes)
                if error:
                    span.set_attribute("error.type", error)
                    span.set_status(StatusCode.ERROR)
                span.end(at_ns)

    def close(self) -> None:
        self._provider.shutdown()
