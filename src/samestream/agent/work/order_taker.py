"""What the agent needs of whoever takes its orders. The resident's `OrderManager` provides it."""

from typing import Any, Protocol

from samestream.core.entries import Audience, Order, Origin, View
from samestream.ledger.work import WorkItem
from samestream.work.action import ActionContext


class OrderTaker(Protocol):
    """Tools reach the resident's orders through this, because `agent` may not import `resident`."""

    def action_context(self, origin: Origin, audience: Audience) -> ActionContext:
        """Return what an action may use when it runs with that authority."""

    async def raise_order(
        self,
        origin: Origin,
        view: View,
        cites: tuple[int, ...],
        name: str,
        raw_arguments: dict[str, Any],
    ) -> WorkItem[Order]:
        """Order the action `name` with these arguments. A turn cites its call, and then its first message."""

    async def wait(self, seq: int, timeout_seconds: float | None) -> WorkItem[Order] | None:
        """Wait at most `timeout_seconds` for an order to end, and return it as it then stands."""
