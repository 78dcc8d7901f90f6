"""This module runs approved orders. Each is marked as begun before anything is done, so none ever runs twice."""

import asyncio
import time
from contextlib import suppress
from typing import Any

import httpx2
import msgspec
from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.agent.work.order_taker import OrderTaker
from samestream.core.entries import Entry, EntryDraft, Mark, Order, OrderEnding
from samestream.core.work.order_rules import MAX_CODING_TASKS
from samestream.core.work.order_text import escape_invisible
from samestream.errors import SamestreamError
from samestream.i18n import tell
from samestream.ledger.work import WorkItem, WorkItems
from samestream.resident.channels.chats import Chats
from samestream.resident.faults import log_fault
from samestream.resident.work.order_endings import EndedOrder, OrderEndings
from samestream.resident.work.shown_receipts import ShownReceipts
from samestream.resident.work.triggers import Triggers
from samestream.work import catalogue
from samestream.work.action import ActionDeclaration, ActionResult, RunningOrder, StoppedWithChanges
from samestream.work.undo import recording

MAX_LOG_CHARS = 20_000  # A running order keeps this much of the end of its log.


class OrderRunner:
    """This runs each order in a task of its own. `OrderEndings` records how it ends."""

    def __init__(
        self,
        writer: LedgerWriter,
        settings: Settings,
        work_items: WorkItems,
        chats: Chats,
        triggers: Triggers,
        order_taker: OrderTaker,
    ) -> None:
        self._writer = writer
        self._settings = settings
        self._work_items = work_items
        self._order_taker = order_taker
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._awaited: list[int] = []  # A caller is waiting to take the result of each of these.
        self.held_calls: set[int] = set()  # The orders of these tool calls must not begin yet.
        self.shown_receipts = ShownReceipts()
        self._endings = OrderEndings(writer, settings, chats, triggers, self.shown_receipts)
        self._self_removing: set[int] = set()  # Each of these may forget or erase its own order while it runs.
        self._changed = asyncio.Event()  # This is set, and then replaced, whenever an order may have ended.
        self._closed = False
        self._logs: dict[int, str] = {}
        writer.subscribe(self._on_entry)

    @property
    def is_closed(self) -> bool:
        return self._closed

    @property
    def orders_changing_files(self) -> list[WorkItem[Order]]:
        """These orders have the sandbox's folders, or are next in line for them."""
        running = [order for order in self._work_items.open(Order) if self.is_running(order.seq)]
        return [order for order in running if self.declaration_of(order).watches_files]

    def log_of(self, seq: int) -> str:
        """Return what a running order has done so far."""
        return self._logs.get(seq, "")

    def is_running(self, seq: int) -> bool:
        return seq in self._tasks

    def claim(self, seq: int) -> None:
        """Note that a caller will pass on the order's result, so that the owner is not told of it separately."""
        self._awaited.append(seq)

    def unclaim(self, seq: int) -> None:
        self._awaited.remove(seq)

    def begin(self, order: WorkItem[Order]) -> None:
        """Start an approved order. If it cannot start yet it stays approved, and a later call starts it."""
        if self._must_wait(order) or self._closed:
            return
        cites = order.mark_entry.cites if order.mark_entry else (order.seq,)  # The approval also cites any grant.
        self._writer.append(order.entry.view, [EntryDraft(Mark("begun"), cites=cites)])
        self._start(order)

    def _start(self, order: WorkItem[Order]) -> None:
        task = asyncio.create_task(self._run(order))
        self._tasks[order.seq] = task
        task.add_done_callback(lambda _: self._tasks.pop(order.seq))
        if self.declaration_of(order).may_remove_its_order:
            self._self_removing.add(order.seq)
            task.add_done_callback(lambda _: self._self_removing.discard(order.seq))

    async def wait_for_task(self, seq: int) -> None:
        """Wait until an order's task has ended, if it has one."""
        if seq in self._tasks:
            await asyncio.wait([self._tasks[seq]])

    def check_begun(self, order: WorkItem[Order], has_lost_trust: bool) -> None:
        """Look after an order that is marked as begun. If it is not running, it was cut off."""
        if not self.is_running(order.seq) and self.declaration_of(order).is_background_task:
            if self._writer.allows("write") and not self._closed:
                self._start(order)  # It goes on from the ledger, and itself sees whether it has lost its trust.
        elif not self.is_running(order.seq):
            result = ActionResult(ok=False, text=tell("work.cut_off"))
            if self.declaration_of(order).watches_files:
                recorded = recording.recover(self._settings.home, order.seq, self._settings.redact)
                result = result._replace(recorded=recorded)
            self._finish(order, EndedOrder("unknown", result))
        elif has_lost_trust:
            self.cancel(order.seq)

    def cancel_erased(self) -> None:
        """Cancel the tasks whose orders have been erased or forgotten."""
        open_seqs = {order.seq for order in self._work_items.open(Order)}
        for seq in self._tasks.keys() - open_seqs - self._self_removing:
            if not self._work_items.get(Order, seq):
                self.cancel(seq)

    def cancel(self, seq: int) -> bool:
        """Interrupt an order, and return whether it was running."""
        task = self._tasks.get(seq)
        if not task:
            return False
        if not task.cancelling():  # A second cancellation would cut its clean-up short.
            task.cancel()
        return True

    async def wait(self, seq: int, seconds: float | None, takes_result: bool = True) -> WorkItem[Order] | None:
        """Wait until the order has ended, or for so many seconds, and return it as it then stands.

        With `takes_result` the caller passes the result on, so the owner is not told of it separately, and
        interrupting the caller cancels the order.
        """
        if takes_result:
            self.claim(seq)
        try:
            with suppress(TimeoutError):  # The order goes on, and the caller sees that from its state.
                async with asyncio.timeout(seconds):
                    while any(order.seq == seq for order in self._work_items.open(Order)):
                        await self._changed.wait()
        except asyncio.CancelledError:
            if takes_result:
                self.cancel(seq)
            raise
        finally:
            if takes_result:
                self.unclaim(seq)
        return self._work_items.get(Order, seq)

    async def close(self) -> None:
        """Cancel the running orders, wait for them to record that, and begin no more."""
        self._closed = True
        tasks = list(self._tasks.values())
        for seq in self._tasks:
            self.cancel(seq)
        await asyncio.gather(*tasks, return_exceptions=True)

    def _must_wait(self, order: WorkItem[Order]) -> bool:
        """Return whether its turn holds it back, or it is a coding task and `MAX_CODING_TASKS` of those are running."""
        if not self.held_calls.isdisjoint(order.entry.cites):
            return True
        if order.body.origin.task:
            # A background task's order begins only while that task waits for it, and never queues for the sandbox.
            # So a turn's command waits for at most one command of the tasks.
            must_give_way = self.declaration_of(order).watches_files and self.orders_changing_files
            if order.seq not in self._awaited or must_give_way:
                return True
        running = [other for other in self._work_items.open(Order) if self.is_running(other.seq)]
        coding_tasks = [other for other in running if self.declaration_of(other).is_coding_task]
        return self.declaration_of(order).is_coding_task and len(coding_tasks) >= MAX_CODING_TASKS

    async def _run(self, order: WorkItem[Order]) -> None:
        """Perform the order's action, record however it ends, and raise the order that follows from it, if any."""
        began_at = time.monotonic()
        is_from_outside = False
        ending: OrderEnding
        try:
            context = self._order_taker.action_context(order.body.origin, order.entry.audience)
            arguments = msgspec.json.decode(order.body.arguments)
            action = catalogue.resolve_action(context.config, order.body.action, arguments)
            effect = await action.effect(context)
            if escape_invisible(context.secrets.redact_shown(effect.shown, order.body.arguments)) != order.body.shown:
                raise SamestreamError("work.changed")  # It would no longer do what was approved.
            is_from_outside = action.declaration.outside
            result = await action.perform(context, self._make_running_order(order))
            ending = "done" if result.ok else "failed"
        except asyncio.CancelledError as cancellation:
            if self._closed and self.declaration_of(order).is_background_task:
                return  # The next start takes it up.
            # The task ends just below, once it has recorded the order as cancelled.
            ending = "cancelled"
            result = ActionResult(ok=False, text=tell("work.cancelled"))
            if isinstance(cancellation, StoppedWithChanges):
                result = result._replace(recorded=cancellation.recorded)
        except (SamestreamError, OSError, httpx2.HTTPError, httpx2.InvalidURL, msgspec.DecodeError) as error:
            ending = "failed"
            result = ActionResult(ok=False, text=str(error) or type(error).__name__)
        except Exception as error:
            log_fault(error)
            ending = "unknown"
            result = ActionResult(ok=False, text=tell("fix.crashed"))

        self._logs.pop(order.seq, None)
        with suppress(SamestreamError):  # If the outcome cannot be written, `check_begun` finds the order cut off.
            if order.seq not in self._self_removing and not self._work_items.get(Order, order.seq):
                return  # It was erased while it ran.
            elapsed_ms = round((time.monotonic() - began_at) * 1000)
            self._finish(order, EndedOrder(ending, result, elapsed_ms, is_from_outside))
            if result.follow_up:
                name, next_arguments = result.follow_up
                origin = replace(order.body.origin, depth=order.body.origin.depth + 1, task=0)
                await self._order_taker.raise_order(origin, order.entry.view, (order.seq,), name, next_arguments)

    def _make_running_order(self, order: WorkItem[Order]) -> RunningOrder:
        """Return what lets an action report its progress, and ask the owner for a permission, while it runs."""

        def log(text: str) -> None:
            whole_log = self._logs.get(order.seq, "") + text
            self._logs[order.seq] = self._settings.redact(whole_log)[-MAX_LOG_CHARS:]

        async def permit(request: dict[str, Any]) -> bool:
            """Raise an order for what a coding task wants to do, and return whether it was allowed."""
            origin = replace(order.body.origin, principal=f"task:{order.seq}", task=0)
            try:
                question = await self._order_taker.raise_order(
                    origin, order.entry.view, (order.seq,), "permit", request
                )
            except SamestreamError:  # What the owner cannot be asked is refused.
                return False
            log(f"\n{tell('work.asks', seq=question.seq)}\n" if question.state == "waiting" else "")
            answered = await self.wait(question.seq, seconds=None)
            return answered is not None and answered.state == "done"

        return RunningOrder(order.seq, log, permit)

    def _finish(self, order: WorkItem[Order], ended: EndedOrder) -> None:
        self._endings.record(order, ended, is_awaited=order.seq in self._awaited)

    def _on_entry(self, entry: Entry) -> None:
        if entry.kind in ("mark", "outcome", "erase", "forget"):
            self._changed.set()
            self._changed = asyncio.Event()

    def declaration_of(self, order: WorkItem[Order]) -> ActionDeclaration:
        return catalogue.declaration_of(self._settings.config, order.body.action)
