"""Ollama's native chat API."""

import json

from .tokens import output_tokens
from .wire import OPENED, SAID, bearer, encoded, fragments, need, need_keys, need_name, need_text, need_tools, new_id

CONTENT_TYPE = "application/x-ndjson"
KEYS = ("role", "content", "thinking", "images", "tool_calls", "tool_name", "tool_call_id")
DEFAULT_CONTEXT = 4096

key = bearer


def unauthorised(key):
    return {"error": f"unauthorized: {key}"}


def refusal(exchange, refused):
    return {"error": str(refused)}


def fail(error):
    return json.dumps({"error": error.get("message") or json.dumps(error)}) + "\n"


def _context(exchange):
    return min((exchange.body.get("options") or {}).get("num_ctx", DEFAULT_CONTEXT), exchange.window)


def check(exchange):
    """Raise `Refused` for a request that Ollama or a model's template would refuse."""
    body = exchange.body
    waiting = 0
    need(body.get("messages"), "messages: at least one message is required")
    need_tools([tool["function"]["name"] for tool in body.get("tools") or ()])
    for at, message in enumerate(body["messages"]):
        role = message["role"]
        calls = message.get("tool_calls") or ()
        where = f"messages.{at}"
        need_keys(message, KEYS, where)
        need(role in ("system", "user", "assistant", "tool"), f"{where}: unknown role {role!r}")
        need(role != "system" or at == 0, f"{where}: System message must be at the beginning")
        need(isinstance(message.get("content") or "", str), f"{where}.content: must be a string")
        need((role == "tool") == (waiting > 0), f"{where}: each tool call needs one tool message straight after it")
        waiting = waiting - 1 if role == "tool" else len(calls)
        if role != "tool" and not calls:
            need_text(message.get("content"), f"{where}.content")
        for call in calls:
            need_name(call["function"]["name"], f"{where}.tool_calls.function.name")
            need(isinstance(call["function"]["arguments"], dict), f"{where}: arguments must be a JSON object")
    need(not waiting, "messages: each tool call needs one tool message straight after it")
    if body.get("truncate") is False:
        need(exchange.tokens <= _context(exchange), "the input length exceeds the context length")


def stream(exchange, answer):
    """Yield an answer as JSON lines, with the marks OPENED and SAID between them."""

    def line(message, **fields):
        head = {"model": exchange.body.get("model"), "created_at": "2026-01-01T00:00:00Z", "done": False}
        message = {"role": "assistant", "content": "", **message}
        return json.dumps({**head, "message": message, **fields}, ensure_ascii=False) + "\n"

    yield OPENED
    yield from (line({"thinking": piece}) for piece in fragments(answer.thinking))
    yield from (line({"content": piece}) for piece in fragments(answer.text))
    yield SAID
    for index, (name, arguments) in enumerate(answer.calls):
        try:  # Ollama parses calls itself, so they arrive whole or as an error
            function = {"index": index, "name": name, "arguments": json.loads(encoded(arguments))}
        except ValueError as error:
            yield fail({"message": f"error parsing tool call: raw='{arguments}', err={error}"})
            return
        yield line({"tool_calls": [{"id": new_id("call_"), "function": function}]})
    counts = {"prompt_eval_count": min(exchange.tokens, _context(exchange)), "eval_count": output_tokens(answer)}
    yield line({}, done=True, done_reason="length" if answer.finish == "length" else "stop", **counts)
