"""Anthropic Messages, with cache markers and signed thinking."""

from msgspec.structs import replace

from samestream.core.bench.transcript import ModelStep, Transcript, UserStep, as_text
from samestream.core.entries import StopReason, Target, Tokens
from samestream.core.text import Json, loads
from samestream.home.providers import ANTHROPIC
from samestream.models import errors, wire
from samestream.models.wire import Answer, PartialCall, Wire

CACHE = {"type": "ephemeral"}
THINKING = ("thinking", "redacted_thinking")
STOPS: dict[str, StopReason] = {"max_tokens": "length", "model_context_window_exceeded": "length", "refusal": "refusal"}


def render(transcript: Transcript, target: Target) -> Json:
    messages: list[Json] = []
    for step in _unbound(transcript, target):
        if isinstance(step, UserStep):
            _add(messages, "user", [*map(_picture, step.pictures), {"type": "text", "text": step.text}])
            continue
        _add(messages, "assistant", _blocks(step, target))
        results = [
            {"type": "tool_result", "tool_use_id": wire.call_id(step, call, target), "content": call.result.text}
            | ({} if call.result.outcome == "done" else {"is_error": True})
            for call in step.calls
        ]
        _add(messages, "user", results)
    # One marker finds what the last request cached, however many blocks came since; one caches this request.
    for message in [message for message in messages if message["role"] == "user"][-2:]:
        message["content"][-1]["cache_control"] = CACHE
    body: Json = {"model": target.model, "max_tokens": target.reserve, "stream": True}
    if transcript.tools:
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": wire.parameters(tool)}
            for tool in transcript.tools
        ]
    if target.reasoning:
        body |= {"thinking": {"type": "adaptive"}, "output_config": {"effort": target.reasoning}}
    if transcript.schema:
        shape = {"type": "json_schema", "schema": loads(transcript.schema)}
        body.setdefault("output_config", {})["format"] = shape
    return body | {
        "system": [{"type": "text", "text": transcript.system, "cache_control": CACHE}],
        "messages": messages,
    }


def _unbound(transcript: Transcript, target: Target) -> list[UserStep | ModelStep]:
    """A signature binds all that came before it, so thinking from before a rewrite must go.

    It may not be stripped from a tool round that is still open, so the rounds that the rewrite fell in become text.
    """
    steps: list[UserStep | ModelStep] = []
    cut_into = True
    for step in reversed(transcript.steps):
        if isinstance(step, UserStep) or step.seq > transcript.rewritten:
            steps.append(step)
            continue
        cut_into = cut_into and bool(step.calls)
        if cut_into and wire.own(step.native, target):
            steps += reversed(as_text(step))
        else:
            steps.append(replace(step, native=None) if step.native else step)
    return steps[::-1]


def _picture(data: bytes) -> Json:
    return {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": wire.encoded(data)}}


def _blocks(step: ModelStep, target: Target) -> list[Json]:
    signed: list[Json] | None = wire.own(step.native, target)
    if signed:
        return signed
    calls = [
        {
            "type": "tool_use",
            "id": wire.call_id(step, c, target),
            "name": wire.call_name(c),
            "input": wire.call_input(c),
        }
        for c in step.calls
    ]
    return [{"type": "text", "text": step.text}, *calls] if step.text else calls


def _add(messages: list[Json], role: str, blocks: list[Json]) -> None:
    if messages and messages[-1]["role"] == role:
        messages[-1]["content"] += blocks
    elif blocks:
        messages.append({"role": role, "content": blocks})


def read(answer: Answer, event: Json) -> None:
    match event.get("type", "error"):
        case "message_start":
            _read_usage(answer, event["message"].get("usage"))
        case "content_block_start":
            block = answer.parts[event["index"]] = event["content_block"]
            answer.say(block.get("text"))
            if block["type"] == "tool_use":
                answer.calls[event["index"]] = PartialCall(block["id"], block["name"])
        case "content_block_delta":
            block, delta = answer.parts[event["index"]], event["delta"]
            answer.say(delta.get("text"))
            for name in delta.keys() & {"text", "thinking", "signature"}:
                block[name] = block.get(name, "") + delta[name]
            if "partial_json" in delta:
                answer.calls[event["index"]].arguments += delta["partial_json"]
        case "message_delta":
            _read_usage(answer, event.get("usage"))
            if reason := event["delta"].get("stop_reason"):
                answer.stop = STOPS.get(reason, "end")
                answer.reasoning = _signed_blocks(answer)
        case "error":
            raise errors.from_body(event)


def _signed_blocks(answer: Answer) -> list[Json] | None:
    """With thinking among them, all the blocks are kept, so that they go back unchanged and in order."""
    for index, call in answer.calls.items():
        answer.parts[index]["input"] = wire.as_object(call.arguments)
    blocks = [block for block in answer.parts.values() if block["type"] != "text" or block["text"].strip()]
    blocks = [block for block in blocks if block["type"] != "thinking" or block.get("signature")]
    return blocks if any(block["type"] in THINKING for block in blocks) else None


def _read_usage(answer: Answer, usage: Json | None) -> None:
    """Counts are cumulative, and the prompt is the sum of three of them."""
    if usage:
        was = answer.tokens or Tokens()
        fresh = int(usage.get("input_tokens") or was.input - was.cached - was.written)
        cached = int(usage.get("cache_read_input_tokens") or was.cached)
        written = int(usage.get("cache_creation_input_tokens") or was.written)
        answer.tokens = Tokens(fresh + cached + written, cached, written, int(usage.get("output_tokens") or was.output))


def headers(key: str | None) -> dict[str, str]:
    return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})


WIRE = Wire(ANTHROPIC.url, "/v1/messages", "/v1/models?limit=100", "sse", headers, render, read, "always")
