"""What the agent needs of whoever takes its orders. The resident's `OrderManager` provides it."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from typing import Any, Protocol

from samestream.agent.live_updates import Emit
from samestream.core.entries import Audience, Order, Origin, View
from samestream.ledger.work import WorkItem
from samestream.work.action import ActionContext


class OrderWatcher(Protocol):
    """A turn follows the orders of one stretch of calls through this."""

    def hold(self, call: int) -> None:
        """Keep the order that this call will raise from beginning, even once it is approved."""

    def release(self, calls: Collection[int]) -> None:
        """Let the orders of these calls begin."""

    def add(self, order: WorkItem[Order]) -> None:
        """Keep this order's result for the turn."""

    def ask(self) -> None:
        """Put the orders that wait to the owner as one question, if they are there."""

    async def see_through(self, order: WorkItem[Order]) -> WorkItem[Order]:
        """Wait for the order's answer and its end, for as long as a turn may. A later result comes as a message."""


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

    def watch_orders(self, emit: Emit, task: int) -> AbstractContextManager[OrderWatcher]:
        """Watch a turn's orders for the length of the block. Those that an interruption leaves over are stopped.

        `task` is the order of the background task whose turn it is, or 0. A task's orders outlast an interruption.
        """

    @property
    def is_task_changing_files(self) -> bool:
        """Whether a background task's command is at work in the sandbox."""
