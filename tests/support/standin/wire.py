"""What the wire formats share.

A format is a module with `CONTENT_TYPE`, `check(exchange)`, `stream(exchange, answer)`, `fail(error)` for an error
inside a stream, `refusal(exchange, refused)` and `unauthorised(key)` for error bodies, and `key(headers)`.
"""

import email.policy
import json
import re
import secrets
from dataclasses import dataclass

# A stream yields these marks between its events. The server holds, cuts or fails the stream at them.
OPENED = object()
SAID = object()


@dataclass
class Exchange:
    """A request, with what the provider knows when it checks and answers it."""

    body: dict
    headers: dict
    tokens: int
    window: int
    flavour: str | None
    issued: dict  # This has the reasoning and signatures handed out so far, to recognise them when they come back.


class Refused(Exception):
    """A real provider would refuse the request."""

    def __init__(self, reason, code=None):
        super().__init__(reason)
        self.code = code


def need(condition, reason, code=None):
    """Refuse the request unless the condition holds."""
    if not condition:
        raise Refused(reason, code)


def need_keys(mapping, allowed, where):
    unknown = sorted(set(mapping) - set(allowed))
    need(not unknown, f"{where}: Extra inputs are not permitted: {', '.join(unknown)}")


def need_text(text, where):
    need(isinstance(text, str) and text.strip(), f"{where}: text must contain non-whitespace characters")


def need_name(name, where, limit=64):
    pattern = f"[A-Za-z0-9_-]{{1,{limit}}}"
    need(isinstance(name, str) and re.fullmatch(pattern, name), f"{where}: {name!r} does not match ^{pattern}$")


def need_json(arguments, where):
    """Refuse the arguments of a call unless they are a JSON object in a string."""
    try:
        parsed = json.loads(arguments)
    except (TypeError, ValueError):
        parsed = None
    need(isinstance(parsed, dict), f"{where}: arguments must be a string that holds a valid JSON object")


def need_tools(names):
    """Refuse too many tools, and names that are repeated or badly formed."""
    need(len(names) <= 128, "tools: at most 128 tools are allowed")
    need(len(set(names)) == len(names), "tools: names must be unique")
    for name in names:
        need_name(name, "tools.name")


def bearer(headers):
    return headers.get("authorization", "").removeprefix("Bearer ")


def new_id(prefix):
    return prefix + secrets.token_hex(12)


def encoded(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def fragments(text, parts=4):
    """Cut a text into the pieces in which it is streamed."""
    size = len(text or "") // parts or 1
    return [text[at : at + size] for at in range(0, len(text or ""), size)]


def sse(data, event=None):
    return (f"event: {event}\n" if event else "") + f"data: {json.dumps(data, ensure_ascii=False)}\n\n"


def form(content_type, data):
    """Return the fields of a multipart body. A file is given as its name and its bytes."""
    parts = email.message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + data, policy=email.policy.HTTP)
    found = {}
    for part in parts.iter_parts():
        name = part.get_filename()
        value = part.get_payload(decode=True)
        found[part.get_param("name", header="content-disposition")] = (name, value) if name else value.decode()
    return found
