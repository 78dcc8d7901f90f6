"""The stand-in's tokeniser: four ASCII characters to a token, and one token for any other character."""

import json

from .wire import encoded

TEXT_KEYS = ("text", "content", "thinking", "arguments", "input", "output", "tool_calls", "function")


def measure(text):
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain // 4) + len(text) - plain


def texts(node):
    """Yield the strings of a request that count as tokens."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for child in node:
            yield from texts(child)
    elif isinstance(node, dict):
        for key, child in node.items():
            if key in TEXT_KEYS:
                is_arguments = key in ("arguments", "input") and isinstance(child, dict)
                yield from texts(json.dumps(child, ensure_ascii=False) if is_arguments else child)


def prompt_tokens(body):
    tools = json.dumps(body["tools"], ensure_ascii=False) if body.get("tools") else ""
    return measure("".join(texts([body.get(key) for key in ("system", "instructions", "messages", "input")])) + tools)


def output_tokens(answer):
    return measure(answer.text + (answer.thinking or "") + "".join(encoded(call[1]) for call in answer.calls))
