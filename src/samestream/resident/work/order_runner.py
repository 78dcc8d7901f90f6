"""Running approved orders. Each is marked as begun before anything is done, so none is ever run twice."""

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
from samestream.core.entries import Bulletin, Entry, EntryDraft, Mark, Order, OrderEnding, Outcome, Source
from samestream.core.text import encodable
from samestream.core.work import authority
from samestream.errors import SamestreamError
from samestream.i18n import tell
from samestream.ledger.work import WorkItem, WorkItems
from samestream.resident.channels.chats import Chats
from samestream.resident.faults import log_fault
from samestream.resident.work.bulletins import bulletin_about, bulletin_view
from samestream.resident.work.triggers import Triggers
from samestream.work import catalogue
from samestream.work.action import ActionResult, RunningOrder

TASKS = 2  # coding agents at once
WATCHED, TOLD = 20_000, 6000  # characters of what a task has done so far, and of a result in its message


class OrderRunner:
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
        self._chats = chats
        self._triggers = triggers
        self._order_taker = order_taker
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._awaited: set[int] = set()  # whose results somebody is there to take
        self._changed = asyncio.Event()
        self._closed = False
        self._logs: dict[int, str] = {}
        writer.subscribe(self._on_entry)

    def log_of(self, seq: int) -> str:
        """Return what a running order has done so far."""
        return self._logs.get(seq, "")

    def is_running(self, seq: int) -> bool:
        return seq in self._tasks

    def begin(self, order: WorkItem[Order]) -> None:
        running = [each for each in self._work_items.open(Order) if self.is_running(each.seq)]
        coding = [each for each in running if catalogue.declaration_of(each.body.action).is_coding_task]
        must_wait = catalogue.declaration_of(order.body.action).is_coding_task and len(coding) >= TASKS
        if not self._closed and not must_wait:
            self._writer.append(
                order.entry.view,
                [EntryDraft(Mark("begun"), cites=order.marked.cites if order.marked else (order.seq,))],
            )
            self._tasks[order.seq] = task = asyncio.create_task(self._do(order))
            task.add_done_callback(lambda _: self._tasks.pop(order.seq))

    def check_begun(self, order: WorkItem[Order], has_lost_trust: bool) -> None:
        """Look after an order that is marked as begun. If it is not running, it was cut off."""
        if not self.is_running(order.seq):
            self._finish(order, "unknown", ActionResult(False, tell("work.cut_off")), 0)
        elif has_lost_trust:
            self.cancel(order.seq)

    def cancel_erased(self) -> None:
        """Those whose orders have been erased or forgotten."""
        for seq in self._tasks.keys() - {each.seq for each in self._work_items.open(Order)}:
            if not self._work_items.get(Order, seq):
                self.cancel(seq)

    def cancel(self, seq: int) -> bool:
        if (task := self._tasks.get(seq)) and not task.cancelling():  # a second would cut its clearing up short
            task.cancel()
        return bool(task)

    async def wait(self, seq: int, patience: float | None, takes: bool = True) -> WorkItem[Order] | None:
        """Until it has ended, or for so long. Whoever `takes` its result ends it too by being interrupted."""
        self._awaited |= {seq} if takes else set()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    while any(each.seq == seq for each in self._work_items.open(Order)):
                        await self._changed.wait()
        except asyncio.CancelledError:
            if takes:
                self.cancel(seq)
            raise
        finally:
            self._awaited -= {seq} if takes else set()
        return self._work_items.get(Order, seq)

    async def close(self) -> None:
        self._closed = True
        tasks = [task for seq, task in list(self._tasks.items()) if self.cancel(seq)]
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _do(self, order: WorkItem[Order]) -> None:
        began = time.monotonic()
        outside = False
        try:
            action_context = self._order_taker.action_context(order.body.origin, order.entry.audience)
            action = catalogue.resolved(
                action_context.config, order.body.action, msgspec.json.decode(order.body.arguments)
            )
            if (
                authority.visible(action_context.secrets.scrub((await action.effect(action_context)).shown))
                != order.body.shown
            ):
                raise SamestreamError("work.changed")
            outside = action.declaration.outside
            result = await action.perform(action_context, self._running(order))
            ending: OrderEnding = "done" if result.ok else "failed"
        except asyncio.CancelledError:
            ending, result = "cancelled", ActionResult(False, tell("work.cancelled"))
        except (SamestreamError, OSError, httpx2.HTTPError, httpx2.InvalidURL, msgspec.DecodeError) as error:
            ending, result = "failed", ActionResult(False, str(error) or type(error).__name__)
        except Exception as error:
            log_fault(error)
            ending, result = "unknown", ActionResult(False, tell("fix.crashed"))
        self._logs.pop(order.seq, None)
        with suppress(SamestreamError):  # if the receipt cannot be written, the next look finds it cut off
            if self._work_items.get(Order, order.seq):
                self._finish(order, ending, result, round((time.monotonic() - began) * 1000), outside)
                if result.then:
                    origin = replace(order.body.origin, depth=order.body.origin.depth + 1)
                    await self._order_taker.raise_order(origin, order.entry.view, (order.seq,), *result.then, True)

    def _running(self, order: WorkItem[Order]) -> RunningOrder:
        def log(text: str) -> None:
            self._logs[order.seq] = self._settings.scrub(self._logs.get(order.seq, "") + text)[-WATCHED:]

        async def permit(asked: dict[str, Any]) -> bool:
            origin = replace(order.body.origin, principal=f"task:{order.seq}")
            try:
                raised = await self._order_taker.raise_order(
                    origin, order.entry.view, (order.seq,), "permit", asked, False
                )
            except SamestreamError:
                return False
            log(f"\n{tell('work.asks', seq=raised.seq)}\n" * (raised.state == "waiting"))
            return bool((answered := await self.wait(raised.seq, None)) and answered.state == "done")

        return RunningOrder(order.seq, log, permit)

    def _finish(
        self, order: WorkItem[Order], ending: OrderEnding, result: ActionResult, ms: int, outside: bool = False
    ) -> None:
        view, origin = order.entry.view, order.body.origin
        text = self._settings.scrub(encodable(result.text))
        copies = [copy for _, copy in result.changed if copy]
        places = iter(range(1, len(copies) + 1))
        changed = tuple(replace(each, copy=next(places) if copy else 0) for each, copy in result.changed)
        drafts = [
            replace(each, view=bulletin_view(order.entry) if isinstance(each.body, Bulletin) else view)
            for each in result.drafts
        ]
        drafts.append(
            EntryDraft(Outcome(ending, text, ms, changed, result.commit, result.lasting), cites=(order.seq,), view=view)
        )
        drafts += [EntryDraft(copy, "agent", (-n,), view=view) for n, copy in enumerate(copies, 1)]
        heading = tell("work.order_ended", seq=order.seq, state=tell(f"state.{ending}"))
        brief = text[:TOLD] + f"\n[... `samestream orders show {order.seq}`]" * (len(text) > TOLD)
        if order.seq in self._awaited or not catalogue.declaration_of(order.body.action).reports_ending:
            self._writer.append(view, drafts)
        elif outside and ending in ("done", "failed") and origin.depth < authority.DEEPEST:
            asked = f"Order #{order.seq} ({order.body.shown[:300]}) has ended: {ending}. Tell the owner what matters."
            self._triggers.begin_turn(
                Source("result", origin, order.body.action, brief), asked, f"order/{order.seq}", order.entry, drafts
            )
        else:
            chat = (
                origin.chat
                if origin.principal == "owner" and not origin.chat
                else self._chats.owners_chat(preferred=origin.chat)
            )
            said = heading if outside and ending in ("done", "failed") else f"{heading} {brief}"
            self._writer.append(view, drafts + bulletin_about(said, order.entry, chat))

    def _on_entry(self, entry: Entry) -> None:
        if entry.kind in ("mark", "outcome", "erase"):
            self._changed.set()
            self._changed = asyncio.Event()
