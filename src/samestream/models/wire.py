"""What a provider's module must supply, and the pieces that they share."""

import base64
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

import msgspec

from samestream.core.bench.transcript import AnsweredCall, ModelStep, Transcript
from samestream.core.entries import FailureCause, Native, StopReason, Target, Tokens, ToolCall, ToolSpec
from samestream.core.text import Json, loads, whole_characters


class ModelError(Exception):
    def __init__(self, cause: FailureCause, detail: str = "", retry_after: float | None = None) -> None:
        super().__init__(cause, detail)
        self.cause, self.detail, self.retry_after = cause, detail, retry_after


@dataclass
class PartialCall:
    id: str = ""
    name: str = ""
    arguments: str = ""
    native: Json | None = None


@dataclass
class Answer:
    """Filled in as a stream is read. It is whole only once it has a `stop`: a stream that ends early raises nothing."""

    on_text: Callable[[str], None] = lambda _: None
    pieces: list[str] = field(default_factory=list)
    calls: dict[object, PartialCall] = field(default_factory=dict)
    parts: dict[object, Any] = field(default_factory=dict)  # a module's working state
    reasoning: Any = None  # JSON to give back to this model in later requests
    tokens: Tokens | None = None
    stop: StopReason | None = None

    def say(self, text: str | None) -> None:
        if text:
            self.on_text(whole_characters(text))
            self.pieces.append(text)

    @property
    def text(self) -> str:
        return whole_characters("".join(self.pieces)).strip()

    @property
    def wants_tools(self) -> bool:
        """A call that was cut short must not run."""
        return bool(self.calls) and self.stop == "end"

    def native(self, target: Target) -> Native | None:
        return _native(target, self.reasoning)

    def tool_calls(self, target: Target, scrub: Callable[[str], str]) -> list[ToolCall]:
        calls = []
        for call in self.calls.values():
            id_, name, arguments = (whole_characters(str(part)) for part in (call.id, call.name, call.arguments))
            calls.append(ToolCall(id_, name, scrub(arguments) or "{}", _native(target, call.native)))
        return calls


@dataclass(frozen=True)
class Wire:
    base_url: str
    path: str
    listing: str  # the path that lists the models
    framing: Literal["sse", "lines"]
    headers: Callable[[str | None], dict[str, str]]
    render: Callable[[Transcript, Target], Json]
    read: Callable[[Answer, Json], None]
    reply_reasoning: Literal["always", "after_tools", "never"]  # when a final reply's reasoning must go back


def encoded(picture: bytes) -> str:
    return base64.b64encode(picture).decode()


def data_url(picture: bytes) -> str:
    return f"data:image/jpeg;base64,{encoded(picture)}"


def bearer(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def own(native: Native | None, target: Target) -> Any:
    """The reasoning, if this model made it."""
    return loads(native.data) if native and native.maker == target.maker else None


def call_id(step: ModelStep, call: AnsweredCall, target: Target) -> str:
    """A model gets its own ids back. Any other gets nine letters and digits, which every known provider takes."""
    unique = sum(other.call.id == call.call.id for other in step.calls) == 1
    usable = step.maker == target.maker and unique and re.fullmatch(r"[\w.:-]{1,64}", call.call.id, re.ASCII)
    return call.call.id if usable else f"c{call.seq % 10**8:08d}"


def call_name(call: AnsweredCall) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", call.call.name)[:64] or "unnamed"


def as_object(arguments: str) -> Json:
    """Arguments that were not a JSON object go back as none; the result says what was wrong with them."""
    try:
        value = loads(arguments)
        json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def call_input(call: AnsweredCall) -> Json:
    return as_object(call.call.arguments)


def call_text(call: AnsweredCall) -> str:
    return call.call.arguments if call_input(call) else "{}"


def functions(transcript: Transcript) -> list[Json]:
    return [{"name": t.name, "description": t.description, "parameters": parameters(t)} for t in transcript.tools]


@lru_cache
def parameters(tool: ToolSpec) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(loads(tool.schema)))


def strict_schema(transcript: Transcript) -> Json:
    return {"name": "memory", "strict": True, "schema": loads(transcript.schema)}


def _native(target: Target, value: object) -> Native | None:
    return Native(target.maker, whole_characters(json.dumps(value, ensure_ascii=False))) if value else None
