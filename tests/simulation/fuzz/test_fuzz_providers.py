"""Fuzzes what providers send. Any input gives a value or a SamestreamError, and soon."""

import asyncio
import json

import httpx2
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samestream.core.entries import Target, Tokens
from samestream.models import error_causes
from samestream.models.answer import Answer
from samestream.models.endpoint import Endpoint
from samestream.models.model import WIRES
from samestream.models.model_error import ModelError
from support.fuzzing import URL, bounded, damaged, mutated, phrases, tried
from support.standin import answers
from support.standin.server import FORMATS
from support.standin.wire import Exchange


def events_of(api):
    """Of a whole answer, as the stand-in streams it."""
    wire = next(each for path, each in FORMATS.items() if path.endswith(WIRES[api].path))
    body = {"model": "a", "messages": [], "input": [], "stream_options": {"include_usage": True}}
    answer = answers.Answer("So.", [("read", {"path": "a"})], thinking="Hm.")
    text = "".join(each for each in wire.stream(Exchange(body, {}, 9, 99, None, {}), answer) if isinstance(each, str))
    return [json.loads(line.removeprefix("data: ")) for line in text.split("\n") if line.startswith(("data: {", "{"))]


@pytest.mark.parametrize("api", ["openai", "responses", "anthropic", "ollama"])
@tried(40)
@given(st.data())
def test_a_providers_stream(api, data):
    """What is read as an answer can be put on the ledger."""
    form = "{}\n" if api == "ollama" else "data: {}\n\n"
    events = events_of(api)
    at = data.draw(st.integers(0, len(events) - 1))
    events[at] = mutated(events[at], data.draw)
    stream = "".join(form.format(json.dumps(each)) for each in events).encode()
    stream = damaged(stream, data.draw) if data.draw(st.integers(0, 4)) == 4 else stream
    response = httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=stream)
    endpoint = Endpoint(WIRES[api], URL, 60)
    answer = Answer()
    target = Target(api, "a", 9000, True, False)
    endpoint._client = httpx2.AsyncClient(transport=httpx2.MockTransport(lambda _: response))
    with bounded():
        try:
            asyncio.run(endpoint.stream(b"{}", None, answer))
        except ModelError as error:
            assert msgspec.json.encode(error.detail)
        else:
            read = answer.text, answer.native_reasoning(target), answer.tool_calls(target, str)
            assert msgspec.json.encode(read)
            msgspec.json.decode(msgspec.json.encode(answer.tokens), type=Tokens | None)


@tried(40)
@given(phrases("Mon, Jan 2027 9999 00:00 23:59:60 GMT +9999 - . ,"), st.sampled_from([200, 402, 429, 500]), st.data())
def test_a_providers_error(retry_after, status, data):
    body = json.dumps(mutated([{"error": {"message": "No.", "code": 429}}], data.draw))
    for each in (retry_after, f"Mon, 1 Jan {retry_after} 00:00 GMT", f"Mon, 1 Jan 2027 {retry_after}"):
        with bounded():
            assert msgspec.json.encode(error_causes.from_response(status, {"retry-after": each}, body).detail)
