"""This module speaks OpenAI's Responses API.

The provider is told to store nothing. It sends the model's reasoning encrypted instead, to be given back later.
"""

from samestream.core.bench.steps import ModelStep, UserStep
from samestream.core.bench.transcript import Transcript
from samestream.core.entries import StopReason, Target, Tokens
from samestream.core.text import JsonObject
from samestream.home.providers import OPENAI
from samestream.models import error_causes, request_parts
from samestream.models.answer import Answer, PartialCall
from samestream.models.wire import Wire, bearer_headers

# Only these fields of a reasoning item are stored and sent back.
REASONING_FIELDS = ("type", "id", "summary", "encrypted_content")


def render(transcript: Transcript, target: Target) -> JsonObject:
    """Return the body of a request to /responses."""
    body: JsonObject = {
        "model": target.model,
        "instructions": transcript.system,
        "input": _input_items(transcript, target),
        "stream": True,
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    if transcript.tools:
        functions = request_parts.tool_functions(transcript)
        body["tools"] = [{"type": "function", **function, "strict": False} for function in functions]
    if transcript.schema:
        body["text"] = {"format": {"type": "json_schema", **request_parts.answer_schema(transcript)}}
    if transcript.tools and transcript.forbids_calls:
        body["tool_choice"] = "none"
    if target.max_output:
        body["max_output_tokens"] = target.max_output
    if target.reasoning:
        body["reasoning"] = {"effort": target.reasoning}
    return body


def read_event(answer: Answer, event: JsonObject) -> None:
    """Add one event of the stream to the answer. Text is read in pieces, but calls and reasoning only when whole."""
    match event.get("type", "error"):
        case "response.output_text.delta" | "response.refusal.delta":
            answer.add_text(event["delta"])
        case "response.output_item.done":
            _read_item(answer, event["item"])
        case "response.completed" | "response.incomplete":
            response = event["response"]
            answer.stop = _stop_reason(response)
            if response.get("usage"):
                answer.tokens = _count_tokens(response["usage"])
        case "response.failed":
            raise error_causes.from_body(event["response"])
        case "error":
            raise error_causes.from_body(event)


def _input_items(transcript: Transcript, target: Target) -> list[JsonObject]:
    """Render each step as items of the input."""
    items: list[JsonObject] = []
    for step in transcript.steps:
        if isinstance(step, UserStep):
            content = _content_with_pictures(step) if step.pictures else step.text
            items.append({"role": "user", "content": content})
            continue
        # Reasoning from before the bench was last rewritten belongs to another conversation, so it is left out.
        if step.seq > transcript.rewritten:
            items += request_parts.own_reasoning(step.native, target) or []
        items += _assistant_items(step, target)
    return items


def _content_with_pictures(step: UserStep) -> list[JsonObject]:
    content: list[JsonObject] = []
    for picture in step.pictures:
        content.append({"type": "input_image", "image_url": request_parts.picture_url(picture), "detail": "auto"})
    content.append({"type": "input_text", "text": step.text})
    return content


def _assistant_items(step: ModelStep, target: Target) -> list[JsonObject]:
    """Render what the model said, then all its calls, then all their results."""
    items: list[JsonObject] = []
    if step.text:
        items.append({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step.text}]})
    results: list[JsonObject] = []
    for call in step.calls:
        call_id = request_parts.call_id(step, call, target)
        name = request_parts.call_name(call)
        arguments = request_parts.call_arguments_text(call)
        items.append({"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments})
        results.append({"type": "function_call_output", "call_id": call_id, "output": call.result.text})
    return items + results


def _read_item(answer: Answer, item: JsonObject) -> None:
    if item["type"] == "function_call":
        answer.add_call(PartialCall(item["call_id"], item["name"], item["arguments"]))
    elif item["type"] == "reasoning" and item.get("encrypted_content"):
        stored_item = {name: item[name] for name in REASONING_FIELDS if name in item}
        earlier_items = answer.reasoning or []
        answer.reasoning = [*earlier_items, stored_item]


def _stop_reason(response: JsonObject) -> StopReason:
    details = response.get("incomplete_details") or {}
    reason = details.get("reason")
    if reason == "content_filter":
        return "refusal"
    return "length" if reason else "end"


def _count_tokens(usage: JsonObject) -> Tokens:
    details = usage.get("input_tokens_details") or {}
    return Tokens(
        input=int(usage["input_tokens"] or 0),
        cached=int(details.get("cached_tokens") or 0),
        written=int(details.get("cache_write_tokens") or 0),
        output=int(usage["output_tokens"] or 0),
    )


WIRE = Wire(
    base_url=OPENAI.url,
    path="/responses",
    list_path="/models",
    framing="sse",
    headers=bearer_headers,
    render=render,
    read_event=read_event,
    reply_reasoning="always",
)
