"""Raising orders and answering them. Whatever is done, granted or not, is an order first."""

from typing import Any

import msgspec
from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.agent.turn.notices import PendingNotices
from samestream.core.entries import MAIN, Audience, EntryDraft, Grant, Job, Mark, MarkState, Order, Origin, View, Want
from samestream.core.text import encodable
from samestream.core.work import authority
from samestream.errors import AlreadyAnsweredError, NotFoundError, RequestError, RequestTooLargeError
from samestream.home.clock import now
from samestream.i18n import Phrase, tell
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItem, WorkItems
from samestream.resident.channels.chats import Chats
from samestream.resident.work import work_views
from samestream.resident.work.bulletins import bulletin_about
from samestream.resident.work.order_runner import OrderRunner
from samestream.resident.work.revocation import is_revoked
from samestream.resident.work.triggers import Triggers
from samestream.work import catalogue, times
from samestream.work.action import ActionContext
from samestream.work.actions import send
from samestream.work.actions.jobs import WAKE, ScheduleAction, grantable
from samestream.work.mcp_servers import McpServers

LONGEST = 50_000  # bytes of an order's arguments
MOST_GRANTS = 200


class OrderManager:
    def __init__(
        self,
        writer: LedgerWriter,
        ledger: Ledger,
        settings: Settings,
        work_items: WorkItems,
        notices: PendingNotices,
        chats: Chats,
        triggers: Triggers,
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._settings = settings
        self._work_items = work_items
        self._notices = notices
        self._chats = chats
        self._servers = McpServers()
        self._runner = OrderRunner(writer, settings, work_items, chats, triggers, self)

    def action_context(self, origin: Origin, audience: Audience) -> ActionContext:
        return ActionContext(
            home=self._settings.home,
            config=self._settings.config,
            secrets=self._settings.secrets,
            ledger=self._ledger,
            work_items=self._work_items,
            chats=self._chats.reachable(),
            servers=self._servers,
            origin=origin,
            audience=audience,
            now=now(),
        )

    async def raise_order(
        self, origin: Origin, view: View, cites: tuple[int, ...], name: str, given: dict[str, Any], tainted: bool
    ) -> WorkItem[Order]:
        """It is begun if a grant allows it, and otherwise put to the owner."""
        order, effect = await self._drafted(origin, view.audience, name, given)
        self.advance_all()
        if same := self._same(order, cites):
            return same
        granted = self._work_items.granted(origin.principal, now())
        leave = authority.allowed_by(effect, origin.principal, view.audience, tainted, granted)
        draft = EntryDraft(order, "agent", cites)
        if leave is not None:
            return self._record(view, draft, EntryDraft(Mark("approved"), cites=(-1, leave) if leave else (-1,)))
        waiting = [each for each in self._work_items.open(Order) if each.body.origin.principal == origin.principal]
        if len(waiting) >= authority.MOST_WAITING:
            raise RequestError("request.many_orders", limit=authority.MOST_WAITING)
        at_hand = work_views.was_raised_in_owners_turn(order) and not origin.chat
        item = self._record(view, *send.posted(draft, 0 if at_hand else self._chats.owners_chat(preferred=origin.chat)))
        if at_hand:
            self._notices.add(
                Phrase("notice.plain", why=work_views.order_question(item.seq, order, self._settings.config))
            )
        return item

    async def run_for_owner(
        self, origin: Origin, name: str, given: dict[str, Any], view: View = MAIN
    ) -> WorkItem[Order]:
        """The owner's own, which is its own approval."""
        order, _ = await self._drafted(origin, view.audience, name, given)
        item = self._record(view, EntryDraft(order, "owner"), EntryDraft(Mark("approved"), "owner", (-1,)))
        return await self.wait(item.seq, None) or item

    async def propose_for_owner(self, origin: Origin, name: str, given: dict[str, Any]) -> WorkItem[Order]:
        """The owner's own, of a kind that still waits for their approval."""
        order, _ = await self._drafted(origin, MAIN.audience, name, given)
        self.advance_all()
        twins = [
            each for each in self._work_items.open(Order) if (each.state, each.body.shown) == ("waiting", order.shown)
        ]
        return twins[0] if twins else self._record(MAIN, EntryDraft(order, "owner"))

    async def wait(self, seq: int, patience: float | None, takes: bool = True) -> WorkItem[Order] | None:
        """Wait until the order has ended, or for so long. Interrupting whoever `takes` its result cancels it."""
        return await self._runner.wait(seq, patience, takes)

    def log_of(self, seq: int) -> str:
        """Return what a running order has done so far."""
        return self._runner.log_of(seq)

    async def stop_running_orders(self) -> None:
        await self._runner.close()

    async def close(self) -> None:
        await self._runner.close()
        await self._servers.close()

    def answer(self, seq: int, approved: bool, seconds: int = 0) -> None:
        self.advance_all()
        if not (order := self._work_items.get(Order, seq)):
            raise NotFoundError("request.no_order", seq=seq)
        if order.state != "waiting":
            raise AlreadyAnsweredError("request.answered", seq=seq, state=Phrase(f"state.{order.state}"))
        if not approved:
            return self._end(order, "declined")
        drafts, origin = [EntryDraft(Mark("approved"), "owner", (seq,))], order.body.origin
        if seconds:
            if not order.body.lendable:
                raise RequestError("request.only_once", seq=seq)
            drafts.append(
                replace(self._grant(order.body.lendable, origin.principal, seconds, origin.lane), cites=(seq,))
            )
        self._writer.append(order.entry.view, drafts)
        self.advance_all()

    def add_grant(self, want: Want, principal: str, seconds: int) -> int:
        config, scrub = self._settings.config, self._settings.scrub
        want = grantable(config, Want(want.action, {name: scrub(value) for name, value in want.where.items()}))
        if want.action == WAKE:
            raise RequestError("request.wake_grant")
        holders = ["owner", *(f"hook:{name}" for name in config.webhooks)]
        if principal not in (holders := holders + [f"job:{job.seq}" for job in self._work_items.open(Job)]):
            raise RequestError("request.arguments", why=" | ".join(holders))
        return self._writer.append(MAIN, [self._grant(want, principal, seconds, 0)])[0].seq

    def revoke_grant(self, grant: int) -> None:
        self._writer.append(MAIN, [EntryDraft(Mark("ended"), "owner", (grant,))])

    def cancel(self, seq: int) -> None:
        if not (order := self._work_items.get(Order, seq)):
            raise NotFoundError("request.no_order", seq=seq)
        if order.state in ("waiting", "approved"):
            self._end(order, "withdrawn")
        elif not self._runner.cancel(seq):
            raise AlreadyAnsweredError("request.answered", seq=seq, state=Phrase(f"state.{order.state}"))

    def advance_all(self) -> None:
        """End what has run out or lost its footing, and begin what is approved."""
        for grant in self._work_items.open(Grant):
            if grant.body.until <= now() or is_revoked(self._ledger, grant, grant.body.lane):
                self._writer.append(MAIN, [EntryDraft(Mark("ended"), cites=(grant.seq,))])
        self._runner.cancel_erased()
        for order in self._work_items.open(Order):
            kind, _, task = order.body.origin.principal.partition(":")
            has_lost_trust = is_revoked(self._ledger, order, order.body.origin.lane) or (
                kind == "task" and not self._runner.is_running(int(task))
            )
            if order.state == "running":
                self._runner.check_begun(order, has_lost_trust)
            elif has_lost_trust or order.body.expires <= now():
                self._end(order, "withdrawn" if has_lost_trust else "expired")
            elif order.state == "approved":
                self._runner.begin(order)

    async def _drafted(
        self, origin: Origin, audience: Audience, name: str, given: dict[str, Any]
    ) -> tuple[Order, authority.ActionEffect]:
        self._writer.require("write")
        if len(text := msgspec.json.encode(given)) > LONGEST:
            raise RequestTooLargeError("request.too_large", limit=LONGEST)
        if b"\\u0000" in text.replace(b"\\\\", b""):
            raise RequestError("request.arguments", why="NUL")
        action_context, given = (
            self.action_context(origin, audience),
            msgspec.json.decode(self._settings.scrub(text.decode())),
        )
        if isinstance(action := catalogue.resolved(action_context.config, name, given), ScheduleAction):
            action = action.settled(action_context)
            given |= {"at": action.at}
        effect, arguments = await action.effect(action_context), msgspec.json.encode(given, order="sorted").decode()
        shown = authority.visible(action_context.secrets.scrub(encodable(effect.shown)))
        lendable = effect.lendable if audience == "owner" and origin.contract.scope != "instant" else None
        return Order(name, arguments, shown, origin, now() + authority.ORDER_MS, lendable), effect

    def _same(self, order: Order, cites: tuple[int, ...]) -> WorkItem[Order] | None:
        """One that already waits; or that this turn raised before a restart, whatever became of it."""
        epoch, in_turn = self._ledger.head.epoch, len(cites) > 1
        raised = self._work_items.since(cites[-1]) if in_turn else []
        earlier = [each for each in raised if each.entry.epoch < epoch and cites[-1] in each.entry.cites]
        again = (each for each in earlier if authority.is_repeat(order, each.body))
        twins = (x for x in self._work_items.open(Order) if x.state == "waiting" and authority.is_twin(order, x.body))
        return next(again, None) or next(twins, None)

    def _record(self, view: View, *drafts: EntryDraft) -> WorkItem[Order]:
        seq = self._writer.append(view, drafts)[0].seq
        self.advance_all()
        item = self._work_items.get(Order, seq)
        assert item
        return item

    def _end(self, order: WorkItem[Order], state: MarkState) -> None:
        """The agent is told, so that it does not count on it."""
        said = []
        if catalogue.declaration_of(order.body.action).reports_ending:
            text = tell("work.order_ended", seq=order.seq, state=tell(f"state.{state}"))
            said = bulletin_about(text, order.entry)
        self._writer.append(
            order.entry.view,
            [EntryDraft(Mark(state), "owner" if state == "declined" else "resident", (order.seq,)), *said],
        )

    def _grant(self, want: Want, principal: str, seconds: int, lane: int) -> EntryDraft:
        if seconds > authority.LONGEST_GRANT:
            raise RequestError("request.long_grant", span=times.span(authority.LONGEST_GRANT))
        if len(self._work_items.open(Grant)) >= MOST_GRANTS:
            raise RequestError("request.many_grants", limit=MOST_GRANTS)
        return EntryDraft(Grant(want, principal, now() + seconds * 1000, lane), "owner")
