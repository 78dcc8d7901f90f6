"""This module speaks Anthropic's Messages API, with its cache markers and its signed thinking."""

from msgspec.structs import replace

from samestream.core.bench.steps import AnsweredCall, ModelStep, UserStep, with_calls_as_text
from samestream.core.bench.transcript import Transcript
from samestream.core.entries import StopReason, Target, Tokens
from samestream.core.text import JsonObject, parse_json
from samestream.home.providers import ANTHROPIC
from samestream.models import error_causes, request_parts
from samestream.models.answer import Answer, PartialCall, parse_call_arguments
from samestream.models.wire import Wire

API_VERSION = "2023-06-01"
# The provider caches the prompt up to each block that carries this.
CACHE_MARKER = {"type": "ephemeral"}
THINKING_BLOCK_TYPES = ("thinking", "redacted_thinking")
# These fields of a block arrive in pieces, which are joined.
STREAMED_FIELDS = ("text", "thinking", "signature")
# Any other reason is a normal end.
STOP_REASONS: dict[str, StopReason] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


def request_headers(key: str | None) -> dict[str, str]:
    """Return the API's version, which every request must name, and the key if there is one."""
    headers = {"anthropic-version": API_VERSION}
    if key:
        headers["x-api-key"] = key
    return headers


def render(transcript: Transcript, target: Target) -> JsonObject:
    """Return the body of a request to /v1/messages."""
    body: JsonObject = {"model": target.model, "max_tokens": target.reserve, "stream": True}
    if transcript.tools:
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": request_parts.tool_schema(tool)}
            for tool in transcript.tools
        ]
    # An answer that follows a schema can hold no call anyway.
    if transcript.tools and transcript.forbids_calls and not transcript.schema:
        body["tool_choice"] = {"type": "none"}
    if target.reasoning:
        body["thinking"] = {"type": "adaptive"}
        body["output_config"] = {"effort": target.reasoning}
    if transcript.schema:
        output_config = body.setdefault("output_config", {})
        output_config["format"] = {"type": "json_schema", "schema": parse_json(transcript.schema)}
    body["system"] = [{"type": "text", "text": transcript.system, "cache_control": CACHE_MARKER}]
    body["messages"] = _messages(transcript, target)
    _add_cache_markers(body["messages"])
    return body


def read_event(answer: Answer, event: JsonObject) -> None:
    """Add one event of the stream to the answer. The answer's content blocks are built up in `answer.parts`."""
    match event.get("type", "error"):
        case "message_start":
            _read_usage(answer, event["message"].get("usage"))
        case "content_block_start":
            _start_block(answer, event["index"], event["content_block"])
        case "content_block_delta":
            _extend_block(answer, event["index"], event["delta"])
        case "message_delta":
            _read_usage(answer, event.get("usage"))
            reason = event["delta"].get("stop_reason")
            if reason:
                answer.stop = STOP_REASONS.get(reason, "end")
                answer.reasoning = _signed_blocks(answer)
        case "error":
            raise error_causes.from_body(event)


def _messages(transcript: Transcript, target: Target) -> list[JsonObject]:
    """Render the steps as messages. The results of tools are blocks of a user message."""
    messages: list[JsonObject] = []
    for step in _without_stale_thinking(transcript, target):
        if isinstance(step, UserStep):
            pictures = map(_picture_block, step.pictures)
            _add_blocks(messages, "user", [*pictures, {"type": "text", "text": step.text}])
        else:
            _add_blocks(messages, "assistant", _assistant_blocks(step, target))
            _add_blocks(messages, "user", [_result_block(step, call, target) for call in step.calls])
    return messages


def _without_stale_thinking(transcript: Transcript, target: Target) -> list[UserStep | ModelStep]:
    """Return the steps without the thinking from before the bench was last rewritten.

    A signature covers everything that came before it, so the provider refuses such thinking. It also refuses a tool
    round that is still open and has lost its thinking. The rounds that the rewrite fell in therefore become text.
    """
    newest_first: list[UserStep | ModelStep] = []
    in_open_round = True  # Going back from the rewrite, this holds until a step of the model's has no calls.
    for step in reversed(transcript.steps):
        if isinstance(step, UserStep) or step.seq > transcript.rewritten:
            newest_first.append(step)
            continue
        if not step.calls:
            in_open_round = False
        if in_open_round and request_parts.own_reasoning(step.native, target):
            newest_first += reversed(with_calls_as_text(step))
        elif step.native:
            newest_first.append(replace(step, native=None))
        else:
            newest_first.append(step)
    return newest_first[::-1]


def _add_blocks(messages: list[JsonObject], role: str, blocks: list[JsonObject]) -> None:
    """Add the blocks to the last message if that has the same role, so that the roles alternate."""
    if messages and messages[-1]["role"] == role:
        messages[-1]["content"] += blocks
    elif blocks:
        messages.append({"role": role, "content": blocks})


def _add_cache_markers(messages: list[JsonObject]) -> None:
    """Mark the ends of the last two user messages.

    The earlier marker finds what the last request cached, however many blocks came since. The later caches this one.
    """
    user_messages = [message for message in messages if message["role"] == "user"]
    for message in user_messages[-2:]:
        message["content"][-1]["cache_control"] = CACHE_MARKER


def _picture_block(picture: bytes) -> JsonObject:
    source = {"type": "base64", "media_type": "image/jpeg", "data": request_parts.picture_base64(picture)}
    return {"type": "image", "source": source}


def _assistant_blocks(step: ModelStep, target: Target) -> list[JsonObject]:
    """Render a step of the model's. If it has signed thinking, its stored blocks go back just as they came."""
    signed_blocks: list[JsonObject] | None = request_parts.own_reasoning(step.native, target)
    if signed_blocks:
        return signed_blocks
    blocks: list[JsonObject] = []
    if step.text:
        blocks.append({"type": "text", "text": step.text})
    for call in step.calls:
        blocks.append(_call_block(step, call, target))
    return blocks


def _call_block(step: ModelStep, call: AnsweredCall, target: Target) -> JsonObject:
    return {
        "type": "tool_use",
        "id": request_parts.call_id(step, call, target),
        "name": request_parts.call_name(call),
        "input": request_parts.call_arguments(call),
    }


def _result_block(step: ModelStep, call: AnsweredCall, target: Target) -> JsonObject:
    block: JsonObject = {
        "type": "tool_result",
        "tool_use_id": request_parts.call_id(step, call, target),
        "content": call.result.text,
    }
    if call.result.outcome != "done":
        block["is_error"] = True
    return block


def _start_block(answer: Answer, index: int, block: JsonObject) -> None:
    answer.parts[index] = block
    answer.add_text(block.get("text"))
    if block["type"] == "tool_use":
        answer.calls[index] = PartialCall(block["id"], block["name"])


def _extend_block(answer: Answer, index: int, delta: JsonObject) -> None:
    block = answer.parts[index]
    answer.add_text(delta.get("text"))
    for name in STREAMED_FIELDS:
        if name in delta:
            block[name] = block.get(name, "") + delta[name]
    if "partial_json" in delta:
        answer.calls[index].arguments += delta["partial_json"]


def _signed_blocks(answer: Answer) -> list[JsonObject] | None:
    """Return the answer's blocks if there is thinking among them, and otherwise None.

    Text and calls are kept with the thinking, because the provider wants them all back unchanged and in order.
    """
    for index, call in answer.calls.items():
        answer.parts[index]["input"] = parse_call_arguments(call.arguments)
    blocks = [block for block in answer.parts.values() if _may_go_back(block)]
    if any(block["type"] in THINKING_BLOCK_TYPES for block in blocks):
        return blocks
    return None


def _may_go_back(block: JsonObject) -> bool:
    """Tell whether a request may hold this block. The provider refuses blank text and unsigned thinking."""
    if block["type"] == "text":
        return bool(block["text"].strip())
    if block["type"] == "thinking":
        return bool(block.get("signature"))
    return True


def _read_usage(answer: Answer, usage: JsonObject | None) -> None:
    """Update the token counts. Each is a total so far, and one that an event leaves out keeps its earlier value."""
    if not usage:
        return
    earlier = answer.tokens or Tokens()
    # Anthropic counts the prompt in three separate parts, where `Tokens.input` is the whole of it.
    earlier_uncached = earlier.input - earlier.cached - earlier.written
    uncached = int(usage.get("input_tokens") or earlier_uncached)
    cached = int(usage.get("cache_read_input_tokens") or earlier.cached)
    written = int(usage.get("cache_creation_input_tokens") or earlier.written)
    output = int(usage.get("output_tokens") or earlier.output)
    answer.tokens = Tokens(input=uncached + cached + written, cached=cached, written=written, output=output)


WIRE = Wire(
    base_url=ANTHROPIC.url,
    path="/v1/messages",
    list_path="/v1/models?limit=100",
    framing="sse",
    headers=request_headers,
    render=render,
    read_event=read_event,
    reply_reasoning="always",
)
