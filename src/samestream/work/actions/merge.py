"""This module holds the `merge` action, which brings a coding agent's work into one of the owner's branches."""

import re
from typing import Annotated

from msgspec import Meta

from samestream.core.entries import Contract, Order
from samestream.core.trust import contracts
from samestream.core.work.grant_rules import ActionEffect
from samestream.errors import RequestError
from samestream.home.config import Config
from samestream.i18n import tell
from samestream.work.action import Action, ActionContext, ActionDeclaration, ActionResult, RunningOrder
from samestream.work.git_runner import Git, find_repo

DIFF_LINE = "diff: tasks show "  # In an order, the number of the task follows this.
SHORT_COMMIT_CHARS = 12


def can_code(config: Config, contract: Contract) -> bool:
    """Say whether a visit may use `code` and `merge`, which need a coding agent and a repository in the config.

    The agent runs outside the sandbox, where it could read the past, so the visit must also keep the stream's bench.
    """
    return contracts.keeps_bench(contract) and bool(config.agents and config.repos)


class MergeAction(Action):
    """Merge a coding task's commit into the checked-out branch."""

    declaration = ActionDeclaration(name="merge", is_offered=can_code, outside=False, grant=None)

    repo: str
    # A branch could move after the owner has approved, so this must be a commit's whole hash.
    commit: Annotated[str, Meta(pattern=r"\A[0-9a-f]{40,64}\Z")]
    into: str

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Name the task whose receipt shows all that the merge would bring. Without one, the merge is refused.

        This is asked again before the order runs, so a branch that was wound back meanwhile voids an approval.
        """
        path = find_repo(action_context.home, action_context.config, self.repo)
        diff = await Git(path, action_context.secrets).changes_from(self.commit, f"refs/heads/{self.into}")
        if diff == "":
            raise RequestError("request.nothing_to_merge", into=self.into)
        task = _task_that_shows(diff, self.commit, action_context) if diff else None
        if not task:
            raise RequestError("request.unshown_merge", commit=self.commit[:SHORT_COMMIT_CHARS], path=path)
        lines = [f"merge {self.commit} into {self.into} of {path}", f"{DIFF_LINE}{task}", *_binary_files_in(diff or "")]
        return ActionEffect(self.declaration.name, shown="\n".join(lines), risk="high")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Make a merge commit even where a fast-forward would do, so that an undo has one commit to revert."""
        repo = Git(find_repo(action_context.home, action_context.config, self.repo), action_context.secrets)
        branch = await repo.current_branch()
        if branch != self.into:
            return ActionResult(ok=False, text=tell("work.other_branch", branch=branch, into=self.into))
        new_head = await repo.run_or_abort("merge", "--no-ff", self.commit)
        text = tell("work.merged", commit=new_head[:SHORT_COMMIT_CHARS], into=branch)
        return ActionResult(ok=True, text=text, commit=new_head)


def task_named_in(order: Order) -> int | None:
    """Return the coding task whose diff a merge order refers to. Any other order refers to none."""
    match = re.search(rf"^{DIFF_LINE}(\d+)$", order.shown, re.MULTILINE)
    return int(match[1]) if match and order.action == MergeAction.declaration.name else None


def _binary_files_in(diff: str) -> list[str]:
    """Return a line for each file whose content the diff leaves out. Lines of content begin with a sign or a space."""
    return [f"not shown: {line}" for line in diff.split("\n") if line.startswith("Binary files ")]


def _task_that_shows(diff: str, commit: str, action_context: ActionContext) -> int | None:
    """Return the coding task that made the commit, if its receipt ends with exactly this diff."""
    shown_diff = action_context.secrets.redact(diff)
    for task in action_context.work_items.tasks():
        report = task.receipt.text if task.receipt and task.body.action == "code" else ""
        if commit in report and report.endswith(f"\n\n{shown_diff}"):
            return task.seq
    return None
