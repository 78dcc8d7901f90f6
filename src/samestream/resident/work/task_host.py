"""This module runs background tasks beside the inbox. It opens each one's visit, and closes it when the task ends."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC
from functools import partial
from typing import Literal

from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_visit import LiveVisit
from samestream.agent.settings import Settings
from samestream.agent.turn.task_turn import TaskTurn
from samestream.agent.work import task_log
from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.entries import Entry, EntryDraft, Order
from samestream.core.timestamps import to_datetime
from samestream.core.trust import audiences
from samestream.core.work import task_rules
from samestream.errors import AlreadyAnsweredError, NotFoundError, SamestreamError
from samestream.home.clock import now
from samestream.i18n import tell, tell_cause
from samestream.ledger import tasks
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItem
from samestream.resident.channels.chats import Chats
from samestream.resident.turn.incoming_message import clock_text
from samestream.resident.turn.visit_contexts import VisitContexts
from samestream.resident.work.bulletins import bulletin_about
from samestream.resident.work.order_manager import OrderManager
from samestream.resident.work.revocation import has_lost_trust
from samestream.resident.work.task_run import TaskRun
from samestream.work.action import ActionResult


class TaskHost:
    """The actions for tasks call this. `on_busy_change` is told when a task begins or ends."""

    def __init__(
        self,
        writer: LedgerWriter,
        ledger: Ledger,
        settings: Settings,
        chats: Chats,
        contexts: VisitContexts,
        order_manager: OrderManager,
        reload_models: Callable[[], Awaitable[None]],
        on_busy_change: Callable[[], None],
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._settings = settings
        self._chats = chats
        self._contexts = contexts
        self._order_manager = order_manager
        self._reload_models = reload_models
        self._on_busy_change = on_busy_change
        self.runs: dict[int, TaskRun] = {}  # These are by the seq of the task's order.
        writer.subscribe(self._on_entry)

    async def run(self, seq: int, brief: str) -> ActionResult:
        """Run the task of this order to its end, from wherever the ledger shows it to be."""
        order = self._require_order(seq)
        visit = tasks.visit_of_task(self._ledger, seq) or self._open_visit(order, brief)
        live_visit = self._writer.live_visits.get(visit)
        endings = tasks.entries_of_task(self._ledger, visit, ("reply", "failure"))
        # After a restore or a recovery, the entries that are lost may hold actions that would now be repeated.
        is_in_doubt = self._ledger.latest_seq([e.Recovery]) > visit
        ending = endings[0] if endings else None
        try:
            if live_visit and not ending and not is_in_doubt:
                ending = await self._keep_going(order, live_visit)
        finally:
            if live_visit and not self._order_manager.is_stopping:
                self._close_visit(live_visit)
        if ending:
            return self._result_of(self._require_order(seq), ending)
        if is_in_doubt:
            return ActionResult(ok=False, text=tell("background.recovered"))
        raise asyncio.CancelledError

    def draft_steering(self, task: int, text: str, order: int) -> EntryDraft:
        """Return the message with which that order steers a task."""
        if task not in self.runs:
            raise NotFoundError("request.no_task", seq=task)
        draft = self._draft_message(self._require_order(task), "steering", text, self._require_order(order).entry)
        return replace(draft, cites=(task, order), view=self.runs[task].live_visit.view)

    def cancel(self, task: int) -> None:
        self._order_manager.cancel(task)

    def interrupt_all(self) -> None:
        """Have each task begin a new attempt. The actions that it is waiting for go on."""
        for run in self.runs.values():
            run.interrupt()

    def close_orphaned_visits(self) -> None:
        """Close the visits of tasks whose orders ended or were erased just before a crash."""
        open_seqs = {order.seq for order in self._writer.work_items.open(Order)}
        for live_visit in list(self._writer.live_visits.values()):
            if live_visit.task and live_visit.task not in open_seqs:
                self._close_visit(live_visit)

    async def _keep_going(self, order: WorkItem[Order], live_visit: LiveVisit) -> Entry | None:
        run = TaskRun(live_visit, tasks.progress_of(self._ledger, live_visit.view.visit))
        self.runs[order.seq] = run
        self._on_busy_change()
        try:
            attempt = partial(self._attempt, order.body.origin, run)
            return await run.run(attempt, partial(self._must_stop, live_visit), partial(self._tell_of_pause, order.seq))
        finally:
            del self.runs[order.seq]
            self._on_busy_change()

    async def _attempt(self, origin: e.Origin, run: TaskRun) -> Entry:
        self._stop_orders_of_lost_steps(run.live_visit)
        context = self._contexts.new(run.live_visit)
        context.selector.lane = origin.lane  # The model that the owner chose for the talk also does its tasks.

        def is_at_limit() -> bool:
            limits = self._settings.config.tasks
            return task_rules.is_at_limit(run.progress, limits.max_tokens, limits.max_cost)

        async def reload_models() -> None:
            """A reload that changes the models interrupts this very attempt, and must still come to its end."""
            await asyncio.shield(self._reload_models())

        return await TaskTurn(context, is_at_limit, reload_models).run()

    def _stop_orders_of_lost_steps(self, live_visit: LiveVisit) -> None:
        """Stop the task's orders whose calls have been taken back, since nothing waits for them any more."""
        on_bench = {row.entry.seq for row in live_visit.bench.rows}
        for order in self._writer.work_items.open(Order):
            if order.body.origin.task == live_visit.task and order.entry.cites[0] not in on_bench:
                with suppress(AlreadyAnsweredError):  # A crash has cut it off already.
                    self._order_manager.cancel(order.seq)

    def _must_stop(self, live_visit: LiveVisit) -> bool:
        """Return whether the task has lost its brief, its trust, or the visit in which it was asked for."""
        order = self._writer.work_items.get(Order, live_visit.task)
        if not order or not live_visit.state.is_open or has_lost_trust(self._ledger, order):
            return True
        bench = live_visit.bench
        brief_seq = live_visit.view.visit + 1
        if brief_seq not in (entry.seq for entry in (*bench.queued, *(row.entry for row in bench.rows))):
            return True
        reasons = tasks.closings_since(self._ledger, order.entry.visit)
        return any(task_rules.is_stopped_by(reason, order.body.origin.contract) for reason in reasons)

    def _on_entry(self, entry: Entry) -> None:
        """Interrupt a task that must stop, or that may have read what has just been taken back."""
        if not self.runs:
            return
        is_removal = kinds.of(entry).bench == "remove"
        touched_visits = {removed.visit for removed in self._ledger.get_many(entry.cites)} if is_removal else set()
        for run in self.runs.values():
            visit = run.live_visit.view.visit
            if entry.visit == visit:
                run.on_entry(entry)
            if visit in touched_visits or (entry.kind in ("closing", "revocation") and self._must_stop(run.live_visit)):
                run.interrupt()

    def _open_visit(self, order: WorkItem[Order], brief: str) -> int:
        """Open the task's visit with its brief, under the contract of the turn that asked. Return that visit."""
        seq = self._writer.next_seq
        contract = replace(order.body.origin.contract, manner="")  # No erase reaches a `Visit`.
        view = e.View(seq, audiences.owner_audience(private=False, local=contract.local_only), bench=seq)
        opening = EntryDraft(e.Visit(contract, seq, unattended=True, task=order.seq), cites=(order.seq,))
        self._writer.append(view, [opening, self._draft_message(order, "brief", brief, order.entry)])
        return seq

    def _draft_message(
        self, task: WorkItem[Order], kind: Literal["brief", "steering"], text: str, said_in: Entry
    ) -> EntryDraft:
        """Return a message for a task. It has the speaker and the audience of the order that it was `said_in`."""
        speaker = "your owner" if said_in.actor == "owner" else "you, in your talk with your owner"
        source = e.Source(kind, replace(task.body.origin, task=task.seq), speaker)
        key = f"task/{said_in.seq}"
        message = e.Message(text, clock_text(to_datetime(now(), UTC), self._settings.zone), key, key, source=source)
        audience = audiences.narrowest(task.entry.audience, [said_in.audience])
        return EntryDraft(message, said_in.actor, (task.seq,), audience)

    def _close_visit(self, live_visit: LiveVisit) -> None:
        state = live_visit.state
        closing = [EntryDraft(e.Closing("hang_up"))] if state.is_open else []
        closed = e.Closed(state.close_reason or "hang_up", state.contract.scope, state.spoke, unattended=True)
        with suppress(SamestreamError):  # Nothing can be written. The next start closes it.
            live_visit.append(*closing, EntryDraft(closed))

    def _tell_of_pause(self, seq: int, why: str) -> None:
        with suppress(SamestreamError):  # Nothing can be written. The list of tasks still says why it waits.
            order = self._require_order(seq)
            origin = order.body.origin
            was_asked_outside_chats = origin.principal == "owner" and not origin.chat
            chat = 0 if was_asked_outside_chats else self._chats.owners_chat(preferred=origin.chat)
            self._writer.main.append(*bulletin_about(tell("background.paused", seq=seq, why=why), order.entry, chat))

    def _result_of(self, order: WorkItem[Order], ending: Entry) -> ActionResult:
        """Return the task's answer, or else what it did. That is heard by no more than all that the task has seen."""
        audience = audiences.narrowest(order.entry.audience, [tasks.progress_of(self._ledger, ending.visit).audience])
        body = ending.body
        if isinstance(body, e.Reply):
            heading = f"{tell('background.at_limit')}\n\n" if body.stop == "step_limit" else ""
            return ActionResult(ok=True, text=heading + body.text, quoted=[ending.seq], audience=audience)
        steps = task_log.latest_steps(self._ledger, ending.visit)
        forgotten = self._ledger.forgotten_among([step.seq for step in steps])
        steps = [step for step in steps if step.seq not in forgotten]
        why = tell_cause(body.cause if isinstance(body, e.Failure) else "lost")
        text = f"{why}\n{task_log.log_of(steps)}"
        return ActionResult(ok=False, text=text, quoted=[ending.seq, *(step.seq for step in steps)], audience=audience)

    def _require_order(self, seq: int) -> WorkItem[Order]:
        order = self._writer.work_items.get(Order, seq)
        if not order:
            raise NotFoundError("request.no_task", seq=seq)
        return order
