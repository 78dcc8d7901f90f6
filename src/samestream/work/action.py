"""What an action is given, and what it gives."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from msgspec import Struct

from samestream.core.entries import Audience, Changed, Chat, EntryDraft, File, Origin
from samestream.core.work.authority import ActionEffect
from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItems
from samestream.work.mcp_servers import McpServers


class ActionContext(NamedTuple):
    home: Home
    config: Config
    secrets: Secrets
    ledger: Ledger
    work_items: WorkItems
    chats: Mapping[int, Chat]
    servers: McpServers
    origin: Origin
    audience: Audience
    now: int


class RunningOrder(NamedTuple):
    order: int
    log: Callable[[str], None]  # for the owner to watch
    permit: Callable[[dict[str, Any]], Awaitable[bool]]  # raises an order, and waits for its answer


class ActionResult(NamedTuple):
    ok: bool
    text: str
    drafts: Sequence[EntryDraft] = ()  # appended with the receipt, so both happen or neither does
    changed: Sequence[tuple[Changed, File | None]] = ()
    lasting: bool = False
    commit: str = ""
    then: tuple[str, dict[str, Any]] | None = None  # an order that follows from it


class Action(Struct, forbid_unknown_fields=True):
    """Its fields are its arguments, and its docstring is what a model is told."""

    outside: ClassVar[bool] = True  # its output comes from outside, and is worth a turn of the model's

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """It has no effect, and raises if the action cannot be done as asked."""
        raise NotImplementedError

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        raise NotImplementedError
