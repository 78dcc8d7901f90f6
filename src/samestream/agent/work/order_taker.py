"""What the agent needs of whoever takes its orders. The resident's `OrderManager` provides it."""

from typing import Any, Protocol

from samestream.core.entries import Audience, Order, Origin, View
from samestream.ledger.work import WorkItem
from samestream.work.action import ActionContext


class OrderTaker(Protocol):
    def action_context(self, origin: Origin, audience: Audience) -> ActionContext: ...

    async def raise_order(
        self, origin: Origin, view: View, cites: tuple[int, ...], name: str, given: dict[str, Any], tainted: bool
    ) -> WorkItem[Order]: ...

    async def wait(self, seq: int, patience: float | None) -> WorkItem[Order] | None: ...
