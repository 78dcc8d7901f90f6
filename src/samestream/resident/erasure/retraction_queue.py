"""This module decides when retractions are carried out: as their turn ends, or between turns once they are approved."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_updates import Emit
from samestream.agent.work.order_taker import OrderTaker
from samestream.core.entries import Entry, EntryDraft, Order, Retraction
from samestream.core.trust import audiences
from samestream.errors import LedgerError, ResidentError, SamestreamError
from samestream.i18n import Phrase, tell
from samestream.ledger import retractions
from samestream.ledger.store import Ledger
from samestream.ledger.tasks import last_turn_end
from samestream.ledger.work import WorkItem
from samestream.resident.erasure.retraction_runner import RetractionRunner
from samestream.resident.faults import log_fault
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.operations import Operation
from samestream.resident.work.bulletins import bulletin_about
from samestream.work.action import ActionResult
from samestream.work.actions.take_back import TakeBackAction


class RetractionQueue:
    """This follows each turn with its retractions, before the next request can be made."""

    def __init__(
        self, writer: LedgerWriter, ledger: Ledger, inbox: Inbox, order_taker: OrderTaker, runner: RetractionRunner
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._inbox = inbox
        self._order_taker = order_taker
        self._runner = runner

    def finish_last_turn(self) -> None:
        """Carry out what a crash or a full disk has left of the last turn's retractions."""
        ending = last_turn_end(self._ledger)
        if ending:
            self.after_turn(ending)

    def after_turn(self, ending: Entry) -> None:
        """Carry out the retractions of the turn that this reply or failure ends. Calling it again changes nothing."""
        live_visit = self._writer.live_visits.get(ending.visit)
        is_replaced = live_visit is not None and live_visit.state.close_reason == "replaced"
        if not is_replaced and self._ledger.latest_seq([Retraction]) < min(ending.cites):
            return  # This is nearly every turn.
        exchange = self._exchange_ended_by(ending)
        messages = [entry for entry in exchange if entry.kind == "message"]
        if not messages or messages[0].actor != "owner":
            return

        recorded = retractions.retractions_in_turn(self._ledger, [message.seq for message in messages])
        if is_replaced and not recorded and self._has_gone_off_record(ending.visit):
            # The message was sent while the turn that went off the record still ran, so the old visit accepted it.
            recorded = self._writer.append(
                ending.view, [EntryDraft(Retraction("off_record"), cites=(messages[0].seq,))]
            )
        for entry in recorded:
            if isinstance(entry.body, Retraction) and not retractions.is_carried_out(self._ledger, entry):
                self._carry_out_recorded(entry, entry.body, exchange)

    async def carry_out_approved(self, order_seq: int) -> ActionResult:
        """Carry out an order's retraction once the running turn has ended, which may be the one that asked for it."""
        results = []

        async def work(_: Emit) -> None:
            order = self._writer.work_items.get(Order, order_seq)
            if order and order.state == "running":  # It may have been cancelled or erased meanwhile.
                results.append(await self._carry_out_order(order))

        await self._inbox.add(Operation(work)).wait()
        await self._runner.finish_erasing()
        return results[0] if results else ActionResult(ok=False, text=tell("work.cancelled"))

    def _carry_out_recorded(self, entry: Entry, retraction: Retraction, exchange: Sequence[Entry]) -> None:
        """Carry out a retraction, and record that in a bulletin on the bench, from which the agent learns of it."""
        cause = replace(entry, audience=exchange[0].audience)

        def report(told: Phrase) -> list[EntryDraft]:
            return bulletin_about(str(told), cause)

        try:
            told = self._runner.carry_out(retraction, exchange, report)
        except (LedgerError, ResidentError):
            raise  # Nothing can be written. The repair before the next work tries again.
        except Exception as error:
            # Trying again would fail again, and hold up every turn. The agent has promised it, so both must be told.
            is_explained = isinstance(error, SamestreamError)
            if not is_explained:
                log_fault(error)
            told = Phrase("retraction.failed", why=error if is_explained else Phrase("fix.crashed"))
            self._writer.main.append(*report(Phrase("retraction.failed", why="")))
        self._writer.notices.add(told)

    async def _carry_out_order(self, order: WorkItem[Order]) -> ActionResult:
        """Carry out what the owner has approved, unless it has come to take something that they were not shown."""
        action = msgspec.json.decode(order.body.arguments, type=TakeBackAction)
        ending = self._ledger.outcome(action.message)
        if not ending:
            raise SamestreamError("retraction.unanswered")
        exchange = self._exchange_ended_by(ending)
        messages = [entry.seq for entry in exchange if entry.kind == "message"]
        plan, prepared = await self._runner.final_plan(action.retraction, messages)
        if plan.digest != action.digest:
            again = replace(action, plan=plan.text, digest=plan.digest)
            view = replace(order.entry.view, audience=audiences.narrowest(order.entry.audience, [plan.audience]))
            new_order = await self._order_taker.raise_order(
                order.body.origin, view, order.entry.cites, order.body.action, msgspec.to_builtins(again)
            )
            return ActionResult(ok=False, text=tell("retraction.changed", seq=new_order.seq))

        self._writer.notices.discard_where(lambda notice: order.body.shown in str(notice))
        told = self._runner.carry_out(action.retraction, exchange, lambda _: [], prepared)
        if action.retraction.how == "forget":
            # The receipt goes on the bench, so it must not count or name what the visit may not know of.
            told = Phrase("retraction.forgotten_mark")
        return ActionResult(ok=True, text=str(told))

    def _exchange_ended_by(self, ending: Entry) -> list[Entry]:
        messages = [entry for entry in self._ledger.get_many(ending.cites) if entry.kind == "message"]
        return [*messages, ending]

    def _has_gone_off_record(self, visit: int) -> bool:
        return any(live_visit.state.terms.off_record == visit for live_visit in self._writer.live_visits.values())
