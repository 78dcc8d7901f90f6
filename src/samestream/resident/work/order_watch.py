"""This module sees a turn's orders through: it asks the owner in place, and keeps the results for the turn."""

from collections.abc import Callable, Collection
from contextlib import suppress

from samestream.agent.live_updates import Emit, Question
from samestream.core.entries import Order
from samestream.core.work import order_rules
from samestream.errors import SamestreamError
from samestream.ledger.work import WorkItem, WorkItems
from samestream.resident.turn.attendance import Attendance
from samestream.resident.work.order_runner import OrderRunner


class OrderWatch:
    """This watches the orders of one stretch of calls. `OrderWatcher` says what each of the turn's methods is for.

    While it has an order, the turn will pass on how that ends, so the owner is not told of it apart.
    """

    def __init__(
        self,
        work_items: WorkItems,
        runner: OrderRunner,
        attendance: Attendance,
        advance_all: Callable[[], None],
        cancel: Callable[[int], None],
        emit: Emit,
    ) -> None:
        self._work_items = work_items
        self._runner = runner
        self._attendance = attendance
        self._advance_all = advance_all
        self._cancel = cancel
        self._emit = emit
        self._held_calls: set[int] = set()
        self._orders: list[int] = []  # The turn has not yet taken these. Two like calls may share one order.
        self._asked: list[int] = []  # The owner is asked about these, also once the turn has gone on without them.
        self._question = Question((), waits=False)

    def __contains__(self, seq: int) -> bool:
        return seq in self._orders

    def hold(self, call: int) -> None:
        self._held_calls.add(call)
        self._runner.held_calls.add(call)

    def release(self, calls: Collection[int]) -> None:
        if not self._held_calls.isdisjoint(calls):
            self._runner.held_calls.difference_update(calls)
            self._held_calls.difference_update(calls)
            self._advance_all()

    def add(self, order: WorkItem[Order]) -> None:
        self._orders.append(order.seq)
        self._runner.claim(order.seq)

    def has_change_after(self, seq: int) -> bool:
        """Return whether the stretch has ordered a change since that order, whose result would then be stale."""
        if seq in self._orders:
            later = set(self._orders[self._orders.index(seq) :]) - {seq}
        else:
            later = {other for other in self._orders if other > seq}
        orders = [order for order in self._work_items.open(Order) if order.seq in later]
        return any(not self._runner.declaration_of(order).only_looks for order in orders)

    def ask(self) -> None:
        if self._attendance.is_turn_attended:
            self._asked += [seq for seq in dict.fromkeys(self._orders) if seq not in self._asked]
            self._update_question()

    async def see_through(self, order: WorkItem[Order]) -> WorkItem[Order]:
        seq = order.seq
        self.ask()
        if self._is_awaited_answer(seq):
            await self._attendance.wait_while(lambda: self._state_of(seq) == "waiting")
        declaration = self._runner.declaration_of(order)
        may_end_soon = not declaration.runs_long and not declaration.runs_between_turns
        if may_end_soon and self._state_of(seq) != "waiting":
            await self._runner.wait(seq, order_rules.ACTION_WAIT_SECONDS, takes_result=False)
            await self._attendance.wait_while(lambda: self._state_of(seq) is not None)
        self._let_go(seq)
        self._update_question()
        return self._work_items.get(Order, seq) or order

    def on_order_changed(self) -> None:
        """Take an order that has been answered anywhere out of the question, and wake the turn."""
        self._update_question()
        self._attendance.look_again()

    def close(self) -> None:
        """Stop whatever an interrupted turn has left. If the resident is stopping, it all stays for the next start."""
        if self._attendance.is_resident_stopping:
            return
        for seq in list(self._orders):
            self._let_go(seq)
            with suppress(SamestreamError):  # It has ended already, or nothing can be written and it expires.
                self._cancel(seq)
        self._runner.held_calls.difference_update(self._held_calls)

    def _let_go(self, seq: int) -> None:
        self._orders.remove(seq)
        self._runner.unclaim(seq)

    def _update_question(self) -> None:
        waiting = tuple(seq for seq in self._asked if self._state_of(seq) == "waiting")
        question = Question(waiting, waits=any(map(self._is_awaited_answer, waiting)))
        if question != self._question:
            self._question = question
            self._emit(question)

    def _is_awaited_answer(self, seq: int) -> bool:
        """Return whether the turn has any use for the answer. An action that runs between turns gives it nothing."""
        order = self._find_open(seq)
        if not order or seq not in self._orders:
            return False
        return order.state == "waiting" and not self._runner.declaration_of(order).runs_between_turns

    def _state_of(self, seq: int) -> str | None:
        """Return the state of an order that is open, and None once it has ended or has been erased."""
        order = self._find_open(seq)
        return order.state if order else None

    def _find_open(self, seq: int) -> WorkItem[Order] | None:
        return next((order for order in self._work_items.open(Order) if order.seq == seq), None)


class TaskOrderWatch(OrderWatch):
    """This watches a background task's orders. The task holds nothing up, so it waits for each to its end."""

    def ask(self) -> None:
        """Ask nothing in place. The owner is shown the order as they are shown a job's."""

    async def see_through(self, order: WorkItem[Order]) -> WorkItem[Order]:
        self._advance_all()
        ended = await self._runner.wait(order.seq, seconds=None, takes_result=False)
        self._let_go(order.seq)
        return ended or order

    def on_order_changed(self) -> None:
        """Do nothing, since the runner wakes the task."""

    def close(self) -> None:
        """Leave the orders as they are. The task's next attempt finds them again, and they end if the task does."""
        for seq in list(self._orders):
            self._let_go(seq)
        self._runner.held_calls.difference_update(self._held_calls)
