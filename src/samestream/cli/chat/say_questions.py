"""This module lets `say` on a terminal put a turn's questions to the owner, as the chat does."""

import asyncio
import contextvars
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from queue import SimpleQueue

from prompt_toolkit import ANSI, PromptSession

from samestream.cli.chat.question import KeyAnswer, OrderQuestion
from samestream.cli.terminal.output import print_notice
from samestream.cli.work.orders import send_answers, waiting_orders
from samestream.client.connection import Connection
from samestream.core.api.events import DoneEvent, FailedEvent, QuestionEvent, TurnEvent
from samestream.core.api.work import OrderInfo
from samestream.errors import SamestreamError
from samestream.i18n import tell

POLL_SECONDS = 0.1


class SayQuestions:
    """This asks during the turn about what it waits for, and after the reply about what is left."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._question = OrderQuestion(redraw=lambda: self._session.app.invalidate())
        self._session: PromptSession[str | KeyAnswer] = PromptSession(
            lambda: ANSI(self._question.text(tell(self._hint_code))),
            key_bindings=self._question.key_bindings(),
            erase_when_done=True,
        )
        self._is_turn_over = False
        self._printed: set[int] = set()
        self._for_afterwards: set[int] = set()

    @property
    def _hint_code(self) -> str:
        return "question.how_after_say" if self._is_turn_over else "question.how_in_say"

    def answering(self, events: Iterable[TurnEvent]) -> Iterator[TurnEvent]:
        """Yield a turn's events. A question is asked until it is answered, here or elsewhere, or the turn goes on."""
        arrived: SimpleQueue[TurnEvent | Exception] = SimpleQueue()
        # The owner's language is a context variable, which a new thread would not have.
        threading.Thread(target=contextvars.copy_context().run, args=[_pump, events, arrived], daemon=True).start()
        while True:
            event = arrived.get()
            if isinstance(event, Exception):
                raise event
            yield event
            if isinstance(event, DoneEvent | FailedEvent):
                return
            if isinstance(event, QuestionEvent):
                self._for_afterwards.update(order.seq for order in event.orders if not event.waits)
                self._show(event.orders if event.waits else ())
            self._ask(is_overtaken=lambda: not arrived.empty())

    def ask_what_is_left(self) -> None:
        """Ask about the orders that the turn did not wait for, such as an erase. One that it gave up on is named."""
        self._is_turn_over = True
        self._show([order for order in self._left_orders() if order.seq not in self._printed])
        self._ask(is_overtaken=lambda: False)
        for order in self._left_orders():
            print_notice(tell("question.left", seq=order.seq))

    def _left_orders(self) -> list[OrderInfo]:
        if not self._for_afterwards:
            return []
        return [order for order in waiting_orders(self._connection) if order.seq in self._for_afterwards]

    def _show(self, orders: Sequence[OrderInfo]) -> None:
        for order in orders:
            if order.seq not in self._printed:
                self._printed.add(order.seq)
                print_notice(f"{tell('work.asks', seq=order.seq)}\n{order.shown}\n", colour="cyan")
        self._question.ask(orders)

    def _ask(self, is_overtaken: Callable[[], bool]) -> None:
        """Take keys while there is a question. Once the turn is over, Enter or Ctrl-D leaves it for later."""

        async def end_when_overtaken() -> None:
            while not is_overtaken():
                await asyncio.sleep(POLL_SECONDS)
            if not self._session.app.is_done:
                self._session.app.exit(result="")

        def watch() -> None:
            self._session.app.create_background_task(end_when_overtaken())

        while self._question.seqs and not is_overtaken():
            try:
                answer = self._session.prompt(pre_run=watch)
            except EOFError:
                answer = ""  # Ctrl-D answers nothing, as Enter does.
            if isinstance(answer, KeyAnswer):
                self._send(answer)
            elif self._is_turn_over:
                return

    def _send(self, answer: KeyAnswer) -> None:
        requests = self._question.requests_for(answer)
        try:
            send_answers(self._connection, requests, as_json=False)
            self._question.mark_answered(seq for seq, _ in requests)
        except SamestreamError as error:
            print_notice(str(error), colour="red")  # The turn goes on, and its reply must still be printed.


def _pump(events: Iterable[TurnEvent], arrived: SimpleQueue[TurnEvent | Exception]) -> None:
    try:
        for event in events:
            arrived.put(event)
    except Exception as error:
        arrived.put(error)
