"""`code`: a task for a coding agent, in a git worktree of its own."""

import shlex
from pathlib import Path
from textwrap import indent

from samestream.core.work.authority import ActionEffect
from samestream.errors import RequestError
from samestream.i18n import tell
from samestream.work import process
from samestream.work.action import (
    Action,
    ActionContext,
    ActionDeclaration,
    ActionResult,
    GrantRule,
    RunningOrder,
    never,
)
from samestream.work.actions import git_merge
from samestream.work.actions.git_merge import git


class CodeAction(Action):
    """Hand an engineering task to a coding agent. It sees none of this talk, so say all that it needs."""

    declaration = ActionDeclaration(
        name="code",
        is_offered=git_merge.can_code,
        outside=True,
        grant=GrantRule(facts=("agent", "repo", "task")),
        is_coding_task=True,
    )

    agent: str
    repo: str
    task: str

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        if not (agent := action_context.config.agents.get(self.agent)):
            raise RequestError("request.arguments", why=f"agent: {' | '.join(action_context.config.agents)}")
        shown = f"code ({shlex.join(agent.command)}) in {git_merge.path_of(action_context, self.repo)}: {self.task}"
        facts = {"agent": self.agent, "repo": self.repo, "task": self.task}
        return ActionEffect(self.declaration.name, shown, "medium", facts, destination=("agent", "repo"))

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """What the agent has done is kept on its branch, however it ends. Only the check says whether that is good."""
        from samestream.work import acp

        repo, branch = git_merge.path_of(action_context, self.repo), f"samestream/{running.order}"
        tree, agent, check = (
            action_context.home.tasks / str(running.order),
            action_context.config.agents[self.agent],
            action_context.config.repos[self.repo].check,
        )
        base, into = (
            await git(action_context, repo, "rev-parse", "HEAD"),
            await git(action_context, repo, "branch", "--show-current"),
        )
        await git(action_context, repo, "worktree", "add", "-q", "-b", branch, str(tree), base)
        commit, checked = "", None
        try:
            try:
                said = await acp.work(
                    agent, process.environment(action_context.secrets, agent.secrets), tree, self.task, running
                )
            finally:
                commit = await self._keep(action_context, running, tree)
            changed = await git(
                action_context, repo, "diff", "--stat", "--patch", "--no-ext-diff", "--no-textconv", base, commit
            )
            if said.ok and changed and check:
                running.log(f"\n$ {shlex.join(check)}\n")
                checked = await process.run(check, tree, process.environment(action_context.secrets), agent.timeout)
        finally:
            if commit:
                await git(action_context, repo, "worktree", "remove", "--force", str(tree))
        if not changed:
            await git(action_context, repo, "branch", "-D", branch)
        verdict = (
            "no_changes"
            if not changed
            else "unchecked"
            if not checked
            else "check_passed"
            if checked.ok
            else "check_failed"
        )
        where = changed and tell("work.on_branch", branch=branch, commit=commit)
        output, words = map(
            action_context.secrets.scrub, (checked.text if checked else "", said.text)
        )  # before they are cut
        parts = [tell(f"work.{verdict}"), indent(output[-3000:], "  "), where, indent(words[-5000:], "> "), changed]
        ok = said.ok and (not checked or checked.ok)
        merge = None
        if ok and changed and into:
            merge = (git_merge.MergeAction.declaration.name, {"repo": self.repo, "commit": commit, "into": into})
        return ActionResult(ok, "\n\n".join(filter(None, parts)), then=merge)

    async def _keep(self, action_context: ActionContext, running: RunningOrder, tree: Path) -> str:
        await git(action_context, tree, "add", "-A")
        if await git(action_context, tree, "diff", "--cached", "--name-only"):
            await git(
                action_context, tree, "commit", "-q", "-m", " ".join(self.task.split())[:72] or str(running.order)
            )
        return await git(action_context, tree, "rev-parse", "HEAD")


class PermitAction(Action):
    """A coding agent's own request. Approving it is all that there is to do."""

    declaration = ActionDeclaration(name="permit", is_offered=never, outside=False, grant=None, reports_ending=False)

    kind: str
    title: str
    input: str = ""

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        return ActionEffect(
            self.declaration.name,
            f"permit {self.kind}: {self.title}\n{self.input}".strip(),
            "low",
            {"kind": self.kind},
            ("kind",),
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        return ActionResult(True, "")
