"""`undo`, which only the owner asks for."""

import shlex
from contextlib import suppress
from pathlib import Path

import msgspec

from samestream.core.entries import EntryDraft, Mark, Order, Outcome
from samestream.core.work.authority import ActionEffect
from samestream.errors import AlreadyAnsweredError, NotFoundError, RequestError
from samestream.home.config import Config
from samestream.i18n import tell
from samestream.ledger.work import WorkItem
from samestream.work import file_changes
from samestream.work.action import (
    Action,
    ActionContext,
    ActionDeclaration,
    ActionResult,
    RunningOrder,
    never,
)
from samestream.work.actions import git_merge
from samestream.work.actions.configured import CommandAction


def objection(order: WorkItem[Order], config: Config) -> str | None:
    """Why it cannot be undone."""
    receipt, action = order.receipt, config.actions.get(order.body.action)
    if not receipt or order.state == "undone":
        return "undone" if receipt else "not_run"
    if receipt.changed or receipt.commit or (action and action.undo):
        return None
    if receipt.lasting:
        return "lasting"
    if _declaration_of(order).watches_files and receipt.ending in ("done", "failed"):
        return "no_changes"
    return "none"


class UndoAction(Action):
    declaration = ActionDeclaration(name="undo", is_offered=never, outside=False, grant=None)

    order: int

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        order, receipt = self._done(action_context)
        file_changes.demand_unchanged(receipt.changed)
        if action := action_context.config.actions.get(order.body.action):
            return ActionEffect(
                self.declaration.name,
                f"undo #{self.order}: {shlex.join(_command(order).filled(action_context, action.undo))}",
                "high",
            )
        return ActionEffect(
            self.declaration.name,
            f"undo #{self.order}: {receipt.commit or ', '.join(x.path for x in receipt.changed)}",
            "high",
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        (order, receipt), ok, text = self._done(action_context), True, ""
        assert order.outcome
        for twin in [
            each for each in action_context.work_items.open(Order) if each.body.action == self.declaration.name
        ]:
            if twin.seq < running.order and msgspec.json.decode(twin.body.arguments)["order"] == self.order:
                raise AlreadyAnsweredError("request.answered", seq=twin.seq, state=tell("state.running"))
        copies = [
            action_context.ledger.file(order.outcome.seq + each.copy) if each.mode else None for each in receipt.changed
        ]
        if any(each.mode and not copy for each, copy in zip(receipt.changed, copies, strict=True)):
            raise RequestError("request.cannot_undo", seq=self.order, why=tell("undo.erased"))
        for each, copy in sorted(zip(receipt.changed, copies, strict=True), key=lambda pair: bool(pair[1])):
            file_changes.restore(each, copy)
        if _declaration_of(order).makes_folder:
            with suppress(OSError):  # or it would still be listed
                Path(receipt.changed[0].path).parent.rmdir()
        if receipt.commit:
            repo = git_merge.path_of(action_context, msgspec.json.decode(order.body.arguments)["repo"])
            await git_merge.git(action_context, repo, "merge-base", "--is-ancestor", receipt.commit, "HEAD")
            text = await git_merge.all_or_nothing(action_context, repo, "revert", "-m", "1", receipt.commit)
        elif action := action_context.config.actions.get(order.body.action):
            ok, text = await _command(order).run(action_context, action.undo)
        marks = [EntryDraft(Mark("undone"), "owner", (self.order,))] * ok
        return ActionResult(ok, f"{tell('undo.done', seq=self.order) * ok} {text}".strip(), marks)

    def _done(self, action_context: ActionContext) -> tuple[WorkItem[Order], Outcome]:
        if not (order := action_context.work_items.get(Order, self.order)):
            raise NotFoundError("request.no_order", seq=self.order)
        if (why := objection(order, action_context.config)) or not order.receipt:
            raise RequestError("request.cannot_undo", seq=self.order, why=tell(f"undo.{why}"))
        return order, order.receipt


def _command(order: WorkItem[Order]) -> CommandAction:
    return CommandAction(order.body.action, msgspec.json.decode(order.body.arguments))


def _declaration_of(order: WorkItem[Order]) -> ActionDeclaration:
    from samestream.work import catalogue  # It imports this module, to list `undo`.

    return catalogue.declaration_of(order.body.action)
