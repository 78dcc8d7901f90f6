"""OpenAI chat completions, and the ways in which its compatibles differ."""

from .tokens import measure, output_tokens
from .wire import (
    OPENED,
    SAID,
    bearer,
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
FLAVOURS = (None, "deepseek", "gemini", "openrouter", "vllm", "ollama")
SKIP_SIGNATURE = "skip_thought_signature_validator"
KEYS = {
    "system": {"role", "content", "name"},
    "user": {"role", "content", "name"},
    "assistant": {"role", "content", "name", "refusal", "tool_calls"},
    "tool": {"role", "content", "tool_call_id"},
}
REASONING = {  # the first key is the one that carries the text
    "deepseek": ("reasoning_content",),
    "openrouter": ("reasoning", "reasoning_details"),
    "vllm": ("reasoning",),
    "ollama": ("reasoning",),
}

key = bearer


def unauthorised(key):
    return _error(f"Incorrect API key provided: {key}.", "invalid_api_key")


def refusal(exchange, refused):
    """Return the body of a refusal, in the shape that the flavour gives it."""
    if exchange.flavour == "gemini":
        return [{"error": {"code": 400, "message": str(refused), "status": "INVALID_ARGUMENT"}}]
    if exchange.flavour == "openrouter":
        return {"error": {"code": 400, "message": str(refused)}}
    return _error(str(refused), refused.code)


def _error(message, code):
    return {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": code}}


def fail(error):
    return sse({"error": error})


def check(exchange):
    """Raise `Refused` for a request that OpenAI or the flavour would refuse."""
    body = exchange.body
    need(body.get("messages"), "messages: at least one message is required")
    need(body.get("tools") != [], "tools: an empty array is not allowed")
    need_tools([tool["function"]["name"] for tool in body.get("tools") or ()])
    if body.get("tools") and body["model"].startswith("gpt-5.6"):
        need(body.get("reasoning_effort") == "none", "Function tools need reasoning_effort 'none', or /v1/responses")
    _check_order(body["messages"])
    turn = max((at for at, message in enumerate(body["messages"]) if message["role"] == "user"), default=-1)
    for at, message in enumerate(body["messages"]):
        _check_message(exchange.flavour, message, f"messages.{at}")
        if message.get("tool_calls"):
            _check_reasoning(exchange, message, f"messages.{at}", current=at > turn)
    if exchange.flavour == "deepseek":
        _check_tool_turns(exchange.body["messages"])
    _check_size(exchange)


def _check_order(messages):
    """Check that roles alternate, and that each call has one result straight after it."""
    waiting = set()
    seen = set()
    before = None
    for at, message in enumerate(messages):
        role = message["role"]
        where = f"messages.{at}"
        need(role in KEYS, f"{where}: unknown role {role!r}")
        need(role != "system" or at == 0, f"{where}: System message must be at the beginning")
        if role == "tool":
            need(message["tool_call_id"] in waiting, f"{where}: a 'tool' message must answer a preceding 'tool_calls'")
            waiting.remove(message["tool_call_id"])
        else:
            need(not waiting, f"{where}: tool_call_ids did not have response messages: {sorted(waiting)}")
            need(role != before, f"{where}: Conversation roles must alternate user/assistant")
        for call in message.get("tool_calls") or ():
            need(call["id"] not in seen, f"{where}: duplicate tool call id {call['id']!r}")
            waiting.add(call["id"])
            seen.add(call["id"])
        before = role
    need(not waiting, f"messages: tool_call_ids did not have response messages: {sorted(waiting)}")


def _check_message(flavour, message, where):
    """Check the fields of one message."""
    role = message["role"]
    content = message.get("content")
    calls = message.get("tool_calls")
    need_keys(message, KEYS[role].union(REASONING.get(flavour, ()) if role == "assistant" else ()), where)
    need(calls != [], f"{where}.tool_calls: an empty array is not allowed")
    if role == "tool":
        need(isinstance(content, str | list), f"{where}.content: a string or an array is required")
    elif isinstance(content, list) and content:
        for part in content:
            if part["type"] == "text":
                need_text(part["text"], f"{where}.content")
    elif content or not calls:
        need_text(content, f"{where}.content")
    for call in calls or ():
        need_keys(call, {"id", "type", "function", *(["extra_content"] if flavour == "gemini" else [])}, where)
        need(call["type"] == "function", f"{where}.tool_calls.type: must be 'function'")
        need(0 < len(call["id"]) <= 40, f"{where}.tool_calls.id: must have 1 to 40 characters")
        need_name(call["function"]["name"], f"{where}.tool_calls.function.name")
        need_json(call["function"]["arguments"], f"{where}.tool_calls.function")


def _check_reasoning(exchange, message, where, current):
    """Check that reasoning comes back with its calls, as the flavour demands."""
    first = message["tool_calls"][0]
    thinking, signature = exchange.issued.get(("chat", first["id"]), (None, None))
    if exchange.flavour == "deepseek":
        sent = message.get("reasoning_content")
        intact = isinstance(sent, str) and (not signature or sent == (thinking or ""))
        need(intact, f"{where}: The `reasoning_content` in the thinking mode must be passed back to the API.")
    elif exchange.flavour == "gemini" and current:
        sent = first.get("extra_content", {}).get("google", {}).get("thought_signature")
        need(sent, f"{where}: Function call is missing a thought_signature in functionCall parts.")
        need(sent in (signature, SKIP_SIGNATURE), f"{where}: Corrupted thought signature.")
    elif exchange.flavour == "openrouter" and thinking:
        details = message.get("reasoning_details") or ()  # as they were streamed, or merged by index
        sent = tuple("".join(detail.get(field) or "" for detail in details) for field in ("text", "signature"))
        need(sent == (thinking, signature), f"{where}: reasoning_details must be passed back unchanged")


def _check_tool_turns(messages):
    """DeepSeek wants the field on every assistant message of a turn that called tools, its last reply too."""
    called = False
    for message in messages:
        called = message["role"] != "user" and (called or bool(message.get("tool_calls")))
        if called and message["role"] == "assistant":
            need("reasoning_content" in message, "The `reasoning_content` must be passed back to the API.")


def _check_size(exchange):
    tokens = exchange.tokens
    window = exchange.window
    if exchange.flavour == "gemini":
        reason = f"The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window})."
    else:
        reason = f"This model's maximum context length is {window} tokens. However, you requested {tokens} tokens."
    need(tokens <= window or exchange.flavour == "ollama", reason, "context_length_exceeded")


def stream(exchange, answer):
    """Yield an answer as server-sent events, with the marks OPENED and SAID between them."""
    flavour = exchange.flavour
    signature = new_id("sig_")
    head = {"id": new_id("chatcmpl-"), "object": "chat.completion.chunk", "created": 1}
    head["model"] = exchange.body.get("model")

    def chunk(delta, finish=None):
        comment = ": OPENROUTER PROCESSING\n\n" if flavour == "openrouter" else ""
        return comment + sse({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    yield chunk({"role": "assistant", "content": ""})
    yield OPENED
    yield from map(chunk, _reasoning(flavour, answer.thinking, signature))
    yield from (chunk({"content": piece}) for piece in fragments(answer.text))
    yield SAID
    for index, (name, arguments) in enumerate(answer.calls):
        call = {"id": new_id("call_"), "type": "function", "function": {"name": name, "arguments": ""}}
        exchange.issued["chat", call["id"]] = answer.thinking, signature
        for part in _call(flavour, index, call, encoded(arguments), signature):
            yield chunk({"tool_calls": [part]})
    natural = "tool_calls" if answer.calls and flavour != "gemini" else "stop"
    yield chunk({}, {None: natural, "length": "length", "refusal": "content_filter"}[answer.finish])
    if (exchange.body.get("stream_options") or {}).get("include_usage"):
        yield sse({**head, "choices": [], "usage": _usage(exchange, answer)})
    yield "data: [DONE]\n\n"


def _reasoning(flavour, thinking, signature):
    if not thinking or flavour not in REASONING:
        return
    if flavour != "openrouter":
        yield from ({REASONING[flavour][0]: piece} for piece in fragments(thinking))
        return
    detail = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
    yield from ({"reasoning": piece, "reasoning_details": [{**detail, "text": piece}]} for piece in fragments(thinking))
    yield {"reasoning_details": [{**detail, "signature": signature}]}


def _call(flavour, index, call, arguments, signature):
    if flavour == "gemini":  # each call whole and with no index; only the first is signed
        signed = {"extra_content": {"google": {"thought_signature": signature}}} if index == 0 else {}
        yield {**call, "function": {**call["function"], "arguments": arguments}, **signed}
        return
    yield {"index": index, **call}
    yield from ({"index": index, "function": {"arguments": piece}} for piece in fragments(arguments))


def _usage(exchange, answer):
    """Return the token counts in the flavour's fields."""
    prompt = min(exchange.tokens, exchange.window) if exchange.flavour == "ollama" else exchange.tokens
    output = output_tokens(answer)
    usage = {"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": prompt + output}
    if exchange.flavour == "deepseek":
        usage |= {"prompt_cache_hit_tokens": answer.cached, "prompt_cache_miss_tokens": max(prompt - answer.cached, 0)}
    elif exchange.flavour != "ollama":
        usage["prompt_tokens_details"] = {"cached_tokens": answer.cached}
        usage["completion_tokens_details"] = {"reasoning_tokens": measure(answer.thinking or "")}
    return usage
