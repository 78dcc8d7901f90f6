"""OpenAI chat completions, and the providers that copy it."""

from samestream.core.bench.transcript import AnsweredCall, ModelStep, Transcript, UserStep
from samestream.core.entries import StopReason, Target, Tokens
from samestream.core.text import Json
from samestream.home.providers import OPENAI
from samestream.models import errors, wire
from samestream.models.wire import Answer, ModelError, PartialCall, Wire

STOPS: dict[str, StopReason] = {"length": "length", "content_filter": "refusal"}
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def render(transcript: Transcript, target: Target) -> Json:
    messages: list[Json] = [{"role": "system", "content": transcript.system}]
    for step in transcript.steps:
        if isinstance(step, UserStep):
            messages.append({"role": "user", "content": _with_pictures(step) if step.pictures else step.text})
        elif step.calls:
            messages += _tool_round(step, target)
        else:
            said: Json = {"role": "assistant", "content": step.text}
            messages.append(said | _reasoning(step, target) if step.native or target.dialect == "deepseek" else said)
    body: Json = {"model": target.model, "messages": messages, "stream": True}
    body["stream_options"] = {"include_usage": True}
    if transcript.tools:
        body["tools"] = [{"type": "function", "function": function} for function in wire.functions(transcript)]
    if transcript.schema:
        body["response_format"] = {"type": "json_schema", "json_schema": wire.strict_schema(transcript)}
        body |= {"tool_choice": "none"} if transcript.tools else {}
    if target.max_output:
        body["max_completion_tokens" if target.dialect == "openai" else "max_tokens"] = target.max_output
    if target.dialect == "openai":
        body["store"] = False
    if target.reasoning:
        body["reasoning_effort"] = target.reasoning
    return body


def _with_pictures(step: UserStep) -> list[Json]:
    pictures = [{"type": "image_url", "image_url": {"url": wire.data_url(each)}} for each in step.pictures]
    return [*pictures, {"type": "text", "text": step.text}]


def _tool_round(step: ModelStep, target: Target) -> list[Json]:
    calls = [_call(step, call, target) for call in step.calls]
    message: Json = {"role": "assistant", "content": step.text or None, "tool_calls": calls}
    if target.dialect == "gemini" and not any("extra_content" in call for call in calls):
        calls[0]["extra_content"] = UNSIGNED
    results = [
        {"role": "tool", "tool_call_id": sent["id"], "content": call.result.text}
        for sent, call in zip(calls, step.calls, strict=True)
    ]
    return [message | _reasoning(step, target), *results]


def _reasoning(step: ModelStep, target: Target) -> Json:
    """DeepSeek demands the field throughout a turn that called tools, whichever model took that turn."""
    own: Json = (step.native and wire.own(step.native, target)) or {}
    return {"reasoning_content": ""} | own if target.dialect == "deepseek" else own


def _call(step: ModelStep, call: AnsweredCall, target: Target) -> Json:
    function = {"name": wire.call_name(call), "arguments": wire.call_text(call)}
    plain = {"id": wire.call_id(step, call, target), "type": "function", "function": function}
    return plain | (wire.own(call.call.native, target) or {})


def read(answer: Answer, event: Json) -> None:
    if event.get("error") or event.get("object") == "error":
        raise errors.from_body(event)
    if usage := event.get("usage"):
        details = usage.get("prompt_tokens_details") or {}
        cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
        counts = usage.get("prompt_tokens"), cached, details.get("cache_write_tokens"), usage.get("completion_tokens")
        answer.tokens = Tokens(*(int(count or 0) for count in counts))
    for choice in (event.get("choices") or [])[:1]:
        if choice.get("error"):
            raise errors.from_body(choice)
        delta = choice.get("delta") or choice.get("message") or {}
        answer.say(delta.get("content") or delta.get("refusal"))
        _read_reasoning(answer, delta)
        for fragment in delta.get("tool_calls") or []:
            _read_call(answer, fragment)
        if (reason := choice.get("finish_reason")) in ("error", "insufficient_system_resource"):
            raise ModelError("overloaded", reason)
        if reason:
            answer.stop = STOPS.get(reason, "end")


def _read_reasoning(answer: Answer, delta: Json) -> None:
    kept = answer.reasoning = answer.reasoning or {}
    for name in ("reasoning_content", "reasoning"):
        if isinstance(delta.get(name), str):
            kept[name] = kept.get(name, "") + delta[name]
    for detail in delta.get("reasoning_details") or []:
        details = kept.setdefault("reasoning_details", [])
        last = details[-1] if details else {}
        piece = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type"))
        if piece and (last.get("type"), last.get("index")) == (detail["type"], detail.get("index")):
            text = (last.get(piece) or "") + (detail.get(piece) or "")
            last |= {name: value for name, value in detail.items() if value} | {piece: text}
        else:
            details.append(detail)


def _read_call(answer: Answer, fragment: Json) -> None:
    """Most providers number their fragments. Gemini gives ids only, and some give every call the same number."""
    index, given = fragment.get("index"), fragment.get("id")
    call = answer.parts.get(index)
    if call is None or (given and call.id and given != call.id):
        known = (other for other in answer.calls.values() if given and other.id == given and index is None)
        call = answer.parts[index] = next(known, None) or answer.calls.setdefault(len(answer.calls), PartialCall())
    function = fragment.get("function") or {}
    call.id, call.name = str(given or call.id), str(function.get("name") or call.name)
    call.arguments += function.get("arguments") or ""
    if fragment.get("extra_content"):
        call.native = {"extra_content": fragment["extra_content"]}


WIRE = Wire(OPENAI.url, "/chat/completions", "/models", "sse", wire.bearer, render, read, "after_tools")
