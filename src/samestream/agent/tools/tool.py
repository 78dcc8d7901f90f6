"""What every tool is given, and how it refuses."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from samestream.agent.recall import lookups
from samestream.agent.visit_context import VisitContext
from samestream.core import fold
from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import Audience, Entry, EntryDraft, ToolResult
from samestream.core.trust import audiences

LONGEST_PAGE = 20_000


class ToolRefusal(Exception):
    """What the model is told instead of a result."""


class ToolInvocation(NamedTuple):
    context: VisitContext
    call: Entry
    messages: Sequence[int]  # those that the turn answers
    among: int  # the calls in its round, which share the room for results
    consult: Callable[[Entry, str, str], Awaitable[str]]
    touched: list[Audience]  # of the files that the call has come to, even in vain

    @property
    def rates(self) -> TokenRates:
        return self.context.rates

    @property
    def audience(self) -> Audience:
        """The narrowest of all that the turn has seen."""
        return audiences.narrowest(fold.audience_of(self.context.live_visit.bench), self.touched)

    @property
    def room(self) -> int:
        """Characters that fit even at two tokens each."""
        return min(
            min(self.context.model.target.window // 6, lookups.allowance(self.context)) // self.among + 1,
            LONGEST_PAGE,
        )

    def done(self, text: str, copies: Iterable[int] = (), outside: bool = False) -> list[EntryDraft]:
        """A result cites the entries that it `copies` from, so that it goes when they are erased."""
        copied = sorted(set(copies))
        audience = audiences.narrowest(self.audience, [lookups.audience_of(self.context, copied)])
        return [EntryDraft(ToolResult(text, "done", outside), "resident", (self.call.seq, *copied), audience)]


class Tool(Struct):
    """Its docstring and fields are what the model is told."""

    def run(self, use: ToolInvocation) -> list[EntryDraft]:
        """The entries to append, the result last."""
        raise NotImplementedError

    async def wait(self, use: ToolInvocation) -> list[EntryDraft]:
        """The same, for a tool that takes its time."""
        return self.run(use)
