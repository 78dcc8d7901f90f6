"""OpenAI Responses. Nothing is stored there, so reasoning travels back encrypted."""

from samestream.core.bench.transcript import ModelStep, Transcript, UserStep
from samestream.core.entries import Target, Tokens
from samestream.core.text import Json
from samestream.home.providers import OPENAI
from samestream.models import errors, wire
from samestream.models.wire import Answer, PartialCall, Wire


def render(transcript: Transcript, target: Target) -> Json:
    items: list[Json] = []
    for step in transcript.steps:
        if isinstance(step, UserStep):
            items.append({"role": "user", "content": _with_pictures(step) if step.pictures else step.text})
        else:
            items += _said(step, target, fresh=step.seq > transcript.rewritten)
    body: Json = {"model": target.model, "instructions": transcript.system, "input": items}
    body |= {"stream": True, "store": False, "include": ["reasoning.encrypted_content"]}
    if transcript.tools:
        body["tools"] = [{"type": "function", **function, "strict": False} for function in wire.functions(transcript)]
    if transcript.schema:
        body["text"] = {"format": {"type": "json_schema", **wire.strict_schema(transcript)}}
        body |= {"tool_choice": "none"} if transcript.tools else {}
    if target.max_output:
        body["max_output_tokens"] = target.max_output
    if target.reasoning:
        body["reasoning"] = {"effort": target.reasoning}
    return body


def _with_pictures(step: UserStep) -> list[Json]:
    pictures = [{"type": "input_image", "image_url": wire.data_url(each), "detail": "auto"} for each in step.pictures]
    return [*pictures, {"type": "input_text", "text": step.text}]


def _said(step: ModelStep, target: Target, fresh: bool) -> list[Json]:
    items: list[Json] = (fresh and wire.own(step.native, target)) or []
    if step.text:
        items.append({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step.text}]})
    outputs: list[Json] = []
    for call in step.calls:
        id_, name = wire.call_id(step, call, target), wire.call_name(call)
        items.append({"type": "function_call", "call_id": id_, "name": name, "arguments": wire.call_text(call)})
        outputs.append({"type": "function_call_output", "call_id": id_, "output": call.result.text})
    return items + outputs


def read(answer: Answer, event: Json) -> None:
    match event.get("type", "error"):
        case "response.output_text.delta" | "response.refusal.delta":
            answer.say(event["delta"])
        case "response.output_item.done":
            item = event["item"]
            if item["type"] == "function_call":
                answer.calls[len(answer.calls)] = PartialCall(item["call_id"], item["name"], item["arguments"])
            elif item["type"] == "reasoning" and item.get("encrypted_content"):
                kept = {name: item[name] for name in ("type", "id", "summary", "encrypted_content") if name in item}
                answer.reasoning = [*(answer.reasoning or []), kept]
        case "response.completed" | "response.incomplete":
            reason = (event["response"].get("incomplete_details") or {}).get("reason")
            answer.stop = "refusal" if reason == "content_filter" else "length" if reason else "end"
            if usage := event["response"].get("usage"):
                details = usage.get("input_tokens_details") or {}
                cache = details.get("cached_tokens"), details.get("cache_write_tokens")
                answer.tokens = Tokens(*(int(n or 0) for n in (usage["input_tokens"], *cache, usage["output_tokens"])))
        case "response.failed":
            raise errors.from_body(event["response"])
        case "error":
            raise errors.from_body(event)


WIRE = Wire(OPENAI.url, "/responses", "/models", "sse", wire.bearer, render, read, "always")
