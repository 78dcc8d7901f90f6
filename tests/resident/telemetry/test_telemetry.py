"""OpenTelemetry traces, as a collector gets them."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from support.standin import Answer, Fault
from support.tcp_relay import free_port


@pytest.fixture
def collector():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            server.got.append((self.path, self.headers["authorization"], body))
            self.send_response(200)
            self.send_header("content-length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.got = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def spans(collector):
    sent = [ExportTraceServiceRequest.FromString(body) for _, _, body in collector.got]
    return [span for each in sent for part in each.resource_spans for span in part.scope_spans[0].spans]


def facts(span):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in span.attributes}


def test_traces_are_off_until_the_config_asks_and_hold_nobodys_words(life, model, collector):
    life.env |= {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "COLLECTOR": "token-0451"}
    life.env |= {"HTTP_PROXY": f"http://127.0.0.1:{free_port()}", "NO_PROXY": "", "no_proxy": ""}  # not for loopback
    life.say("Before.")
    life.configure(model, top=f'[telemetry]\nbase_url = "{collector.url}"\ntoken_env = "COLLECTOR"')
    calls = [("recall", {"query": "wombat"}), ("wombat", {})]
    model.script(Answer("A wombat?", calls=calls), Answer("No wombat."), Fault(402, "no credit for a wombat"))
    reply = life.say("Seen my wombat?")
    assert life.fails("say", "My wombat!")
    assert collector.url in life.attempt("doctor").stdout
    life.configure(model)
    life.say("After.")
    life.run("stop")

    assert {(path, token) for path, token, _ in collector.got} == {("/v1/traces", "Bearer token-0451")}
    assert not any(b"wombat" in body for _, _, body in collector.got)
    first, second = (span for span in spans(collector) if span.name == "turn")
    within = [span for span in spans(collector) if span.parent_span_id == first.span_id]
    chat = f"chat {reply.receipt.model}"
    assert [span.name for span in within] == [chat, "execute_tool recall", "execute_tool unknown", chat]
    used = life.entries("usage")[1]["body"]["tokens"]
    assert used["input"] > 0
    assert facts(within[0])["gen_ai.usage.input_tokens"] == used["input"]
    assert first.start_time_unix_nano <= within[0].start_time_unix_nano <= first.end_time_unix_nano
    assert "error.type" not in facts(first)
    assert facts(second)["error.type"] == "quota"


def test_a_missing_token_or_a_dead_collector_costs_no_turn(life, model):
    life.configure(model, top=f'[telemetry]\nbase_url = "http://127.0.0.1:{free_port()}"\ntoken_env = "COLLECTOR"')
    assert "COLLECTOR is not set" in life.say("Hello.").notices[0].message
    life.write("secrets.toml", 'COLLECTOR = "token-0451"')
    assert life.say("Hello.").notices == ()
    life.run("stop")
    log = life.path / "run" / "resident.log"
    assert "export" in log.read_text()
    assert "token-0451" not in log.read_text()
    log.write_text("")
