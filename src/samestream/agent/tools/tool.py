"""What a tool must state of itself, and how it refuses."""

from collections.abc import Callable
from typing import ClassVar, Literal, NamedTuple, TypeAlias

from msgspec import Struct

from samestream.agent.tools.invocation import ToolInvocation
from samestream.core.entries import EntryDraft, Order
from samestream.core.turn.call_order import CallTraits
from samestream.home.config import Config
from samestream.ledger.work import WorkItem

MAX_SUBJECT_CHARS = 80

Offered: TypeAlias = Literal["always", "unless_brief", "with_symbols", "with_actions", "with_several_models"]


class ToolRefusal(Exception):
    """A tool raises this to refuse a call. Its text is what the model is told instead of a result."""


class FolderInUse(ToolRefusal):
    """A running command can change the place that a call is about."""


class PlacedOrder(NamedTuple):
    """A tool returns this if its result depends on an order. The turn sees the order through, and calls `report`."""

    order: WorkItem[Order]
    report: Callable[[WorkItem[Order]], list[EntryDraft]]


class ToolFacts(NamedTuple):
    """Every tool states these facts. None has a default, so that no tool gets an unsafe one by accident."""

    name: str  # A model calls the tool by this name.
    offered: Offered
    webhook_may_use: bool  # A webhook's text comes from outside, so its turn must not change memory or the bench.
    recalls_the_past: bool  # Its results count against a contract's `max_tokens`.


class ToolOffer(NamedTuple):
    """This says what a visit has, which decides the tools that it is offered."""

    models: tuple[str, ...]
    with_symbols: bool
    # This describes the actions that the visit may ask for. It is empty if there are none.
    actions: str
    is_brief: bool = False  # The window is so small that whatever the model can do without is left out.

    def meets(self, condition: Offered) -> bool:
        """Return whether a tool with this condition is offered."""
        match condition:
            case "always":
                return True
            case "unless_brief":
                return not self.is_brief
            case "with_symbols":
                return self.with_symbols
            case "with_actions":
                return bool(self.actions)
            case "with_several_models":
                return len(self.models) > 1


class Tool(Struct):
    """A subclass's docstring and fields are what the model is told. An instance is one call, with its arguments.

    A subclass sets `facts`, defines `subject` and `run`, and is listed in `registry.TOOLS`.
    """

    facts: ClassVar[ToolFacts]
    extra_arguments: ClassVar[tuple[str, ...]] = ()  # A brief offer leaves these out. Each must have a default.

    def subject(self) -> str:
        """Return what the owner is shown beside the tool's name while it runs."""
        raise NotImplementedError

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft] | PlacedOrder:
        """Return the entries to append, the result last. Raise `ToolRefusal` to refuse."""
        raise NotImplementedError

    def traits(self, config: Config) -> CallTraits:
        """Say how this call bears on the others of its step. A tool that does not say is taken to change things."""
        return CallTraits()

    @classmethod
    def description_ending(cls, offer: ToolOffer) -> str:
        """Return the text that follows the docstring, where that depends on the visit."""
        return ""

    @classmethod
    def argument_descriptions(cls, offer: ToolOffer) -> dict[str, str]:
        """Return the descriptions of those arguments whose meaning depends on the visit."""
        return {}

    @classmethod
    def mend_arguments(cls, arguments: dict[str, object]) -> dict[str, object]:
        """Return a call's arguments in the form that the schema asks for, where a model's mistake is harmless."""
        return arguments
