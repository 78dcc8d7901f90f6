"""This module raises and answers orders. Every action, granted or not, is an order first."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_updates import Emit
from samestream.agent.settings import Settings
from samestream.agent.turn.notices import PendingNotices
from samestream.agent.work import turn_facts
from samestream.core.entries import (
    MAIN,
    Audience,
    Entry,
    EntryDraft,
    Mark,
    MarkState,
    Order,
    Origin,
    Outcome,
    Reason,
    View,
)
from samestream.core.work import grant_rules, unasked_rules
from samestream.core.work.order_rules import (
    MAX_WAITING_ORDERS,
)
from samestream.core.work.unasked_rules import TurnFacts
from samestream.errors import AlreadyAnsweredError, NotFoundError, RequestError, SamestreamError
from samestream.home.clock import now
from samestream.i18n import Phrase, tell
from samestream.ledger.store import Ledger
from samestream.ledger.work import WORK_KINDS, WorkItem, WorkItems
from samestream.resident.channels.chats import Chats
from samestream.resident.turn.attendance import Attendance
from samestream.resident.work import order_drafts, work_views
from samestream.resident.work.bulletins import bulletin_about
from samestream.resident.work.grant_keeper import GrantKeeper
from samestream.resident.work.order_runner import OrderRunner
from samestream.resident.work.order_watch import OrderWatch, TaskOrderWatch
from samestream.resident.work.revocation import has_lost_trust
from samestream.resident.work.triggers import Triggers
from samestream.work import catalogue
from samestream.work.action import ActionContext, ActionResult, TaskRunner
from samestream.work.actions import send
from samestream.work.browser.open_tabs import OpenTabs
from samestream.work.mcp_servers import McpServers


class OrderManager:
    """This decides what becomes of each order until it begins. `OrderRunner` takes it from there."""

    # The resident sets this later, because what carries out retractions needs this object.
    carry_out_retraction: Callable[[int], Awaitable[ActionResult]]
    tasks: TaskRunner  # The same holds for this.

    def __init__(
        self,
        writer: LedgerWriter,
        ledger: Ledger,
        settings: Settings,
        work_items: WorkItems,
        notices: PendingNotices,
        chats: Chats,
        triggers: Triggers,
        attendance: Attendance,
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._settings = settings
        self._work_items = work_items
        self._notices = notices
        self._chats = chats
        self.grants = GrantKeeper(writer, ledger, settings, work_items)
        self._servers = McpServers()
        self._browser_tabs = OpenTabs()
        self._runner = OrderRunner(writer, settings, work_items, chats, triggers, self)
        self.shown_receipts = self._runner.shown_receipts
        self._attendance = attendance
        # These have the orders that turns wait for, by the background task whose turn it is. The inbox's is under 0.
        self._watches: dict[int, OrderWatch] = {}
        writer.subscribe(self._on_entry)

    @property
    def is_stopping(self) -> bool:
        return self._runner.is_closed

    @property
    def is_task_changing_files(self) -> bool:
        return any(order.body.origin.task for order in self._runner.orders_changing_files)

    def action_context(self, origin: Origin, audience: Audience) -> ActionContext:
        """Return what an action needs in order to describe or perform itself for this origin."""
        return ActionContext(
            home=self._settings.home,
            config=self._settings.config,
            secrets=self._settings.secrets,
            ledger=self._ledger,
            work_items=self._work_items,
            chats=self._chats.reachable(),
            mcp_servers=self._servers,
            browser_tabs=self._browser_tabs,
            origin=origin,
            audience=audience,
            now=now(),
            carry_out_retraction=self.carry_out_retraction,
            tasks=self.tasks,
        )

    async def raise_order(
        self,
        origin: Origin,
        view: View,
        cites: tuple[int, ...],
        name: str,
        raw_arguments: dict[str, Any],
    ) -> WorkItem[Order]:
        """Record an order for the action `name`. It begins if the rules allow it, and otherwise the owner is asked."""
        if origin.task:
            for earlier in self._work_items.since(cites[0]):
                if earlier.entry.cites[:1] == cites[:1]:
                    return earlier  # This call raised it before its task was cut off.
        order, effect = await self._draft_order(origin, view.audience, name, raw_arguments, is_by_model=True)
        self.advance_all()

        # Nothing is awaited from here on, so orders that are raised together are counted one after another.
        turn = TurnFacts()
        if len(cites) > 1:
            turn = turn_facts.facts_for(self._ledger, order, effect.address, view, first_message=cites[-1])
        grant_seqs = self.grants.covering(effect, origin, view.audience)
        unasked = None if grant_seqs else unasked_rules.runs_unasked(effect, turn)
        duplicate = self._find_duplicate(order, cites)
        if duplicate and duplicate.state == "waiting" and unasked and effect.address:
            # The address has been given since, or a new turn may follow links again.
            self._end(duplicate, "withdrawn")
        elif duplicate:
            return duplicate

        order = replace(order, unasked=unasked, gives_links=unasked_rules.gives_links(effect, turn))
        draft = EntryDraft(order, "agent", (*cites[:-1], *effect.quoted, *cites[-1:]))
        if not grant_seqs and not unasked:
            return self._ask_owner(order, draft, view)
        # A cite of -1 means the draft before.
        return self._record(view, draft, EntryDraft(Mark("approved"), cites=(-1, *grant_seqs)))

    async def release_granted_orders(self) -> None:
        """Begin each waiting order that the grants now cover. Call this after a grant is made."""
        for order in self._work_items.open(Order):
            if order.state != "waiting":
                continue
            origin = order.body.origin
            arguments = msgspec.json.decode(order.body.arguments)
            # An action that can no longer be described stays with the owner.
            with suppress(SamestreamError):
                action = catalogue.resolve_action(self._settings.config, order.body.action, arguments)
                effect = await action.effect(self.action_context(origin, order.entry.audience))
                self.advance_all()  # It may have been answered, or have expired, meanwhile.
                grant_seqs = self.grants.covering(effect, origin, order.entry.audience)
                if grant_seqs and self._require_order(order.seq).state == "waiting":
                    approval = EntryDraft(Mark("approved"), cites=(order.seq, *grant_seqs))
                    self._writer.append(order.entry.view, [approval])
                    self.advance_all()

    async def run_for_owner(
        self, origin: Origin, name: str, arguments: dict[str, Any], view: View = MAIN
    ) -> WorkItem[Order]:
        """Run an action that the owner gave as a command, and wait for its end. The command is its own approval."""
        recorded = await self.begin_for_owner(origin, name, arguments, view)
        ended = await self.wait(recorded.seq, timeout_seconds=None)
        return ended or recorded

    async def begin_for_owner(
        self, origin: Origin, name: str, arguments: dict[str, Any], view: View
    ) -> WorkItem[Order]:
        """Begin an action that the owner gave as a command, and leave it to report its own end."""
        order, effect = await self._draft_order(origin, view.audience, name, arguments)
        approval = EntryDraft(Mark("approved"), "owner", (-1,))
        return self._record(view, EntryDraft(order, "owner", effect.quoted), approval)

    async def propose_for_owner(self, origin: Origin, name: str, arguments: dict[str, Any]) -> WorkItem[Order]:
        """Record a command of the owner's that still needs their approval, unless the same one already waits."""
        order, _ = await self._draft_order(origin, MAIN.audience, name, arguments)
        self.advance_all()
        for other in self._work_items.open(Order):
            if other.state == "waiting" and other.body.shown == order.shown:
                return other
        return self._record(MAIN, EntryDraft(order, "owner"))

    async def wait(self, seq: int, timeout_seconds: float | None, takes_result: bool = True) -> WorkItem[Order] | None:
        """Wait until the order has ended, or for `timeout_seconds`. `OrderRunner.wait` explains `takes_result`."""
        return await self._runner.wait(seq, timeout_seconds, takes_result=takes_result)

    @contextmanager
    def watch_orders(self, emit: Emit, task: int) -> Iterator[OrderWatch]:
        """Watch a turn's orders for the length of the block. Those that an interruption leaves over are stopped."""
        kind = TaskOrderWatch if task else OrderWatch
        watch = kind(self._work_items, self._runner, self._attendance, self.advance_all, self.cancel, emit)
        self._watches[task] = watch
        try:
            yield watch
        finally:
            del self._watches[task]
            watch.close()

    def is_in_turn(self, seq: int) -> bool:
        """Return whether a running turn will go on with this order's result."""
        return any(seq in watch for watch in self._watches.values())

    async def receipt_of_removed(self, order: WorkItem[Order]) -> WorkItem[Order]:
        """Return an order that has been forgotten or erased, without its words, and with its outcome if it has one."""
        await self._runner.wait_for_task(order.seq)
        outcome = self._ledger.latest(Outcome)
        if not outcome or order.seq not in outcome.cites:
            raise NotFoundError("request.no_order", seq=order.seq)
        return order._replace(body=replace(order.body, arguments="{}", shown=""), outcome=outcome)

    def log_of(self, seq: int) -> str:
        """Return what a running order has done so far."""
        return self._runner.log_of(seq)

    async def stop_running_orders(self) -> None:
        await self._runner.close()

    async def close(self) -> None:
        await self._runner.close()
        await self._servers.close()
        await self._browser_tabs.close()

    def answer(self, seq: int, approved: bool, seconds: int = 0, reason: str = "") -> None:
        """Record the owner's answer to a waiting order.

        An approval with `seconds` also makes a grant for that long. The agent hears the `reason` for a refusal.
        """
        self.advance_all()
        order = self._require_order(seq)
        if order.state != "waiting":
            raise AlreadyAnsweredError("request.answered", seq=seq, state=Phrase(f"state.{order.state}"))
        if not approved:
            self._end(order, "declined", self._settings.redact(reason))
            return

        drafts = [EntryDraft(Mark("approved"), "owner", (seq,))]
        if order.body.yes_lends:
            seconds = seconds or grant_rules.LENT_BY_YES_SECONDS
        if seconds and not order.body.any_host:
            if not order.body.lendable:
                raise RequestError("request.only_once", seq=seq)
            origin = order.body.origin
            grant = self.grants.draft(order.body.lendable, origin.principal, seconds, origin.lane)
            drafts.append(replace(grant, cites=(seq,)))
        self._writer.append(order.entry.view, drafts)
        self.advance_all()

    def cancel(self, seq: int) -> None:
        """Withdraw an order that has not begun, or interrupt one that is running."""
        order = self._require_order(seq)
        if order.state in ("waiting", "approved"):
            self._end(order, "withdrawn")
            return
        was_running = self._runner.cancel(seq)
        if not was_running:
            raise AlreadyAnsweredError("request.answered", seq=seq, state=Phrase(f"state.{order.state}"))

    def advance_all(self) -> None:
        """End the grants and orders that have expired or lost their trust, and begin the orders that are approved."""
        self.grants.end_lapsed()
        self._runner.cancel_erased()
        for order in self._work_items.open(Order):
            has_lost_trust = self._has_lost_trust(order)
            if order.state == "running":
                self._runner.check_begun(order, has_lost_trust)
            elif has_lost_trust:
                self._end(order, "withdrawn")
            elif order.body.expires <= now():
                self._end(order, "expired")
            elif order.state == "approved":
                self._runner.begin(order)

    def _on_entry(self, entry: Entry) -> None:
        if entry.kind in WORK_KINDS:
            for watch in self._watches.values():
                watch.on_order_changed()

    def _has_lost_trust(self, order: WorkItem[Order]) -> bool:
        """Return whether the order's lane or device has been revoked, or the task that raised it has ended."""
        origin = order.body.origin
        if has_lost_trust(self._ledger, order):
            return True
        if origin.task and all(other.seq != origin.task for other in self._work_items.open(Order)):
            return True
        principal_kind, _, task_seq = origin.principal.partition(":")
        return principal_kind == "task" and not self._runner.is_running(int(task_seq))

    def _require_order(self, seq: int) -> WorkItem[Order]:
        order = self._work_items.get(Order, seq)
        if not order:
            raise NotFoundError("request.no_order", seq=seq)
        return order

    async def _draft_order(
        self, origin: Origin, audience: Audience, name: str, raw_arguments: dict[str, Any], is_by_model: bool = False
    ) -> tuple[Order, grant_rules.ActionEffect]:
        self._writer.require("write")
        return await order_drafts.draft_order(self.action_context(origin, audience), name, raw_arguments, is_by_model)

    def _find_duplicate(self, order: Order, cites: tuple[int, ...]) -> WorkItem[Order] | None:
        """Return the earlier order that this one would only repeat."""
        is_in_turn = len(cites) > 1
        if is_in_turn and not order.origin.task:  # A task's turn is not begun anew, so it repeats nothing.
            config = self._settings.config
            repeated = order_drafts.find_repeated(self._work_items, config, order, cites[-1], self._ledger.head.epoch)
            if repeated:
                return repeated
        watch = self._watches.get(order.origin.task) if is_in_turn else None
        return order_drafts.find_waiting(self._work_items, order, watch)

    def _ask_owner(self, order: Order, draft: EntryDraft, view: View) -> WorkItem[Order]:
        """Record a waiting order. Ask in a notice if the owner is at a terminal or a page, and otherwise in a chat."""
        origin = order.origin
        open_orders = self._work_items.open(Order)
        askers = [(other.body.origin.principal, other.body.origin.task) for other in open_orders]
        if askers.count((origin.principal, origin.task)) >= MAX_WAITING_ORDERS:
            raise RequestError("request.many_orders", limit=MAX_WAITING_ORDERS)

        is_owner_present = work_views.was_raised_in_owners_turn(order) and not origin.chat
        chat = 0 if is_owner_present else self._chats.owners_chat(preferred=origin.chat)
        recorded = self._record(view, *send.with_posting(draft, chat))
        if is_owner_present and not self._attendance.is_turn_attended:  # An attended turn asks in place.
            question = work_views.order_question(recorded.seq, order, self._settings.config)
            self._notices.add(Phrase("notice.order", question=question).heard_by(view.audience))
        return recorded

    def _record(self, view: View, *drafts: EntryDraft) -> WorkItem[Order]:
        """Append the drafts, of which the first is an order. Return that order, which may have begun already."""
        seq = self._writer.append(view, drafts)[0].seq
        self.advance_all()
        order = self._work_items.get(Order, seq)
        assert order
        return order

    def _end(self, order: WorkItem[Order], state: MarkState, reason: str = "") -> None:
        """End an order that never began. Its turn or a bulletin tells the agent, so that it does not count on it."""
        told = []
        watch = self._watches.get(order.body.origin.task)
        reports_ending = catalogue.declaration_of(self._settings.config, order.body.action).reports_ending
        if order.body.origin.task or (watch and order.seq in watch):
            told = [EntryDraft(Reason(reason), "owner", (order.seq,))] if reason else []
        elif reports_ending:
            text = tell("work.order_ended", seq=order.seq, state=tell(f"state.{state}"))
            if reason:
                text = f"{text} {tell('work.reason', reason=reason)}"
            told = bulletin_about(text, order.entry)
        mark = EntryDraft(Mark(state), "owner" if state == "declined" else "resident", (order.seq,))
        self._writer.append(order.entry.view, [mark, *told])
