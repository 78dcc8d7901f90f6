"""The tools for actions and jobs. They only ask: whether anything is done is for the grants and the owner."""

from functools import partial
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import asdict, replace

from samestream.agent import prompts
from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.tool import MAX_SUBJECT_CHARS, PlacedOrder, Tool, ToolFacts, ToolOffer, ToolRefusal
from samestream.agent.work.receipt_notices import receipt_notice
from samestream.core.entries import EntryDraft, JobKind, Order
from samestream.core.media.text_parts import Room, start_of_output
from samestream.core.turn.call_order import CallTraits
from samestream.core.turn.cut_off_calls import declined
from samestream.home.config import Config
from samestream.i18n import Phrase
from samestream.ledger.work import WorkItem, reason_for_declining
from samestream.work import catalogue
from samestream.work.action import ActionContext
from samestream.work.action_guide import search_actions
from samestream.work.actions import jobs
from samestream.work.actions.reschedule import RescheduleAction

MAX_JOB_LINE_CHARS = 400


class ActTool(Tool):
    """Do an action. The owner is asked if it is risky. The actions:"""

    facts = ToolFacts(name="act", offered="with_actions", webhook_may_use=True, recalls_the_past=False)

    action: str
    arguments: dict[str, Any] = {}  # noqa: RUF012

    @classmethod
    def description_ending(cls, offer: ToolOffer) -> str:
        return f"\n{offer.actions}"

    def subject(self) -> str:
        return self.action[:MAX_SUBJECT_CHARS]

    def traits(self, config: Config) -> CallTraits:
        declaration = catalogue.declaration_of(config, self.action)
        return CallTraits(raises_order=True, only_looks=declaration.only_looks, stands_alone=declaration.stands_alone)

    async def run(self, invocation: ToolInvocation) -> PlacedOrder:
        if not catalogue.may_ask_for(invocation.settings.config, invocation.live_visit.contract, self.action):
            raise ToolRefusal("There is no such action in this visit. `actions` finds those that there are.")
        return await self.order(invocation)

    async def order(self, invocation: ToolInvocation) -> PlacedOrder:
        """Order the action. Another tool can do this for one that `act` itself does not offer."""
        return await place_order(invocation, self.action, self.arguments)


class ActionsTool(Tool):
    """Look up the owner's own actions, MCP tools and skills, by name or purpose."""

    facts = ToolFacts(name="actions", offered="with_actions", webhook_may_use=True, recalls_the_past=False)

    query: str = ""

    def subject(self) -> str:
        return ""

    def traits(self, config: Config) -> CallTraits:
        return CallTraits(only_looks=True)

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft]:
        text, outside = await search_actions(action_context_of(invocation), self.query)
        return invocation.result(invocation.settings.redact(text)[: invocation.room], outside=outside)


class ScheduleTool(Tool):
    """Set a job, with one of at, every and cron, in the owner's time zone. A reminder sends its text as it is; a task
    has you do its text; a goal stays open until ended. With no arguments, list the jobs and goals."""

    facts = ToolFacts(name="schedule", offered="with_actions", webhook_may_use=True, recalls_the_past=False)

    text: str = ""
    kind: JobKind = "reminder"
    at: Annotated[str, Meta(description="2027-01-31 09:00; in 20m; weekdays 8am")] = ""
    every: Annotated[str, Meta(description="2h")] = ""
    cron: str = ""
    to: Annotated[str, Meta(description="A chat app, if not this one")] = ""
    grants: Annotated[list[str], Meta(description="What it needs, such as: fetch host=a.org")] = []  # noqa: RUF012
    end: Annotated[int, Meta(description="The number of a job or goal to end")] = 0
    change: Annotated[int, Meta(description="A job's number, to change only what you give")] = 0

    def subject(self) -> str:
        return ""

    def traits(self, config: Config) -> CallTraits:
        only_lists = self == ScheduleTool(kind=self.kind)
        return CallTraits(raises_order=not only_lists, only_looks=only_lists)

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft] | PlacedOrder:
        """End a job, change one, set one, or list them, according to the arguments that were given."""
        if self.end and self.change:
            raise ToolRefusal("Give either `end` or `change`.")
        if self.end:
            return await place_order(invocation, "unschedule", {"job": self.end})
        if self.change:
            return await place_order(invocation, RescheduleAction.declaration.name, self._change_arguments())
        if self.text or self.at or self.every or self.cron:
            arguments = {name: value for name, value in asdict(self).items() if value}
            return await place_order(invocation, "schedule", arguments)

        known_jobs = jobs.visible_jobs(action_context_of(invocation))
        config = invocation.settings.config
        lines = [jobs.describe_job(job.seq, job.body, job.mark, config)[:MAX_JOB_LINE_CHARS] for job in known_jobs]
        listing = "\n".join(lines)[: invocation.room]
        return invocation.result(listing or "There are none.", [job.wording.seq for job in known_jobs])

    def _change_arguments(self) -> dict[str, Any]:
        """Return the arguments of a change. A job's grants stay with it, so the owner is asked if it has any."""
        if self.grants:
            raise ToolRefusal("A change keeps the job's grants, and adds none. Leave out `grants`, or set a new job.")
        # The default kind may only mean that none was given.
        given = {name: value for name, value in asdict(self).items() if value and (name, value) != ("kind", "reminder")}
        return {"job": given.pop("change"), **given, "keep_grants": True}


def action_context_of(invocation: ToolInvocation) -> ActionContext:
    if not invocation.live_visit.state.is_trusted:
        raise ToolRefusal("Nothing can be done or scheduled from here.")
    return invocation.order_taker.action_context(invocation.origin, invocation.audience)


async def place_order(invocation: ToolInvocation, name: str, arguments: dict[str, Any]) -> PlacedOrder:
    """Raise an order for that action."""
    origin = action_context_of(invocation).origin
    view = replace(invocation.live_visit.view, audience=invocation.audience)
    cites = (invocation.call.seq, min(invocation.messages))
    order = await invocation.order_taker.raise_order(origin, view, cites, name, arguments)
    return PlacedOrder(order, partial(_result_of, invocation))


def _result_of(invocation: ToolInvocation, order: WorkItem[Order]) -> list[EntryDraft]:
    """Tell the model what has become of its order."""
    if order.state == "waiting":
        text = f"Not done yet: order #{order.seq} has been put to the owner. Its result will come as a message."
        return invocation.result(f"{text} {prompts.fill('how_to_approve', seq=order.seq)}", [order.seq])
    if order.state == "declined":
        return invocation.result(declined(order.seq, reason_for_declining(invocation.ledger, order)).text, [order.seq])
    if order.state in ("withdrawn", "expired"):
        return invocation.result(f"Not done: order #{order.seq} is {order.state}.", [order.seq])

    declaration = catalogue.declaration_of(invocation.settings.config, order.body.action)
    is_in_owners_turn = order.body.origin.principal == "owner" and not order.body.origin.task
    if order.needed_no_answer and is_in_owners_turn and not declaration.shows_receipt:
        invocation.notices.add(receipt_notice(order).heard_by(order.entry.audience))
    receipt = order.receipt
    if declaration.is_background_task and not receipt:
        text = f"Background task #{order.seq} has begun. Its result will come as a message, so do not wait or check."
        return invocation.result(text, [order.seq])
    if not receipt or not order.outcome:
        text = f"Order #{order.seq} is {order.state}. Its result will come as a message."
        return invocation.result(text, [order.seq])
    if declaration.shows_receipt:
        invocation.notices.add(Phrase("notice.plain", why=receipt.text).heard_by(order.outcome.audience))
    output = start_of_output(receipt.text, f"#{order.outcome.seq}", Room(invocation.room, invocation.long_room_tokens))
    text = f"Order #{order.seq}: {receipt.ending}.\n{output}"
    if declaration.shows_receipt and receipt.ending == "done":
        # The receipt has the number to use later, such as a job's. Beside the order's, a model cannot tell which.
        text = f"Done: {output}"
    return invocation.result(text, [order.outcome.seq], outside=declaration.outside)
