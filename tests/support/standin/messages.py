"""Anthropic Messages."""

import hashlib
import json

from .tokens import output_tokens
from .wire import (
    OPENED,
    SAID,
    bearer,
    encoded,
    fragments,
    need,
    need_keys,
    need_name,
    need_text,
    need_tools,
    new_id,
    sse,
)

CONTENT_TYPE = "text/event-stream"
KEYS = {
    "text": {"text", "citations", "cache_control"},
    "image": {"source", "cache_control"},
    "tool_use": {"id", "name", "input", "caller", "cache_control"},
    "tool_result": {"tool_use_id", "content", "is_error", "cache_control"},
    "thinking": {"thinking", "signature"},
}
BLOCKS = {"user": ("text", "image", "tool_result"), "assistant": ("text", "thinking", "tool_use")}


def key(headers):
    return headers.get("x-api-key") or bearer(headers)


def unauthorised(key):
    return _error({"type": "authentication_error", "message": f"invalid x-api-key: {key}"})


def refusal(exchange, refused):
    return _error({"type": "invalid_request_error", "message": str(refused)})


def fail(error):
    return sse(_error(error), "error")


def _error(error):
    return {"type": "error", "error": error}


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content or ())


def _turns(body):
    """Return the messages as the service reads them: as (role, blocks), with neighbours of one role merged."""
    turns = []
    for message in body["messages"]:
        if not turns or turns[-1][0] != message["role"]:
            turns.append((message["role"], []))
        turns[-1][1].extend(_blocks(message["content"]))
    return turns


def _pick(blocks, kind, field):
    return [block[field] for block in blocks if block["type"] == kind]


def _binding(body, turns):
    """Return a digest of all that a thinking signature binds. Cache markers are no part of it."""

    def bare(blocks):
        return [{name: value for name, value in block.items() if name != "cache_control"} for block in blocks]

    bound = [body.get("model"), bare(_blocks(body.get("system"))), bare(body.get("tools") or ())]
    bound += [(role, bare(blocks)) for role, blocks in turns]
    return hashlib.sha256(json.dumps(bound, sort_keys=True).encode()).hexdigest()


def check(exchange):
    """Raise `Refused` for a request that Anthropic would refuse."""
    body = exchange.body
    need("anthropic-version" in exchange.headers, "anthropic-version: header is required")
    need(isinstance(body.get("max_tokens"), int) and body["max_tokens"] > 0, "max_tokens: Field required")
    need(body.get("messages"), "messages: at least one message is required")
    need_tools([tool["name"] for tool in body.get("tools") or ()])
    need(all("input_schema" in tool for tool in body.get("tools") or ()), "tools.input_schema: Field required")
    for block in _blocks(body.get("system")):
        need_text(block["text"], "system")
    for at, message in enumerate(body["messages"]):
        _check_message(message, f"messages.{at}")
    turns = _turns(body)
    need(turns[0][0] == "user", "messages: the first message must use the user role")
    _check_pairs(turns)
    need(turns[-1][0] == "user", "messages: This model does not support assistant message prefill")
    markable = [body, *_blocks(body.get("system")), *(body.get("tools") or ()), *(b for _, bs in turns for b in bs)]
    markers = len([block for block in markable if block.get("cache_control")])
    need(markers <= 4, f"A maximum of 4 blocks with cache_control may be provided. Found {markers}.")
    _check_thinking(exchange, turns)
    tokens = exchange.tokens
    window = exchange.window
    need(tokens <= window, f"prompt is too long: {tokens} tokens > {window} maximum")


def _check_message(message, where):
    """Check the role and the blocks of one message."""
    need_keys(message, ("role", "content"), where)
    need(message["role"] in BLOCKS, f"{where}: Unexpected role {message['role']!r}")
    need(message["content"], f"{where}: all messages must have non-empty content")
    for block in _blocks(message["content"]):
        kind = block["type"]
        need(kind in BLOCKS[message["role"]], f"{where}: a {kind!r} block is not allowed in this role")
        need_keys(block, KEYS[kind] | {"type"}, f"{where}.{kind}")
        if kind == "text":
            need_text(block["text"], where)
        elif kind == "tool_use":
            need_name(block["id"], f"{where}.tool_use.id")
            need_name(block["name"], f"{where}.tool_use.name")
            need(isinstance(block["input"], dict), f"{where}.tool_use.input: Input should be a valid dictionary")
        elif kind == "tool_result":
            need(block.get("content") or not block.get("is_error"), f"{where}: content cannot be empty if `is_error`")
            for text in _pick(_blocks(block.get("content") or None), "text", "text"):
                need_text(text, f"{where}.tool_result")


def _check_pairs(turns):
    """Check that each call has one result, at the start of the next turn."""
    waiting = []
    seen = []
    for at, (_, blocks) in enumerate([*turns, ("user", [])]):
        results = _pick(blocks, "tool_result", "tool_use_id")
        where = f"messages.{at}"
        orphans = sorted(set(results) - set(waiting))
        missing = sorted(set(waiting) - set(results))
        need(not orphans, f"{where}: unexpected `tool_use_id` found in `tool_result` blocks: {orphans}")
        need(not missing, f"{where}: `tool_use` ids without `tool_result` blocks immediately after: {missing}")
        need(len(results) == len(waiting), f"{where}: each `tool_use` must have a single result")
        leading = _pick(blocks[: len(results)], "tool_result", "tool_use_id")
        need(leading == results, f"{where}: `tool_result` blocks must come before any other content")
        waiting = _pick(blocks, "tool_use", "id")
        seen += waiting
        need(len(set(seen)) == len(seen), f"{where}: `tool_use` ids must be unique")


def _check_thinking(exchange, turns):
    """Check that thinking comes back unchanged, in the conversation that it was signed for."""
    body = exchange.body
    issued = exchange.issued
    asked = (at for at, (role, blocks) in enumerate(turns) if role == "user" and blocks[0]["type"] != "tool_result")
    round_start = max(asked)
    for at, (_, blocks) in enumerate(turns):
        where = f"messages.{at}"
        for block in (block for block in blocks if block["type"] == "thinking"):
            thinking, binding = issued.get(("thinking", block["signature"]), (None, None))
            need(thinking == block["thinking"], f"{where}: Invalid `signature` in `thinking` block")
            same = binding == _binding(body, turns[:at])
            need(same, f"{where}: Invalid `signature` in `thinking` block. It is bound to a different conversation.")
        for call in _pick(blocks, "tool_use", "id") if at > round_start else ():
            model, signature = issued.get(("tool_use", call), (None, None))
            carried = model != body["model"] or signature in _pick(blocks, "thinking", "signature")
            need(carried, f"{where}: in an open tool round the assistant turn must keep its `thinking` block")


def _event(kind, **fields):
    return sse({"type": kind, **fields}, kind)


def _block(index, start, deltas):
    yield _event("content_block_start", index=index, content_block=start)
    yield from (_event("content_block_delta", index=index, delta=delta) for delta in deltas)
    if start["type"] == "text":
        yield SAID
    yield _event("content_block_stop", index=index)


def stream(exchange, answer):
    """Yield an answer as server-sent events, with the marks OPENED and SAID between them."""
    body = exchange.body
    index = 0
    signature = None
    usage = {"input_tokens": max(exchange.tokens - answer.cached, 0), "output_tokens": 1}
    usage |= {"cache_read_input_tokens": answer.cached, "cache_creation_input_tokens": 0}
    message = {"id": new_id("msg_"), "type": "message", "role": "assistant", "model": body.get("model"), "content": []}
    yield _event("message_start", message={**message, "stop_reason": None, "stop_sequence": None, "usage": usage})
    yield _event("ping")
    yield OPENED
    if answer.thinking is not None:
        signature = new_id("sig_")
        exchange.issued["thinking", signature] = answer.thinking, _binding(body, _turns(body))
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in fragments(answer.thinking)]
        deltas.append({"type": "signature_delta", "signature": signature})
        yield from _block(index, {"type": "thinking", "thinking": "", "signature": ""}, deltas)
        index += 1
    if answer.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in fragments(answer.text)]
        yield from _block(index, {"type": "text", "text": ""}, deltas)
        index += 1
    else:
        yield SAID
    for at, (name, arguments) in enumerate(answer.calls, index):
        call = {"type": "tool_use", "id": new_id("toolu_"), "name": name, "input": {}}
        if signature:
            exchange.issued["tool_use", call["id"]] = body.get("model"), signature
        pieces = ["", *fragments(encoded(arguments or ""))]  # a call with no arguments streams no JSON at all
        yield from _block(at, call, [{"type": "input_json_delta", "partial_json": piece} for piece in pieces])
    reasons = {None: "tool_use" if answer.calls else "end_turn", "length": "max_tokens", "refusal": "refusal"}
    delta = {"stop_reason": reasons[answer.finish], "stop_sequence": None}
    yield _event("message_delta", delta=delta, usage={**usage, "output_tokens": output_tokens(answer)})
    yield _event("message_stop")
