"""This module speaks Ollama's own API.

Unlike Ollama's copy of OpenAI's API, it can set the window, and can refuse a long prompt rather than cut it.
"""

import json

from samestream.core.bench.steps import ModelStep, UserStep
from samestream.core.bench.transcript import Transcript
from samestream.core.entries import Target, Tokens
from samestream.core.text import JsonObject, parse_json
from samestream.home.providers import OLLAMA
from samestream.models import error_causes, request_parts
from samestream.models.answer import Answer, PartialCall
from samestream.models.wire import Wire, bearer_headers


def render(transcript: Transcript, target: Target) -> JsonObject:
    """Return the body of a request to /api/chat."""
    body: JsonObject = {
        "model": target.model,
        "messages": _messages(transcript, target),
        "stream": True,
        # With these two off, a prompt that does not fit is an error, and nothing is dropped from it silently.
        "truncate": False,
        "shift": False,
        "options": {"num_ctx": target.window, "num_predict": target.reserve},
    }
    # Ollama cannot be told to call none of its tools, so they are left out, unless a schema rules out calls.
    if transcript.tools and (transcript.schema or not transcript.forbids_calls):
        functions = request_parts.tool_functions(transcript)
        body["tools"] = [{"type": "function", "function": function} for function in functions]
    if transcript.schema:
        body["format"] = parse_json(transcript.schema)
    if target.reasoning:
        body["think"] = False if target.reasoning == "none" else target.reasoning
    return body


def read_event(answer: Answer, event: JsonObject) -> None:
    """Add one line of the stream to the answer. Text and thinking come in pieces, but each call comes whole."""
    if event.get("error"):
        raise error_causes.from_body(event)
    message = event.get("message") or {}
    answer.add_text(message.get("content"))
    if message.get("thinking"):
        earlier_thinking = answer.reasoning["thinking"] if answer.reasoning else ""
        answer.reasoning = {"thinking": earlier_thinking + message["thinking"]}
    for call in message.get("tool_calls") or []:
        function = call["function"]
        arguments = json.dumps(function["arguments"], ensure_ascii=False)
        answer.add_call(PartialCall(call.get("id") or "", function["name"], arguments))
    if event.get("done"):
        answer.stop = "length" if event.get("done_reason") == "length" else "end"
        answer.tokens = Tokens(
            input=int(event.get("prompt_eval_count") or 0),
            output=int(event.get("eval_count") or 0),
        )


def _messages(transcript: Transcript, target: Target) -> list[JsonObject]:
    """Render the system text and each step as messages."""
    messages: list[JsonObject] = [{"role": "system", "content": transcript.system}]
    for step in transcript.steps:
        if isinstance(step, UserStep):
            message: JsonObject = {"role": "user", "content": step.text}
            if step.pictures:
                message["images"] = [request_parts.picture_base64(picture) for picture in step.pictures]
            messages.append(message)
        elif step.calls:
            messages += _tool_round(step, target)
        else:
            messages.append({"role": "assistant", "content": step.text})
    return messages


def _tool_round(step: ModelStep, target: Target) -> list[JsonObject]:
    """Render the model's message with its calls, then their results, which name their tool instead of an id."""
    calls = []
    results = []
    for call in step.calls:
        name = request_parts.call_name(call)
        calls.append({"function": {"name": name, "arguments": request_parts.call_arguments(call)}})
        results.append({"role": "tool", "tool_name": name, "content": call.result.text})
    message: JsonObject = {"role": "assistant", "content": step.text, "tool_calls": calls}
    reasoning = request_parts.own_reasoning(step.native, target) or {}
    return [message | reasoning, *results]


WIRE = Wire(
    base_url=OLLAMA.url,
    path="/api/chat",
    list_path="/api/tags",
    framing="lines",
    headers=bearer_headers,
    render=render,
    read_event=read_event,
    reply_reasoning="never",
)
