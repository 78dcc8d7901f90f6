"""The owner's repositories: git, and `merge`."""

import os
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from samestream.core.entries import Contract
from samestream.core.trust import contracts
from samestream.core.work.authority import ActionEffect
from samestream.errors import RequestError, SamestreamError
from samestream.home.config import Config
from samestream.i18n import tell
from samestream.work import process
from samestream.work.action import (
    Action,
    ActionContext,
    ActionDeclaration,
    ActionResult,
    RunningOrder,
)

SECONDS = 300
QUIET = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "commit.gpgsign=false")
PLAIN = ("-c", "core.quotepath=false", "-c", "color.ui=false")


def can_code(config: Config, contract: Contract) -> bool:
    """Say whether there is an agent and a repository for it. It runs outside the sandbox, so it can reach the past."""
    return contracts.keeps_bench(contract) and bool(config.agents and config.repos)


def path_of(action_context: ActionContext, name: str) -> Path:
    if name not in action_context.config.repos:
        raise RequestError("request.arguments", why=f"repo: {' | '.join(action_context.config.repos)}")
    return action_context.home.path / os.path.expanduser(action_context.config.repos[name].path)


async def git(action_context: ActionContext, folder: Path, *arguments: str) -> str:
    """Hooks are off, since an agent can write them. A commit is in the owner's name if they have one."""
    env = process.environment(action_context.secrets) | {"EMAIL": "samestream@localhost", "GIT_EDITOR": "true"}
    ran = await process.run(["git", *QUIET, *PLAIN, *arguments], folder, env, SECONDS)
    if not ran.ok:
        raise RequestError("request.git", command=arguments[0], why=action_context.secrets.scrub(ran.text)[-1000:])
    return ran.text


async def all_or_nothing(action_context: ActionContext, repo: Path, verb: str, *arguments: str) -> str:
    """A merge or a revert, which leaves no conflict behind. Gives the commit."""
    busy = await git(
        action_context,
        repo,
        "rev-parse",
        "--path-format=absolute",
        "--git-path",
        "MERGE_HEAD",
        "--git-path",
        "REVERT_HEAD",
    )
    if await git(action_context, repo, "status", "--porcelain", "--untracked-files=no") or any(
        map(os.path.exists, busy.splitlines())
    ):
        raise RequestError("request.dirty", path=repo)
    try:
        await git(action_context, repo, verb, "--no-edit", *arguments)
    except SamestreamError:
        if any(map(os.path.exists, busy.splitlines())):
            await git(action_context, repo, verb, "--abort")
        raise
    return await git(action_context, repo, "rev-parse", "HEAD")


class MergeAction(Action):
    """Merge a coding task's commit into a branch, which must be the one that is checked out."""

    declaration = ActionDeclaration(name="merge", is_offered=can_code, outside=False, grant=None)

    repo: str
    commit: Annotated[str, Meta(pattern=r"\A[0-9a-f]{40,64}\Z")]
    into: str

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        return ActionEffect(
            self.declaration.name,
            f"merge {self.commit} into {self.into} of {path_of(action_context, self.repo)}",
            "high",
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        repo = path_of(action_context, self.repo)
        if (branch := await git(action_context, repo, "branch", "--show-current")) != self.into:
            return ActionResult(False, tell("work.other_branch", branch=branch, into=self.into))
        before, made = (
            await git(action_context, repo, "rev-parse", "HEAD"),
            await all_or_nothing(action_context, repo, "merge", "--no-ff", self.commit),
        )
        return ActionResult(
            True, tell("work.merged", commit=made[:12], into=branch), commit="" if made == before else made
        )
