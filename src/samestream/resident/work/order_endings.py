"""This module records how an order has ended, and sees that the owner hears of it."""

from typing import NamedTuple

from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.core.entries import Bulletin, EntryDraft, Order, OrderEnding, Outcome, Source
from samestream.core.media.text_parts import Room, start_of_output
from samestream.core.text import make_encodable
from samestream.core.trust import audiences
from samestream.core.work.order_rules import MAX_RESULT_CHARS, MAX_TURN_CHAIN
from samestream.i18n import tell
from samestream.ledger.work import WorkItem
from samestream.resident.channels.chats import Chats
from samestream.resident.work.bulletins import bulletin_about, bulletin_view
from samestream.resident.work.shown_receipts import ShownReceipts
from samestream.resident.work.triggers import Triggers
from samestream.work import catalogue
from samestream.work.action import ActionResult

MAX_QUOTED_ORDER_CHARS = 300


class EndedOrder(NamedTuple):
    """This is how an order's action has ended."""

    ending: OrderEnding
    result: ActionResult
    elapsed_ms: int = 0
    is_from_outside: bool = False  # The action's output can be anyone's words.


class OrderEndings:
    """This writes outcomes. Text from outside could hold instructions, so it goes to a turn and into no bulletin."""

    def __init__(
        self, writer: LedgerWriter, settings: Settings, chats: Chats, triggers: Triggers, shown_receipts: ShownReceipts
    ) -> None:
        self._writer = writer
        self._settings = settings
        self._chats = chats
        self._triggers = triggers
        self._shown_receipts = shown_receipts

    def record(self, order: WorkItem[Order], ended: EndedOrder, *, is_awaited: bool) -> None:
        """Record the outcome. If no caller waits for it, the same commit begins a turn or posts a bulletin."""
        audience = audiences.narrowest(order.entry.audience, [ended.result.audience])
        order = order._replace(entry=replace(order.entry, audience=audience))
        origin = order.body.origin
        text = self._settings.redact(make_encodable(ended.result.text))
        drafts = _outcome_drafts(order, ended, text)
        reports_ending = catalogue.declaration_of(self._settings.config, order.body.action).reports_ending
        has_outside_text = ended.is_from_outside and ended.ending in ("done", "failed")
        if is_awaited or origin.task or not reports_ending:
            self._writer.append(order.entry.view, drafts)
        elif has_outside_text and origin.depth < MAX_TURN_CHAIN:
            self._begin_turn(order, ended, text, drafts)
        else:
            bulletin = self._draft_bulletin(order, ended.ending, None if has_outside_text else text)
            self._writer.append(order.entry.view, drafts + bulletin)

    def _begin_turn(self, order: WorkItem[Order], ended: EndedOrder, text: str, drafts: list[EntryDraft]) -> None:
        """Append the drafts, of which the outcome is the last, with the message that tells the agent of it."""
        origin = order.body.origin
        self._triggers.open_visit_for(origin)  # That may append, so it comes before the outcome's number is known.
        outcome_seq = self._writer.next_seq + len(drafts) - 1
        excerpt = start_of_output(text, f"#{outcome_seq}", Room(MAX_RESULT_CHARS, 0))
        shown = catalogue.describe_to_model(self._settings.config, order.body)[:MAX_QUOTED_ORDER_CHARS]
        prompt = f"Order #{order.seq} ({shown}) has ended: {ended.ending}. Tell the owner what matters."
        source = Source("result", origin, order.body.action, excerpt)
        key = f"order/{order.seq}"
        self._triggers.begin_turn(source, prompt, key, cause=order.entry, before=drafts, quoted=ended.result.quoted)

    def _draft_bulletin(self, order: WorkItem[Order], ending: OrderEnding, output: str | None) -> list[EntryDraft]:
        text = tell("work.order_ended", seq=order.seq, state=tell(f"state.{ending}"))
        if output is not None:
            text += f" {output[:MAX_RESULT_CHARS]}"
            if len(output) > MAX_RESULT_CHARS:
                text += f"\n[... `samestream orders show {order.seq}`]"
        origin = order.body.origin
        was_asked_outside_chats = origin.principal == "owner" and not origin.chat
        chat = 0 if was_asked_outside_chats else self._chats.owners_chat(preferred=origin.chat)
        if self._shown_receipts.is_shown_in(order.seq, chat):
            chat = 0
        return bulletin_about(text, order.entry, chat)


def _outcome_drafts(order: WorkItem[Order], ended: EndedOrder, text: str) -> list[EntryDraft]:
    """Return the action's own drafts, and then the outcome."""
    view = order.entry.view
    result = ended.result
    drafts = []
    for draft in result.drafts:
        draft_view = bulletin_view(order.entry) if isinstance(draft.body, Bulletin) else draft.view or view
        drafts.append(replace(draft, view=draft_view))

    recorded = result.recorded
    outcome = Outcome(
        ended.ending,
        text,
        ended.elapsed_ms,
        changed=tuple(result.created),
        commit=result.commit,
        lasting=recorded.is_lasting,
        paths=recorded.paths,
        path_count=recorded.path_count,
        undo_record=recorded.record,
    )
    return [*drafts, EntryDraft(outcome, cites=(order.seq, *result.quoted), view=view)]
