"""This module holds the actions that start, steer and cancel a background task. The resident runs the task itself."""

from typing import Annotated

from msgspec import Meta

from samestream.core.entries import Order
from samestream.core.trust import audiences, contracts
from samestream.core.work import task_rules
from samestream.core.work.grant_rules import ActionEffect
from samestream.core.work.task_rules import MAX_BRIEF_CHARS, MAX_OPEN_TASKS, MAX_STEERING_CHARS
from samestream.errors import NotFoundError, RequestError
from samestream.i18n import Phrase, tell
from samestream.ledger.work import WorkItem, WorkItems
from samestream.work.action import Action, ActionContext, ActionDeclaration, ActionResult, RunningOrder, never
from samestream.work.actions.jobs import may_know_of


class StartTaskAction(Action):
    """This runs a background task to its end. A model asks for it through a tool of its own."""

    declaration = ActionDeclaration(
        name=task_rules.START, is_offered=never, outside=True, grant=None, is_background_task=True
    )

    brief: Annotated[str, Meta(max_length=MAX_BRIEF_CHARS)]

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        if action_context.origin.contract.scope == "instant":
            raise RequestError("request.no_tasks")
        _require_text(self.brief)
        return ActionEffect(self.declaration.name, shown=f"background task: {self.brief}", risk="none")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        return await action_context.tasks.run(running.seq, self.brief)


class SteerTaskAction(Action):
    """This gives a running task a further message, which it hears before its next step."""

    declaration = ActionDeclaration(name=task_rules.STEER, is_offered=never, outside=False, grant=None)

    task: int
    text: Annotated[str, Meta(max_length=MAX_STEERING_CHARS)]

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        _require_text(self.text)
        task = _require_under_control(action_context, self.task)
        if task.state != "running":
            raise _not_running(task)
        shown = f"steer #{self.task}: {self.text}"
        return ActionEffect(self.declaration.name, shown=shown, risk="none", quoted=(self.task,))

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        steering = action_context.tasks.draft_steering(self.task, self.text, running.seq)
        return ActionResult(ok=True, text=tell("background.steered", seq=self.task), drafts=[steering])


class CancelTaskAction(Action):
    """This stops a task, or withdraws one that waits for approval."""

    declaration = ActionDeclaration(name=task_rules.CANCEL, is_offered=never, outside=False, grant=None)

    task: int

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        task = _require_under_control(action_context, self.task)
        if task.state not in ("waiting", "approved", "running"):
            raise _not_running(task)
        shown = f"cancel #{self.task}: {task.body.shown}"
        return ActionEffect(self.declaration.name, shown=shown, risk="none", quoted=(self.task,))

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        action_context.tasks.cancel(self.task)
        return ActionResult(ok=True, text=tell("background.cancelled", seq=self.task))


def require_room(work_items: WorkItems, principal: str) -> None:
    """Refuse another task if too many are open. Call this just before its order is raised.

    What others have only asked for does not count, or a webhook could keep the owner from starting any.
    """
    open_tasks = [order for order in work_items.open(Order) if order.body.action == task_rules.START]
    counted = [task for task in open_tasks if task.state != "waiting" or task.body.origin.principal == principal]
    if len(counted) >= MAX_OPEN_TASKS:
        raise RequestError("request.many_tasks", limit=MAX_OPEN_TASKS)


def visible_tasks(action_context: ActionContext) -> list[WorkItem[Order]]:
    """Return the latest background tasks that the asking visit may know of, newest first."""
    return [task for task in action_context.work_items.tasks() if _is_visible(action_context, task)]


def require_task(action_context: ActionContext, seq: int) -> WorkItem[Order]:
    """Return a background task. To a visit that may not know of it, it does not exist."""
    task = action_context.work_items.get(Order, seq)
    if not task or not _is_visible(action_context, task):
        raise NotFoundError("request.no_task", seq=seq)
    return task


def _is_visible(action_context: ActionContext, task: WorkItem[Order]) -> bool:
    return (
        task.body.action == task_rules.START
        and may_know_of(action_context.origin, task.body.origin)
        and audiences.hears(action_context.audience, task.entry.audience)
    )


def _require_under_control(action_context: ActionContext, seq: int) -> WorkItem[Order]:
    """Return a task that has no more trust than the asker, who would otherwise gain that trust by steering it."""
    task = require_task(action_context, seq)
    if not contracts.is_within(task.body.origin.contract, action_context.origin.contract):
        raise RequestError("request.wider_task", seq=seq)
    return task


def _require_text(text: str) -> None:
    if not text.strip():
        raise RequestError("request.empty_task")


def _not_running(task: WorkItem[Order]) -> RequestError:
    return RequestError("request.task_not_running", seq=task.seq, state=Phrase(f"state.{task.state}"))
