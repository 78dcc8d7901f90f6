"""This module holds the chat's background thread, which shows replies and keeps the status line up to date."""

import contextvars
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from msgspec.structs import replace

from samestream.cli.chat.chat_questions import ChatQuestions
from samestream.cli.chat.screen import Screen
from samestream.client.connection import Connection
from samestream.core.api.events import DoneEvent, FailedEvent, QuestionEvent
from samestream.core.api.status import Status
from samestream.core.api.work import WorkUpdates
from samestream.errors import SamestreamError, VisitHeldError, class_for

IDLE_POLL_SECONDS = 1


class TurnFollower:
    """This shows the turn that answers each message, in order, and between turns whatever comes for the owner unasked.

    The public methods are for the thread that reads the owner's input. The private ones run in the background.
    A call to a stopped resident would start it again, so the calls that nobody asked for check first that it is there.
    """

    def __init__(
        self, connection: Connection, screen: Screen, questions: ChatQuestions, redraw: Callable[[], None]
    ) -> None:
        self._connection = connection
        self._screen = screen
        self._questions = questions
        self._redraw = redraw
        # These four hold the seqs of messages.
        self._queue: SimpleQueue[int] = SimpleQueue()
        self._unanswered: set[int] = set()
        self._held: list[int] = []  # The resident answers these only once the contract is renewed.
        self._covered_by_last_turn: Sequence[int] = ()  # A turn answers several if the owner speaks during it.
        self._last_update_seq = 0  # Updates up to this entry are not shown again.

    @property
    def is_busy(self) -> bool:
        return bool(self._unanswered)

    def start(self) -> None:
        """Start the thread. It runs until the process ends."""
        self._last_update_seq = self._screen.status.seq or 0
        # The owner's language is a context variable, which a new thread would not have.
        context = contextvars.copy_context()
        threading.Thread(target=context.run, args=[self._run], daemon=True).start()

    def follow(self, message_seq: int) -> None:
        """Show the turn that answers this message, after those that are already queued."""
        self._unanswered.add(message_seq)
        self._queue.put(message_seq)

    def follow_held_messages(self) -> None:
        """Follow the held messages again, since a change of trust may have let them through."""
        held = self._held
        self._held = []
        for message_seq in held:
            self.follow(message_seq)

    def interrupt(self) -> bool:
        """Ask the resident to stop the turn, and return whether there was one to stop."""
        if not self.is_busy:
            return False
        # If the resident cannot be reached, the thread that follows the turn reports that.
        with suppress(SamestreamError):
            self._connection.interrupt()
        return True

    def refresh_status(self) -> None:
        """Fetch the status that the status line shows."""
        # The old status stays, and the owner's next message reports what is wrong.
        with suppress(SamestreamError):
            self._screen.status = self._connection.call("GET", "/v1/status", Status, patient=False)
            self._screen.status_fetched_at = time.time()

    def show_notices(self) -> None:
        """Show the notices that the resident has kept for the owner. If a sleep is under way, this waits for it."""
        for notice in self._connection.notices():
            self._screen.show_notice(notice.message)

    def _run(self) -> None:
        """Show the turn of each queued message, and poll while there is none."""
        while True:
            try:
                message_seq = self._queue.get(timeout=IDLE_POLL_SECONDS)
            except Empty:
                # No message is waiting, so this is the time to poll.
                self._show_expired_visit()
                self._show_work_updates()
                self._questions.drop_answered()
                continue
            if message_seq not in self._covered_by_last_turn:
                self._questions.on_turn_start()
                self._show_turn(message_seq)
                self._questions.on_turn_end()
            self._unanswered.discard(message_seq)
            self._redraw()
            if self._screen.status.sleeping:
                self._wait_for_sleep()

    def _show_turn(self, message_seq: int) -> None:
        try:
            for event in self._connection.events(message_seq):
                self._screen.show_event(event)
                self._redraw()
                if isinstance(event, QuestionEvent):
                    self._questions.on_question(event)
                elif isinstance(event, DoneEvent | FailedEvent):
                    self._finish_turn(message_seq, event)
        except SamestreamError as error:
            self._screen.show_event(FailedEvent(error.code, str(error)))

    def _finish_turn(self, message_seq: int, last_event: DoneEvent | FailedEvent) -> None:
        """Record which messages need not be followed any more, and refresh the status if the resident still runs."""
        has_ended_on_ledger = bool(last_event.seq)
        if isinstance(last_event, FailedEvent) and class_for(last_event.code) is VisitHeldError:
            self._covered_by_last_turn = ()
            self._held.append(message_seq)
        elif has_ended_on_ledger:
            self._covered_by_last_turn = last_event.answers
        else:
            # The resident has stopped, and following the other messages would start it again.
            self._covered_by_last_turn = tuple(self._unanswered)

        if has_ended_on_ledger or not self._covered_by_last_turn:
            self.refresh_status()

    def _wait_for_sleep(self) -> None:
        """Wait for the sleep that came after a turn, and show what it did."""
        self.show_notices()
        self._screen.status = replace(self._screen.status, sleeping=False)
        if self._connection.transport.is_available():
            self.refresh_status()
        self._redraw()

    def _show_expired_visit(self) -> None:
        """Tell the owner at once when the visit's time runs out, rather than at their next message."""
        trust = self._screen.status.trust
        if not trust or trust.seconds_left is None:
            return
        expires_at = self._screen.status_fetched_at + trust.seconds_left
        if time.time() > expires_at and self._connection.transport.is_available():
            self.refresh_status()
            self.show_notices()

    def _show_work_updates(self) -> None:
        """Show the reminders, results and orders that have come since the last poll."""
        # Nothing is lost, because the next poll asks from the same entry on.
        with suppress(SamestreamError):
            # A limited device may not read them.
            if self._connection.widest_contract or not self._connection.transport.is_available():
                return
            path = f"/v1/tidings?seq={self._last_update_seq}"
            updates = self._connection.call("GET", path, WorkUpdates, patient=False)
            self._last_update_seq = updates.seq
            for update in updates.told:
                self._screen.show_update(update)
            self._questions.ask_for_tasks([update for update in updates.told if update.task])
