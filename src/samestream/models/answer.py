"""This module holds `Answer`, in which a model's text, tool calls and reasoning are collected as they stream in."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from samestream.core.entries import Native, StopReason, Target, Tokens, ToolCall
from samestream.core.text import JsonObject, parse_json, repair_characters


@dataclass
class PartialCall:
    """This collects a tool call, whose parts may arrive in several events."""

    id: str = ""
    name: str = ""
    arguments: str = ""
    # The provider attached this to the call, and wants it back in later requests.
    native: JsonObject | None = None


@dataclass
class Answer:
    """This collects a model's answer while its stream is read.

    The answer is complete only once it has a `stop`, since a stream can end early without any error.
    """

    # This is called with each piece of text as it arrives.
    on_text: Callable[[str], None] = lambda _: None
    text_pieces: list[str] = field(default_factory=list)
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
        return repair_characters("".join(self.text_pieces)).strip()

    @property
    def wants_tools(self) -> bool:
        """Tell whether there are calls to run. Those of an answer that was cut short must not run."""
        return bool(self.calls) and self.stop == "end"

    def add_text(self, text: str | None) -> None:
        """Report a piece of text, and keep it as it came, since the halves of an emoji may arrive in two pieces."""
        if text:
            self.on_text(repair_characters(text))
            self.text_pieces.append(text)

    def add_call(self, call: PartialCall) -> None:
        self.calls[len(self.calls)] = call

    def native_reasoning(self, target: Target) -> Native | None:
        """Return the reasoning in the form in which the ledger stores it, or None if there was none."""
        return self._to_native(target, self.reasoning)

    def tool_calls(self, target: Target, redact: Callable[[str], str]) -> list[ToolCall]:
        """Return the calls in the form in which the ledger stores them. `redact` takes secrets out of arguments."""
        calls = []
        for call in self.calls.values():
            # A faulty provider may have sent any JSON value in the place of a string.
            call_id = repair_characters(str(call.id))
            name = repair_characters(str(call.name))
            arguments = redact(repair_characters(str(call.arguments)))
            calls.append(ToolCall(call_id, name, arguments or "{}", self._to_native(target, call.native)))
        return calls

    @staticmethod
    def _to_native(target: Target, value: object) -> Native | None:
        if not value:
            return None
        return Native(target.maker, repair_characters(json.dumps(value, ensure_ascii=False)))


def parse_call_arguments(arguments: str) -> JsonObject:
    """Parse the arguments that a model wrote for a call. Anything but a valid JSON object counts as no arguments.

    Providers refuse a request that holds malformed arguments. The call's result tells the model what was wrong.
    """
    try:
        value = parse_json(arguments)
        json.dumps(value, ensure_ascii=False).encode()  # This fails on half of a surrogate pair, which cannot be sent.
    except (ValueError, RecursionError):
        # The call is still answered, so the model learns of its mistake and can call again.
        return {}
    return value if isinstance(value, dict) else {}
