"""The tools for actions and jobs. They only ask: whether anything is done is for the grants and the owner."""

from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import asdict, replace

from samestream.agent.tools.tool import Tool, ToolInvocation, ToolRefusal
from samestream.agent.work import unattended_turns
from samestream.core.entries import EntryDraft, JobKind
from samestream.i18n import Phrase
from samestream.work import catalogue
from samestream.work.action import ActionContext
from samestream.work.actions import jobs as actions_jobs

PATIENCE = 30  # seconds for which a turn waits for an action


class ActTool(Tool):
    """Do an action. What the owner has not granted becomes an order for them to approve. The actions:"""

    action: str
    arguments: dict[str, Any] = {}  # noqa: RUF012

    async def wait(self, use: ToolInvocation) -> list[EntryDraft]:
        if not catalogue.may_name(use.context.config, use.context.contract, self.action):
            raise ToolRefusal("There is no such action in this visit. `actions` finds those that there are.")
        return await _asked(use, self.action, self.arguments)


class ActionsTool(Tool):
    """Look up the owner's own actions, the tools of MCP servers, and skills, by name or by what they do."""

    query: str = ""

    async def wait(self, use: ToolInvocation) -> list[EntryDraft]:
        text, outside = await catalogue.described(_action_context(use), self.query)
        return use.done(use.context.secrets.scrub(text)[: use.room], outside=outside)


class ScheduleTool(Tool):
    """Set a job, with one of at, every and cron, in the owner's time zone. A reminder sends its text as it is; a task
    has you do its text; a goal stays open until ended. With no arguments, list the jobs and goals."""

    text: str = ""
    kind: JobKind = "reminder"
    at: Annotated[str, Meta(description="2027-01-31 09:00, or: in 20m")] = ""
    every: Annotated[str, Meta(description="Such as 2h")] = ""
    cron: str = ""
    to: Annotated[str, Meta(description="A chat app, if not this one")] = ""
    grants: Annotated[list[str], Meta(description="The actions that it needs, such as: fetch host=a.org")] = []  # noqa: RUF012
    end: Annotated[int, Meta(description="Instead, the number of a job to cancel, or of a goal that is done")] = 0

    async def wait(self, use: ToolInvocation) -> list[EntryDraft]:
        if self.end:
            return await _asked(use, "unschedule", {"job": self.end})
        if self.text:
            return await _asked(use, "schedule", {name: each for name, each in asdict(self).items() if each})
        jobs = actions_jobs.known(_action_context(use))
        lines = [actions_jobs.in_words(job.seq, job.body, job.mark, use.context.config)[:400] for job in jobs]
        return use.done("\n".join(lines)[: use.room] or "There are none.", [job.seq for job in jobs])


def _action_context(use: ToolInvocation) -> ActionContext:
    if not use.context.live_visit.state.is_trusted:
        raise ToolRefusal("Nothing can be done or scheduled from here.")
    return use.context.services.order_manager.action_context(
        unattended_turns.origin_of(use.context, use.messages), use.audience
    )


async def _asked(use: ToolInvocation, name: str, given: dict[str, Any]) -> list[EntryDraft]:
    context, origin, order_manager = use.context, _action_context(use).origin, use.context.services.order_manager
    view, cites = replace(context.live_visit.view, audience=use.audience), (use.call.seq, min(use.messages))
    order = await order_manager.ask(
        origin, view, cites, name, given, unattended_turns.is_tainted(context, use.messages)
    )
    if order.state == "waiting":
        return use.done(
            f"Not done yet: order #{order.seq} has been put to the owner. Its result will come as a message.",
            [order.seq],
        )
    order = await order_manager.wait(order.seq, 0 if name == "code" else PATIENCE) or order
    if not (receipt := order.receipt) or not order.outcome:
        return use.done(f"Order #{order.seq} is {order.state}. Its result will come as a message.", [order.seq])
    if name in ("schedule", "unschedule"):
        context.writer.notices.add(Phrase("notice.plain", why=receipt.text))
    text = f"Order #{order.seq}: {receipt.ending}.\n{receipt.text}"
    page = text[: use.room] + f"\n[More: read the path #{order.outcome.seq}]" * (len(text) > use.room)
    return use.done(page, [order.outcome.seq], catalogue.resolved(context.config, name, given).outside)
