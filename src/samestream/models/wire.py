"""This module defines `Wire`, which is what the module of each model API must supply."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from samestream.core.bench.transcript import Transcript
from samestream.core.entries import FailureCause, Native, StopReason, Target, Tokens, ToolCall
from samestream.core.text import Json, loads, whole_characters


class ModelError(Exception):
    """A request to a model failed. Callers decide by its `cause` whether to retry, to fail over or to give up."""

    def __init__(self, cause: FailureCause, detail: str = "", retry_after: float | None = None) -> None:
        super().__init__(cause, detail)
        self.cause = cause
        self.detail = detail
        self.retry_after = retry_after  # The provider asks for a pause of this many seconds.


@dataclass
class PartialCall:
    """Collects a tool call, whose parts may arrive in several events."""

    id: str = ""
    name: str = ""
    arguments: str = ""
    # The provider attached this to the call, and wants it back in later requests.
    native: Json | None = None


@dataclass
class Answer:
    """Collects a model's answer while its stream is read.

    The answer is complete only once it has a `stop`, since a stream can end early without any error.
    """

    # This is called with each piece of text as it arrives.
    on_text: Callable[[str], None] = lambda _: None
    pieces: list[str] = field(default_factory=list)
    # The calls are in the order of their arrival. The API's module chooses their keys.
    calls: dict[object, PartialCall] = field(default_factory=dict)
    # The API's module keeps here what it must remember between events, under the index that the provider gives.
    parts: dict[object, Any] = field(default_factory=dict)
    # This JSON value goes back to the same model in later requests.
    reasoning: Any = None
    tokens: Tokens | None = None
    stop: StopReason | None = None

    @property
    def text(self) -> str:
        return whole_characters("".join(self.pieces)).strip()

    @property
    def wants_tools(self) -> bool:
        """Tell whether there are calls to run. Those of an answer that was cut short must not run."""
        return bool(self.calls) and self.stop == "end"

    def add_text(self, text: str | None) -> None:
        """Report a piece of text, and keep it as it came, since the halves of an emoji may arrive in two pieces."""
        if text:
            self.on_text(whole_characters(text))
            self.pieces.append(text)

    def add_call(self, call: PartialCall) -> None:
        self.calls[len(self.calls)] = call

    def native(self, target: Target) -> Native | None:
        """Return the reasoning in the form in which the ledger stores it, or None if there was none."""
        return self._to_native(target, self.reasoning)

    def tool_calls(self, target: Target, scrub: Callable[[str], str]) -> list[ToolCall]:
        """Return the calls in the form in which the ledger stores them. `scrub` takes secrets out of arguments."""
        calls = []
        for call in self.calls.values():
            # A faulty provider may have sent any JSON value in the place of a string.
            call_id = whole_characters(str(call.id))
            name = whole_characters(str(call.name))
            arguments = scrub(whole_characters(str(call.arguments)))
            calls.append(ToolCall(call_id, name, arguments or "{}", self._to_native(target, call.native)))
        return calls

    @staticmethod
    def _to_native(target: Target, value: object) -> Native | None:
        if not value:
            return None
        return Native(target.maker, whole_characters(json.dumps(value, ensure_ascii=False)))


@dataclass(frozen=True)
class Wire:
    """Describes one model API: where it is, how to write its requests and how to read its answers."""

    # This address is used where the config gives none.
    base_url: str
    # Requests for an answer go to this path.
    path: str
    # This path lists the provider's models.
    list_path: str
    # An answer is streamed as server-sent events, or as one JSON object a line.
    framing: Literal["sse", "lines"]
    # This makes a request's headers from the API key, if there is one.
    headers: Callable[[str | None], dict[str, str]]
    # This makes a request's body. The ledger holds a digest of each body and old requests are rendered again to
    # check it, so any change to the result, even to the order of its keys, needs a new `transcript.RENDERER`.
    render: Callable[[Transcript, Target], Json]
    # This adds one event of the stream to the answer.
    read_event: Callable[[Answer, Json], None]
    # This says when the reasoning of a turn's final reply must be stored, because the API wants it back.
    reply_reasoning: Literal["always", "after_tools", "never"]


def bearer(key: str | None) -> dict[str, str]:
    """Return the header that presents the key as a bearer token, or no header without a key."""
    return {"Authorization": f"Bearer {key}"} if key else {}


def as_object(arguments: str) -> Json:
    """Parse the arguments that a model wrote for a call. Anything but a valid JSON object counts as no arguments.

    Providers refuse a request that holds malformed arguments. The call's result tells the model what was wrong.
    """
    try:
        value = loads(arguments)
        json.dumps(value, ensure_ascii=False).encode()  # This fails on half of a surrogate pair, which cannot be sent.
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
