"""The tool for background tasks. Starting, steering and cancelling one are orders, like any other action."""

from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.tool import MAX_SUBJECT_CHARS, PlacedOrder, Tool, ToolFacts, ToolRefusal
from samestream.agent.tools.work import action_context_of, place_order
from samestream.agent.work import task_log
from samestream.core.entries import EntryDraft, Order
from samestream.core.text import clip_text
from samestream.core.trust import audiences
from samestream.core.turn.call_order import CallTraits
from samestream.core.work import task_rules
from samestream.errors import NotFoundError
from samestream.home.config import Config
from samestream.ledger import tasks
from samestream.ledger.retractions import as_heard
from samestream.ledger.work import WorkItem
from samestream.work.actions import background_tasks

MAX_LISTED_TASKS = 10
MAX_LISTED_BRIEF_CHARS = 200


class BackgroundTool(Tool):
    """Start long work from a full brief. With task: steer, cancel or see it. Empty: list."""

    facts = ToolFacts(name="background", offered="with_actions", webhook_may_use=True, recalls_the_past=False)

    text: str = ""
    task: int = 0
    cancel: bool = False

    def subject(self) -> str:
        return self.text[:MAX_SUBJECT_CHARS]

    def traits(self, config: Config) -> CallTraits:
        only_looks = not (self.text or self.cancel)
        return CallTraits(raises_order=not only_looks, only_looks=only_looks)

    async def run(self, invocation: ToolInvocation) -> list[EntryDraft] | PlacedOrder:
        """Cancel a task, steer one, start one, show one or list them, according to the arguments that were given."""
        if self.cancel and not self.task:
            raise ToolRefusal("Give the number of the task to cancel. With no arguments, the tasks are listed.")
        task = _require_known(invocation, self.task) if self.task else None
        if self.cancel:
            return await place_order(invocation, task_rules.CANCEL, {"task": self.task})
        if self.task and self.text:
            return await place_order(invocation, task_rules.STEER, {"task": self.task, "text": self.text})
        if self.text:
            action_context = action_context_of(invocation)
            background_tasks.require_room(action_context.work_items, action_context.origin.principal)
            return await place_order(invocation, task_rules.START, {"brief": self.text})
        if task:
            return _show(invocation, task)
        visible = background_tasks.visible_tasks(action_context_of(invocation))
        listed = [each for each in visible if _is_in_reach(invocation, each)][:MAX_LISTED_TASKS]
        listing = "\n".join(map(_heading, listed))[: invocation.room]
        return invocation.result(listing or "There are no background tasks.", [task.seq for task in listed])


def _require_known(invocation: ToolInvocation, seq: int) -> WorkItem[Order]:
    task = background_tasks.require_task(action_context_of(invocation), seq)
    if not _is_in_reach(invocation, task):
        raise NotFoundError("request.no_task", seq=seq)
    return task


def _is_in_reach(invocation: ToolInvocation, task: WorkItem[Order]) -> bool:
    """Return whether a task began in this visit, or the visit may look up earlier talk. A session may not."""
    reach = invocation.reach.for_lookup()
    return reach.history or task.entry.visit == reach.visit


def _heading(task: WorkItem[Order]) -> str:
    return f"#{task.seq} {task.state}: {clip_text(' '.join(task.body.shown.split()), MAX_LISTED_BRIEF_CHARS)}"


def _show(invocation: ToolInvocation, task: WorkItem[Order]) -> list[EntryDraft]:
    """Give a task's progress and its latest steps, as far as this visit may hear them. They can repeat any page."""
    ledger = invocation.ledger
    visit = tasks.visit_of_task(ledger, task.seq)
    if not visit:
        return invocation.result(_heading(task), [task.seq])
    progress = tasks.progress_of(ledger, visit)
    lines = [_heading(task), f"{progress.steps} of {task_rules.MAX_STEPS} steps, {progress.tokens} tokens."]
    if task.outcome:
        lines.append(f"For its result, read the path #{task.outcome.seq}.")
    steps = as_heard(ledger, task_log.latest_steps(ledger, visit))
    forgotten = ledger.forgotten_among([step.seq for step in steps])
    listener = invocation.reach.for_lookup().audience
    steps = [step for step in steps if step.seq not in forgotten and audiences.hears(listener, step.audience)]
    heading = "\n".join(lines)
    log = task_log.log_of(steps)[-max(invocation.room - len(heading), 1) :]
    return invocation.result(f"{heading}\n{log}", [task.seq, *(step.seq for step in steps)], outside=bool(steps))
