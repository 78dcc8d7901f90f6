"""This module holds the `code` action, which hands a task to a coding agent, and `permit`, for its requests."""

import shlex
from textwrap import indent
from typing import NamedTuple

from samestream.core.work.grant_rules import ActionEffect
from samestream.errors import RequestError
from samestream.home.secrets import Secrets
from samestream.i18n import tell
from samestream.work import process
from samestream.work.action import (
    Action,
    ActionContext,
    ActionDeclaration,
    ActionResult,
    FollowUp,
    GrantRule,
    RunningOrder,
    never,
)
from samestream.work.actions.merge import MergeAction, can_code
from samestream.work.git_runner import MAX_DIFF_MB, Git, find_repo
from samestream.work.process import ProcessResult

MAX_COMMIT_SUBJECT_CHARS = 72
# The receipt shows this much from the end of the check's output, and from the end of what the agent said.
SHOWN_CHECK_CHARS = 3000
SHOWN_REPLY_CHARS = 5000


class _AgentWork(NamedTuple):
    """This holds what came of a coding task."""

    reply: ProcessResult
    commit: str
    # This is empty if the agent changed nothing, and None if it is too large to show.
    diff: str | None
    # This is None if the repository's check was not run.
    check: ProcessResult | None

    @property
    def has_changes(self) -> bool:
        return self.diff != ""


class CodeAction(Action):
    """Hand work to a coding agent, which sees none of this talk."""

    declaration = ActionDeclaration(
        name="code",
        is_offered=can_code,
        outside=True,
        grant=GrantRule(facts=("agent", "repo", "task"), destination=("agent", "repo")),
        is_coding_task=True,
        told_to_models="arguments",
    )

    agent: str
    repo: str
    task: str

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the agent's command and the repository's path, so that a change to either voids an approval."""
        config = action_context.config
        agent = config.agents.get(self.agent)
        if not agent:
            raise RequestError("request.arguments", why=f"agent: {' | '.join(config.agents)}")
        repo_path = find_repo(action_context.home, config, self.repo)
        return ActionEffect(
            self.declaration.name,
            shown=f"code ({shlex.join(agent.command)}) in {repo_path}: {self.task}",
            risk="medium",
            facts={"agent": self.agent, "repo": self.repo, "task": self.task},
            destination=("agent", "repo"),
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Have the agent work on a branch of its own, and propose a merge if its work holds up.

        The agent's own claim to have succeeded counts for nothing. Only the repository's check judges the work.
        """
        repo = Git(find_repo(action_context.home, action_context.config, self.repo), action_context.secrets)
        base_commit = await repo.head()
        owners_branch = await repo.current_branch()
        task_branch = f"samestream/{running.seq}"

        work = await self._work_on_branch(action_context, running, repo, task_branch, base_commit)
        if not work.has_changes:
            await repo.run("branch", "-D", task_branch)

        ok = work.reply.ok and (work.check is None or work.check.ok)
        merge = None
        if ok and work.diff and owners_branch:
            arguments = {"repo": self.repo, "commit": work.commit, "into": owners_branch}
            merge = FollowUp(MergeAction.declaration.name, arguments)
        return ActionResult(ok=ok, text=_format_report(work, task_branch, action_context.secrets), follow_up=merge)

    async def _work_on_branch(
        self, action_context: ActionContext, running: RunningOrder, repo: Git, branch: str, base_commit: str
    ) -> _AgentWork:
        """Run the agent and then the check, in a worktree that is removed afterwards."""
        from samestream.work import acp  # Its library is slow to import, and seldom needed.

        secrets = action_context.secrets
        agent = action_context.config.agents[self.agent]
        check_command = action_context.config.repos[self.repo].check
        worktree = action_context.home.tasks / str(running.seq)
        subject = " ".join(self.task.split())[:MAX_COMMIT_SUBJECT_CHARS] or str(running.seq)

        await repo.run("worktree", "add", "-q", "-b", branch, str(worktree), base_commit)
        commit = ""
        try:
            try:
                env = process.make_environment(secrets, agent.secrets)
                reply = await acp.run_agent(agent, env, worktree, self.task, running)
            finally:
                # What the agent has done is kept on its branch, even if it fails or is cancelled.
                commit = await Git(worktree, secrets).commit_all(subject)
            diff = await repo.changes_from(commit, base_commit)
            check = None
            if reply.ok and diff != "" and check_command:
                running.log(f"\n$ {shlex.join(check_command)}\n")
                # The check runs code that the agent wrote, so it gets no secrets.
                check = await process.run(check_command, worktree, process.make_environment(secrets), agent.timeout)
        finally:
            # If the work could not be committed, the worktree has its only copy and stays.
            if commit:
                await repo.run("worktree", "remove", "--force", str(worktree))
        return _AgentWork(reply, commit, diff, check)


class PermitAction(Action):
    """This stands for a coding agent's own request.

    Once it is approved the agent acts, so there is nothing to do here.
    """

    declaration = ActionDeclaration(
        name="permit", is_offered=never, outside=False, grant=None, reports_ending=False, told_to_models="name"
    )

    kind: str
    title: str
    input: str = ""

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the request. The owner can allow the agent all of one kind, such as every edit, for a while."""
        return ActionEffect(
            self.declaration.name,
            shown=f"permit {self.kind}: {self.title}\n{self.input}".strip(),
            risk="low",
            facts={"kind": self.kind},
            privileges=("kind",),
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        return ActionResult(ok=True, text="")


def _format_report(work: _AgentWork, branch: str, secrets: Secrets) -> str:
    """Return the text of the receipt: the verdict, the check's output, the branch, the agent's reply and the diff."""
    # These are redacted before they are cut, so that no half of a secret is left.
    check_output = secrets.redact(work.check.text if work.check else "")[-SHOWN_CHECK_CHARS:]
    reply = secrets.redact(work.reply.text)[-SHOWN_REPLY_CHARS:]
    location = tell("work.on_branch", branch=branch, commit=work.commit) if work.has_changes else ""
    diff = tell("work.large_diff", limit=MAX_DIFF_MB, branch=branch) if work.diff is None else work.diff
    parts = [_format_verdict(work), indent(check_output, "  "), location, indent(reply, "> "), diff]
    return "\n\n".join(part for part in parts if part)


def _format_verdict(work: _AgentWork) -> str:
    if not work.has_changes:
        return tell("work.no_changes")
    if work.check is None:
        return tell("work.unchecked")
    return tell("work.check_passed" if work.check.ok else "work.check_failed")
