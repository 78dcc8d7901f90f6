from asyncio import TimerHandle
from dataclasses import dataclass, field
from typing import Any, Protocol

from samestream.agent.bench.token_gauge import TokenGauge
from samestream.agent.ledger_writer import LedgerWriter
from samestream.core.entries import (
    Audience,
    ModelChoice,
    Order,
    Origin,
    View,
)
from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.ledger.work import WorkItem
from samestream.memory.working_tree import WorkingTree
from samestream.models.pool import ModelPool
from samestream.work.action import ActionContext


class OrderTaker(Protocol):
    """What takes the orders that a turn raises."""

    def action_context(self, origin: Origin, audience: Audience) -> ActionContext: ...

    async def ask(
        self, origin: Origin, view: View, cites: tuple[int, ...], name: str, given: dict[str, Any], tainted: bool
    ) -> WorkItem[Order]: ...

    async def wait(self, seq: int, patience: float | None) -> WorkItem[Order] | None: ...


@dataclass
class Services:
    """What all visits share."""

    home: Home
    writer: LedgerWriter
    secrets: Secrets
    config: Config
    tree: WorkingTree
    models: ModelPool
    token_gauge: TokenGauge
    last_choice: ModelChoice | None
    preferred: dict[int, str | None]  # the owner's choice of model, by lane
    retry: TimerHandle | None = None  # of an unfinished erase
    order_manager: OrderTaker = field(init=False)
