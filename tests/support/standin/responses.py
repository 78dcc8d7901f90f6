"""OpenAI Responses, without stored state."""

from . import chat
from .tokens import measure, output_tokens
from .wire import (
    OPENED,
    SAID,
    encoded,
    fragments,
    need,
    need_json,
    need_keys,
    need_name,
    need_text,
    need_tools,
    new_id,
    sse,
)

CONTENT_TYPE = "text/event-stream"
KEYS = {
    "message": {"role", "content", "phase"},
    "function_call": {"call_id", "name", "arguments"},
    "function_call_output": {"call_id", "output"},
    "reasoning": {"summary", "content", "encrypted_content"},
}

key = chat.key
unauthorised = chat.unauthorised
refusal = chat.refusal


def fail(error):
    event = {"code": None, "param": None, **error, "type": "error", "sequence_number": 0}
    return sse(event, "error")


def check(exchange):
    """Raise `Refused` for a request that OpenAI would refuse."""
    body = exchange.body
    need(body.get("store") is False, "store: must be set to false")
    need(not body.get("previous_response_id"), "previous_response_id: nothing is stored")
    need(body.get("input"), "input: at least one item is required")
    need_tools([tool["name"] for tool in body.get("tools") or ()])
    items = [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]
    waiting = set()
    seen = set()
    for at, item in enumerate(items):
        kind = item.get("type", "message")
        where = f"input.{at}"
        need(kind in KEYS, f"{where}: unknown type {kind!r}")
        need_keys(item, KEYS[kind] | {"type", "id", "status"}, where)
        if kind == "message":
            _check_message(item, where, leading=at == 0 and not body.get("instructions"))
        elif kind == "reasoning":
            _check_reasoning(exchange, item, items[at + 1 : at + 2], where)
        elif kind == "function_call":
            need(0 < len(item["call_id"]) <= 64, f"{where}.call_id: must have 1 to 64 characters")
            need(item["call_id"] not in seen, f"{where}: duplicate call_id {item['call_id']!r}")
            need_name(item["name"], f"{where}.name")
            need_json(item["arguments"], where)
            waiting.add(item["call_id"])
            seen.add(item["call_id"])
        else:
            need(item["call_id"] in waiting, f"No tool call found for function call output {item['call_id']}.")
            need(isinstance(item["output"], str | list), f"{where}.output: a string or an array is required")
            waiting.remove(item["call_id"])
        need(not waiting or item.get("role") != "user", f"No tool output found for function call {sorted(waiting)}.")
    need(not waiting, f"No tool output found for function call {sorted(waiting)}.")
    reason = "Your input exceeds the context window of this model. Please adjust your input and try again."
    need(exchange.tokens <= exchange.window, reason, "context_length_exceeded")


def _check_message(item, where, leading):
    """Check the role and the parts of one message."""
    role = item["role"]
    content = item["content"]
    need(role in ("user", "assistant", "system", "developer"), f"{where}: unknown role {role!r}")
    need(leading or role in ("user", "assistant"), f"{where}: only one system message, at the beginning")
    if not (isinstance(content, list) and content):
        need_text(content, f"{where}.content")
        return
    allowed = ("output_text", "refusal") if role == "assistant" else ("input_text", "input_image", "input_file")
    for part in content:
        need(part["type"] in allowed, f"{where}.content: Invalid value {part['type']!r}. Supported values: {allowed}")
        if part["type"].endswith("_text"):
            need_text(part["text"], f"{where}.content")


def _check_reasoning(exchange, item, following, where):
    need(item.get("encrypted_content"), f"{where}: Item not found. Items are not persisted when `store` is false.")
    ours = exchange.issued.get(("responses", item["encrypted_content"])) == exchange.body["model"]
    need(ours, f"{where}: The encrypted content could not be verified.", "invalid_encrypted_content")
    need(isinstance(item.get("summary"), list), f"{where}: Missing required parameter: 'summary'.")
    followed = any(it.get("role") == "assistant" or it.get("type") == "function_call" for it in following)
    need(followed, f"{where}: Item of type 'reasoning' was provided without its required following item.")


def stream(exchange, answer):
    """Yield an answer as server-sent events, with the marks OPENED and SAID between them."""
    for number, event in enumerate(_events(exchange, answer)):
        if event in (OPENED, SAID):
            yield event
        else:
            kind = f"response.{event[0]}"
            yield sse({"type": kind, "sequence_number": number, **event[1]}, kind)


def _events(exchange, answer):
    """Yield the kind and the fields of each event of an answer."""
    output = []
    response = {"id": new_id("resp_"), "object": "response", "created_at": 1, "model": exchange.body.get("model")}
    response |= {"output": output, "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    yield "created", {"response": {**response, "status": "in_progress"}}
    yield OPENED
    if answer.thinking is not None:
        yield from _reasoning(output, exchange, answer.thinking)
    if answer.text:
        yield from _message(output, answer.text)
    else:
        yield SAID
    for name, arguments in answer.calls:
        yield from _call(output, name, encoded(arguments))
    usage = {"input_tokens": exchange.tokens, "output_tokens": output_tokens(answer)}
    usage["total_tokens"] = sum(usage.values())
    usage["input_tokens_details"] = {"cached_tokens": answer.cached, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": measure(answer.thinking or "")}
    reason = {None: None, "length": "max_output_tokens", "refusal": "content_filter"}[answer.finish]
    status = "incomplete" if reason else "completed"
    response |= {"status": status, "incomplete_details": reason and {"reason": reason}, "usage": usage}
    yield status, {"response": response}


def _added(output, item):
    output.append(item)
    return "output_item.added", {"output_index": len(output) - 1, "item": item}


def _done(output, **fields):
    output[-1] = {**output[-1], **fields}
    return "output_item.done", {"output_index": len(output) - 1, "item": output[-1]}


def _place(output, **indexes):
    return {"item_id": output[-1]["id"], "output_index": len(output) - 1, **indexes}


def _reasoning(output, exchange, thinking):
    """Yield the events of a reasoning item."""
    secret = new_id("enc_")
    part = {"type": "summary_text", "text": thinking}
    exchange.issued["responses", secret] = exchange.body.get("model")
    yield _added(output, {"id": new_id("rs_"), "type": "reasoning", "summary": []})
    place = _place(output, summary_index=0)
    yield "reasoning_summary_part.added", {**place, "part": {**part, "text": ""}}
    yield from (("reasoning_summary_text.delta", {**place, "delta": piece}) for piece in fragments(thinking))
    yield "reasoning_summary_text.done", {**place, "text": thinking}
    yield "reasoning_summary_part.done", {**place, "part": part}
    yield _done(output, summary=[part], encrypted_content=secret)


def _message(output, text):
    """Yield the events of a message item."""
    item = {"id": new_id("msg_"), "type": "message", "role": "assistant", "status": "in_progress", "content": []}
    yield _added(output, item)
    place = _place(output, content_index=0)
    part = {"type": "output_text", "text": text, "annotations": []}
    yield "content_part.added", {**place, "part": {**part, "text": ""}}
    yield from (("output_text.delta", {**place, "delta": piece, "logprobs": []}) for piece in fragments(text))
    yield SAID
    yield "output_text.done", {**place, "text": text, "logprobs": []}
    yield "content_part.done", {**place, "part": part}
    yield _done(output, status="completed", content=[part])


def _call(output, name, arguments):
    item = {"id": new_id("fc_"), "type": "function_call", "call_id": new_id("call_"), "name": name}
    yield _added(output, {**item, "arguments": "", "status": "in_progress"})
    yield from (("function_call_arguments.delta", {**_place(output), "delta": it}) for it in fragments(arguments))
    yield "function_call_arguments.done", {**_place(output), "arguments": arguments}
    yield _done(output, status="completed", arguments=arguments)
