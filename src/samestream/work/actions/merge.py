"""This module holds the `merge` action, which brings a coding agent's work into one of the owner's branches."""

from typing import Annotated

from msgspec import Meta

from samestream.core.entries import Contract
from samestream.core.trust import contracts
from samestream.core.work.grant_rules import ActionEffect
from samestream.home.config import Config
from samestream.i18n import tell
from samestream.work.action import Action, ActionContext, ActionDeclaration, ActionResult, RunningOrder
from samestream.work.git_runner import Git, find_repo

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
        path = find_repo(action_context.home, action_context.config, self.repo)
        return ActionEffect(self.declaration.name, shown=f"merge {self.commit} into {self.into} of {path}", risk="high")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Make a merge commit even where a fast-forward would do, so that an undo has one commit to revert."""
        repo = Git(find_repo(action_context.home, action_context.config, self.repo), action_context.secrets)
        branch = await repo.current_branch()
        if branch != self.into:
            return ActionResult(ok=False, text=tell("work.other_branch", branch=branch, into=self.into))
        old_head = await repo.head()
        new_head = await repo.run_or_abort("merge", "--no-ff", self.commit)
        text = tell("work.merged", commit=new_head[:SHORT_COMMIT_CHARS], into=branch)
        if new_head == old_head:
            # The branch already had the commit, so there is nothing to undo.
            return ActionResult(ok=True, text=text)
        return ActionResult(ok=True, text=text, commit=new_head)
