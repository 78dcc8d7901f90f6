"""What every tool is given, and how it refuses."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from samestream.core.entries import Draft, Entry, ToolResult
from samestream.core.tokens import Rates
from samestream.mind.setting import Setting

LONGEST_PAGE = 20_000


class Refused(Exception):
    """What the model is told instead of a result."""


class Use(NamedTuple):
    setting: Setting
    call: Entry
    messages: Sequence[int]  # those that the turn answers
    among: int  # the calls in its round, which share the room for results
    rates: Rates

    @property
    def room(self) -> int:
        """Characters that fit even at two tokens each."""
        return min(self.setting.model.target.window // 6 // self.among + 1, LONGEST_PAGE)

    def done(self, text: str, copies: Iterable[int] = (), outside: bool = False) -> list[Draft]:
        """A result cites the entries that it `copies` from, so that it goes when they are erased."""
        return [Draft(ToolResult(text, "done", outside), cites=(self.call.seq, *sorted(set(copies))))]


class Tool(Struct):
    """Its docstring and fields are what the model is told."""

    def run(self, use: Use) -> list[Draft]:
        """The entries to append, the result last."""
        raise NotImplementedError
