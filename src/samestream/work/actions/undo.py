"""This module holds the `undo` action, and says whether an order can be undone."""

import asyncio
import os
import shlex
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from samestream.core.entries import EntryDraft, Mark, Order, Outcome
from samestream.core.media import attachments
from samestream.core.work.grant_rules import ActionEffect
from samestream.errors import AlreadyAnsweredError, NotFoundError, RequestError
from samestream.home.config import Config
from samestream.i18n import tell
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItem, WorkItems
from samestream.work import folder_lock
from samestream.work.action import Action, ActionContext, ActionDeclaration, ActionResult, RunningOrder, never
from samestream.work.actions.configured import CommandAction
from samestream.work.git_runner import Git, find_repo
from samestream.work.undo import copies, restoration, store, watch
from samestream.work.undo.restoration import UndoPlan


class UndoAction(Action):
    """This takes back what the order with this seq did. Only the owner asks for it.

    It puts back the files that the order changed, reverts its merge, or runs the undo command of the owner's action.
    """

    declaration = ActionDeclaration(
        name="undo", is_offered=never, outside=False, grant=None, told_to_models="arguments"
    )

    order: int

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the command, the commit or the files. Refuse if any of the files has changed since."""
        order, receipt = self._find_order(action_context)
        if receipt.undo_record:
            await asyncio.to_thread(_require_restorable, action_context, order.seq, receipt.undo_record)
        restoration.require_unchanged((record.path, record.after) for record in receipt.changed)
        command_config = action_context.config.actions.get(order.body.action)
        if command_config:
            subject = shlex.join(_command_action_of(order).fill_in(command_config, command_config.undo))
        elif receipt.commit:
            subject = receipt.commit
        elif _declaration_of(order, action_context.config).undo:
            subject = order.body.action
        else:
            paths, more = changed_paths(receipt)
            subject = ", ".join([*paths, f"… (+{more})"] if more else paths)
        return ActionEffect(self.declaration.name, shown=f"undo #{self.order}: {subject}", risk="high")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Undo the order, and mark it as undone if that worked."""
        order, receipt = self._find_order(action_context)
        self._refuse_second_undo(action_context.work_items, own_seq=running.seq)
        output = ""
        if receipt.undo_record:
            async with folder_lock.holding_files():
                restore = partial(_restore_from_record, action_context, order.seq, receipt.undo_record)
                plan = await folder_lock.finish_in_thread(restore)
            if plan.is_partial:
                output = watch.describe_loss(plan.lost)
        elif receipt.changed:
            async with folder_lock.holding_files():
                _restore_from_ledger(action_context.ledger, action_context.config, order, receipt)

        command_config = action_context.config.actions.get(order.body.action)
        own_undo = _declaration_of(order, action_context.config).undo
        if own_undo:
            output = own_undo(action_context, order.seq)
        elif receipt.commit:
            output = await _revert_merge(action_context, order, receipt.commit)
        elif command_config:
            result = await _command_action_of(order).run(action_context, command_config.undo)
            if not result.ok:
                return ActionResult(ok=False, text=result.text)
            output = result.text

        text = f"{tell('undo.done', seq=self.order)} {output}".strip()
        return ActionResult(ok=True, text=text, drafts=[EntryDraft(Mark("undone"), "owner", cites=(self.order,))])

    def _find_order(self, action_context: ActionContext) -> tuple[WorkItem[Order], Outcome]:
        """Return the order and its receipt, or raise an error that says why it cannot be undone."""
        order = action_context.work_items.get(Order, self.order)
        if not order:
            raise NotFoundError("request.no_order", seq=self.order)
        reason = why_not_undoable(order, action_context.config)
        if reason:
            raise RequestError("request.cannot_undo", seq=self.order, why=tell(f"undo.{reason}"))
        assert order.receipt
        return order, order.receipt

    def _refuse_second_undo(self, work_items: WorkItems, own_seq: int) -> None:
        """Give way to an earlier undo of the same order that is still open, so that nothing is undone twice."""
        for other in work_items.open(Order):
            is_earlier_undo = other.body.action == self.declaration.name and other.seq < own_seq
            if is_earlier_undo and msgspec.json.decode(other.body.arguments)["order"] == self.order:
                raise AlreadyAnsweredError("request.answered", seq=other.seq, state=tell("state.running"))


def why_not_undoable(order: WorkItem[Order], config: Config) -> str | None:
    """Return why the order cannot be undone, as the key of a phrase under `[undo]`, or None if it can."""
    receipt = order.receipt
    if not receipt:
        return "not_run"
    if order.state == "undone":
        return "undone"
    command_config = config.actions.get(order.body.action)
    if receipt.undo_record or receipt.changed or receipt.commit or (command_config and command_config.undo):
        return None
    if receipt.ending == "done" and _declaration_of(order, config).undo:
        return None
    if receipt.lasting:
        return "lasting"
    # An order that was cancelled or cut off has no record of its changes, so it may have made some.
    if _declaration_of(order, config).watches_files and receipt.ending in ("done", "failed"):
        return "no_changes"
    return "none"


def changed_paths(receipt: Outcome) -> tuple[list[str], int]:
    """Return the first few of the files and folders that an undo would put back, and how many more there are."""
    paths = [*receipt.paths, *(record.path for record in receipt.changed)]
    return paths, receipt.path_count - len(receipt.paths)


def _require_restorable(action_context: ActionContext, order_seq: int, record_name: str) -> UndoPlan:
    """Return what can be put back from an order's record, or raise an error that says why nothing can."""
    record = store.record_folder(action_context.home, record_name)
    plan = restoration.plan_undo(record, store.read_changes(record) or [])
    if not plan.changes:
        raise RequestError("request.cannot_undo", seq=order_seq, why=tell("undo.not_kept"))
    spellings = copies.spellings_of(action_context.secrets.known_values)
    if restoration.has_lost_secret(record, plan.changes, spellings):
        raise RequestError("request.cannot_undo", seq=order_seq, why=tell("undo.lost_secret"))
    restoration.require_restorable(plan.changes)
    return plan


def _restore_from_record(action_context: ActionContext, order_seq: int, record_name: str) -> UndoPlan:
    """Put back what can be put back, and then delete the order's record."""
    plan = _require_restorable(action_context, order_seq, record_name)
    record = store.record_folder(action_context.home, record_name)
    restoration.restore(record, plan.changes, copies.spellings_of(action_context.secrets.known_values))
    store.discard_records_of(action_context.home, [order_seq])
    return plan


def _restore_from_ledger(ledger: Ledger, config: Config, order: WorkItem[Order], receipt: Outcome) -> None:
    """Put back the files that a receipt itself lists, or none if the old content of any has been erased.

    Such a receipt is that of a new skill, or of a command under version 0.1.0.
    """
    assert order.outcome
    restoration.require_unchanged((record.path, record.after) for record in receipt.changed)
    # A file that was new has no mode, and no old content.
    old_files = {record: ledger.file(order.outcome.seq + record.copy) for record in receipt.changed if record.mode}
    if not all(old_files.values()):
        raise RequestError("request.cannot_undo", seq=order.seq, why=tell("undo.erased"))
    # All are deleted first, because a new file may stand where an old file's folder must go.
    for record in receipt.changed:
        if not os.path.isdir(record.path):
            Path(record.path).unlink(missing_ok=True)
    for record, old_file in old_files.items():
        assert old_file
        path = Path(record.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(attachments.bytes_of(old_file))
        path.chmod(stat.S_IMODE(record.mode))
    if _declaration_of(order, config).makes_folder:
        # An empty folder would still be listed. One that the owner has since put files in stays.
        with suppress(OSError):
            Path(receipt.changed[0].path).parent.rmdir()


async def _revert_merge(action_context: ActionContext, order: WorkItem[Order], merge_commit: str) -> str:
    """Revert a merge, and return the commit that does so."""
    repo_name = msgspec.json.decode(order.body.arguments)["repo"]
    repo = Git(find_repo(action_context.home, action_context.config, repo_name), action_context.secrets)
    # This fails unless the branch that is checked out has the merge.
    await repo.run("merge-base", "--is-ancestor", merge_commit, "HEAD")
    # The merge's first parent is the owner's branch.
    return await repo.run_or_abort("revert", "-m", "1", merge_commit)


def _command_action_of(order: WorkItem[Order]) -> CommandAction:
    return CommandAction(order.body.action, msgspec.json.decode(order.body.arguments))


def _declaration_of(order: WorkItem[Order], config: Config) -> ActionDeclaration:
    from samestream.work import catalogue  # It imports this module, to list `undo`.

    return catalogue.declaration_of(config, order.body.action)
