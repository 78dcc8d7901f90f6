"""This module speaks OpenAI's chat completions API, and the dialects of the providers that copy it."""

from samestream.core.bench.steps import AnsweredCall, ModelStep, UserStep
from samestream.core.bench.transcript import Transcript
from samestream.core.entries import StopReason, Target, Tokens
from samestream.core.text import JsonObject
from samestream.home.providers import OPENAI
from samestream.models import error_causes, request_parts
from samestream.models.answer import Answer, PartialCall
from samestream.models.model_error import ModelError
from samestream.models.wire import Wire, bearer_headers

# With these reasons for finishing, the provider has failed in the middle of its answer.
FAILURE_REASONS = ("error", "insufficient_system_resource")
# Any other reason is a normal end.
STOP_REASONS: dict[str, StopReason] = {"length": "length", "content_filter": "refusal"}
# Gemini demands a signature on each round of calls. It accepts this for a round that another model made.
GEMINI_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
# These types of `reasoning_details` arrive in pieces. The value names the field that holds the piece.
STREAMED_DETAIL_FIELDS = {"reasoning.text": "text", "reasoning.summary": "summary"}


def render(transcript: Transcript, target: Target) -> JsonObject:
    """Return the body of a request to /chat/completions."""
    body: JsonObject = {
        "model": target.model,
        "messages": _messages(transcript, target),
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if transcript.tools:
        functions = request_parts.tool_functions(transcript)
        body["tools"] = [{"type": "function", "function": function} for function in functions]
    if transcript.schema:
        body["response_format"] = {"type": "json_schema", "json_schema": request_parts.answer_schema(transcript)}
    if transcript.tools and transcript.forbids_calls:
        body["tool_choice"] = "none"
    if target.max_output:
        limit_field = "max_completion_tokens" if target.dialect == "openai" else "max_tokens"
        body[limit_field] = target.max_output
    if target.dialect == "openai":
        body["store"] = False
    if target.reasoning:
        body["reasoning_effort"] = target.reasoning
    return body


def read_event(answer: Answer, event: JsonObject) -> None:
    """Add one chunk of the stream to the answer. From a server that does not stream, the chunk is the whole answer."""
    if event.get("error") or event.get("object") == "error":
        raise error_causes.from_body(event)
    if event.get("usage"):
        answer.tokens = _count_tokens(event["usage"])
    choices = event.get("choices") or []
    for choice in choices[:1]:
        _read_choice(answer, choice)


def _messages(transcript: Transcript, target: Target) -> list[JsonObject]:
    """Render the system text and each step as messages."""
    messages: list[JsonObject] = [{"role": "system", "content": transcript.system}]
    for step in transcript.steps:
        if isinstance(step, UserStep):
            content = _content_with_pictures(step) if step.pictures else step.text
            messages.append({"role": "user", "content": content})
        elif step.calls:
            messages += _tool_round(step, target)
        else:
            reply: JsonObject = {"role": "assistant", "content": step.text}
            if step.native or target.dialect == "deepseek":
                reply |= _reasoning_fields(step, target)
            messages.append(reply)
    return messages


def _content_with_pictures(step: UserStep) -> list[JsonObject]:
    content: list[JsonObject] = []
    for picture in step.pictures:
        content.append({"type": "image_url", "image_url": {"url": request_parts.picture_url(picture)}})
    content.append({"type": "text", "text": step.text})
    return content


def _tool_round(step: ModelStep, target: Target) -> list[JsonObject]:
    """Render the model's message with its calls, and then a message for each result."""
    calls = []
    results = []
    for call in step.calls:
        rendered_call = _render_call(step, call, target)
        calls.append(rendered_call)
        results.append({"role": "tool", "tool_call_id": rendered_call["id"], "content": call.result.text})
    if target.dialect == "gemini" and not any("extra_content" in rendered_call for rendered_call in calls):
        calls[0]["extra_content"] = GEMINI_NO_SIGNATURE
    message: JsonObject = {"role": "assistant", "content": step.text or None, "tool_calls": calls}
    return [message | _reasoning_fields(step, target), *results]


def _render_call(step: ModelStep, call: AnsweredCall, target: Target) -> JsonObject:
    function = {"name": request_parts.call_name(call), "arguments": request_parts.call_arguments_text(call)}
    fields = {"id": request_parts.call_id(step, call, target), "type": "function", "function": function}
    signature = request_parts.own_reasoning(call.call.native, target) or {}
    return fields | signature


def _reasoning_fields(step: ModelStep, target: Target) -> JsonObject:
    """Return the fields that give the model its own reasoning back."""
    fields: JsonObject = request_parts.own_reasoning(step.native, target) or {}
    if target.dialect == "deepseek":
        # DeepSeek demands this field throughout a turn that called tools, whichever model took that turn.
        return {"reasoning_content": ""} | fields
    return fields


def _count_tokens(usage: JsonObject) -> Tokens:
    details = usage.get("prompt_tokens_details") or {}
    cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")  # The second is DeepSeek's name.
    return Tokens(
        input=int(usage.get("prompt_tokens") or 0),
        cached=int(cached or 0),
        written=int(details.get("cache_write_tokens") or 0),
        output=int(usage.get("completion_tokens") or 0),
    )


def _read_choice(answer: Answer, choice: JsonObject) -> None:
    """Add a choice's text, reasoning and calls to the answer, and note its end."""
    if choice.get("error"):
        raise error_causes.from_body(choice)
    delta = choice.get("delta") or choice.get("message") or {}
    answer.add_text(delta.get("content") or delta.get("refusal"))
    _read_reasoning(answer, delta)
    for fragment in delta.get("tool_calls") or []:
        _read_call_fragment(answer, fragment)
    reason = choice.get("finish_reason")
    if reason in FAILURE_REASONS:
        raise ModelError("overloaded", reason)
    if reason:
        answer.stop = STOP_REASONS.get(reason, "end")


def _read_reasoning(answer: Answer, delta: JsonObject) -> None:
    """Collect reasoning under whichever fields the provider uses, since it must go back under the same ones."""
    answer.reasoning = answer.reasoning or {}
    fields = answer.reasoning
    for name in ("reasoning_content", "reasoning"):
        if isinstance(delta.get(name), str):
            fields[name] = fields.get(name, "") + delta[name]
    for detail in delta.get("reasoning_details") or []:
        _add_reasoning_detail(fields.setdefault("reasoning_details", []), detail)


def _add_reasoning_detail(details: list[JsonObject], detail: JsonObject) -> None:
    """Add one of OpenRouter's `reasoning_details`, or join it to the last if it is that one's next piece."""
    last = details[-1] if details else {}
    text_field = STREAMED_DETAIL_FIELDS.get(detail.get("type", ""))
    continues_last = last.get("type") == detail.get("type") and last.get("index") == detail.get("index")
    if not text_field or not continues_last:
        details.append(detail)
        return
    text = (last.get(text_field) or "") + (detail.get(text_field) or "")
    # A later piece may bring other fields, such as the signature. Its empty fields must not wipe out earlier values.
    last.update({name: value for name, value in detail.items() if value})
    last[text_field] = text


def _read_call_fragment(answer: Answer, fragment: JsonObject) -> None:
    call = _call_for_fragment(answer, fragment.get("index"), fragment.get("id"))
    function = fragment.get("function") or {}
    call.id = str(fragment.get("id") or call.id)
    call.name = str(function.get("name") or call.name)
    call.arguments += function.get("arguments") or ""
    if fragment.get("extra_content"):  # Gemini's signature is in here.
        call.native = {"extra_content": fragment["extra_content"]}


def _call_for_fragment(answer: Answer, index: object, call_id: object) -> PartialCall:
    """Return the call that a fragment continues, or begin a new one.

    Most providers tell calls apart by an index. Gemini gives only ids, and some give every call the same index, so a
    different id always means a different call. `answer.parts` holds the latest call for each index.
    """
    latest: PartialCall | None = answer.parts.get(index)
    if latest is not None:
        has_other_id = call_id and latest.id and call_id != latest.id
        if not has_other_id:
            return latest
    call = None
    if call_id and index is None:
        call = next((earlier for earlier in answer.calls.values() if earlier.id == call_id), None)
    if call is None:
        call = PartialCall()
        answer.add_call(call)
    answer.parts[index] = call
    return call


WIRE = Wire(
    base_url=OPENAI.url,
    path="/chat/completions",
    list_path="/models",
    framing="sse",
    headers=bearer_headers,
    render=render,
    read_event=read_event,
    reply_reasoning="after_tools",
)
