"""This module decides which waiting orders the chat's keys answer, and when."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from samestream.cli.chat.question import OrderQuestion
from samestream.cli.chat.screen import Screen
from samestream.cli.work.orders import waiting_orders
from samestream.client.connection import Connection
from samestream.core.api.events import QuestionEvent
from samestream.core.api.work import OrderInfo, WorkUpdate
from samestream.errors import SamestreamError


class ChatQuestions:
    """This asks during a turn about what it waits for, and after its reply about what is left.

    What is left keeps its keys through one more exchange, since the owner may first ask about it or just say yes.
    After that a digit is a digit again, until `/orders` has shown the orders anew.
    """

    def __init__(self, connection: Connection, screen: Screen, question: OrderQuestion) -> None:
        self._connection = connection
        self._screen = screen
        self._question = question
        # These hold the seqs of orders.
        self._printed: set[int] = set()
        self._of_this_turn: set[int] = set()
        self._of_last_turn: set[int] = set()

    def on_turn_start(self) -> None:
        self._question.ask(())

    def on_question(self, event: QuestionEvent) -> None:
        self._of_this_turn.update(order.seq for order in event.orders)
        self._ask(event.orders if event.waits else ())

    def on_turn_end(self) -> None:
        """Ask about what this turn has left, or else about what the last one did."""
        waiting = self._still_waiting(self._of_this_turn)
        self._ask(waiting or self._still_waiting(self._of_last_turn))
        self._of_last_turn = {order.seq for order in waiting}
        self._of_this_turn = set()

    def ask_about_listed(self, orders: Sequence[OrderInfo]) -> None:
        """Ask about the orders that `/orders` has just printed. They may be unrelated, so each is asked alone."""
        self._printed.update(order.seq for order in orders)
        self._question.ask(orders, one_by_one=True)

    def ask_for_tasks(self, questions: Sequence[WorkUpdate]) -> None:
        """Ask what background tasks wait for, which has just been printed. Only one task's orders share a key."""
        if not questions:
            return
        seqs = {question.order for question in questions}
        self._printed |= seqs
        self._of_last_turn |= seqs
        earlier = self._question.seqs
        is_one_question = not earlier and len({question.task for question in questions}) == 1
        self._question.ask(self._still_waiting({*earlier, *seqs}), one_by_one=not is_one_question)

    def ask_about_successors(self, answered: Sequence[OrderInfo]) -> None:
        """Ask about the order that takes the place of an approved one whose plan was out of date."""
        actions = {order.action for order in answered}
        last_seq = max(order.seq for order in answered)
        successors = [order for order in self.all_waiting() if order.seq > last_seq and order.action in actions]
        if successors and not self._question.seqs:
            self._ask(successors)

    def drop_answered(self) -> None:
        """Stop asking about what has been answered in some other way."""
        seqs = self._question.seqs
        if seqs:
            self._question.ask(self._still_waiting(seqs))

    def all_waiting(self) -> list[OrderInfo]:
        # A resident that has stopped is not started again for this, and `/orders` brings the question back.
        with suppress(SamestreamError):
            if self._connection.transport.is_available():
                return waiting_orders(self._connection)
        return []

    def _ask(self, orders: Sequence[OrderInfo]) -> None:
        for order in orders:
            if order.seq not in self._printed:
                self._printed.add(order.seq)
                self._screen.show_order(order)
        self._question.ask(orders)

    def _still_waiting(self, seqs: Collection[int]) -> list[OrderInfo]:
        return [order for order in self.all_waiting() if order.seq in seqs] if seqs else []
