"""Ollama's own API. Unlike its /v1, it can set the window, and can refuse a long prompt rather than cut it."""

import json

from samestream.core.bench.transcript import Transcript, UserStep
from samestream.core.entries import Target, Tokens
from samestream.core.text import Json, loads
from samestream.home.providers import OLLAMA
from samestream.models import errors, wire
from samestream.models.wire import Answer, PartialCall, Wire


def render(transcript: Transcript, target: Target) -> Json:
    messages: list[Json] = [{"role": "system", "content": transcript.system}]
    for step in transcript.steps:
        messages.append({"role": "user" if isinstance(step, UserStep) else "assistant", "content": step.text})
        if isinstance(step, UserStep) and step.pictures:
            messages[-1]["images"] = list(map(wire.encoded, step.pictures))
        if not isinstance(step, UserStep) and step.calls:
            calls = [{"function": {"name": wire.call_name(c), "arguments": wire.call_input(c)}} for c in step.calls]
            messages[-1] |= {"tool_calls": calls} | (wire.own(step.native, target) or {})
            messages += [{"role": "tool", "tool_name": wire.call_name(c), "content": c.result.text} for c in step.calls]
    body: Json = {"model": target.model, "messages": messages, "stream": True, "truncate": False, "shift": False}
    body["options"] = {"num_ctx": target.window, "num_predict": target.reserve}
    if transcript.tools:
        body["tools"] = [{"type": "function", "function": function} for function in wire.functions(transcript)]
    if transcript.schema:
        body["format"] = loads(transcript.schema)
    if target.reasoning:
        body["think"] = target.reasoning != "none" and target.reasoning
    return body


def read(answer: Answer, event: Json) -> None:
    if event.get("error"):
        raise errors.from_body(event)
    message = event.get("message") or {}
    answer.say(message.get("content"))
    if thinking := message.get("thinking"):
        answer.reasoning = {"thinking": (answer.reasoning or {}).get("thinking", "") + thinking}
    for call in message.get("tool_calls") or []:
        arguments = json.dumps(call["function"]["arguments"], ensure_ascii=False)
        answer.calls[len(answer.calls)] = PartialCall(call.get("id") or "", call["function"]["name"], arguments)
    if event.get("done"):
        answer.stop = "length" if event.get("done_reason") == "length" else "end"
        answer.tokens = Tokens(int(event.get("prompt_eval_count") or 0), output=int(event.get("eval_count") or 0))


WIRE = Wire(OLLAMA.url, "/api/chat", "/api/tags", "lines", wire.bearer, render, read, "never")
