"""The `run` action: a shell command in the sandbox."""

import asyncio
import tempfile
from functools import lru_cache
from pathlib import Path

from samestream.core.trust import contracts
from samestream.core.work.authority import ActionEffect
from samestream.errors import RequestError
from samestream.i18n import tell
from samestream.work import process, sandbox
from samestream.work.action import (
    Action,
    ActionContext,
    ActionDeclaration,
    ActionResult,
    GrantRule,
    RunningOrder,
    always,
)
from samestream.work.file_changes import FolderSnapshot


def _with_sorted_secrets(where: dict[str, str]) -> dict[str, str]:
    """Spell a grant's secrets as the effect does: sorted, and joined by commas."""
    if "secrets" not in where:
        return where
    names = set(where["secrets"].replace(",", " ").split())
    return where | {"secrets": ",".join(sorted(names))}


class RunAction(Action):
    """A shell command in a sandbox. It starts in the workspace, and has the skills in $SKILLS."""

    declaration = ActionDeclaration(
        name="run",
        is_offered=always,
        outside=True,
        grant=GrantRule(facts=("command", "network", "secrets"), switches=("network",), normalise=_with_sorted_secrets),
        watches_files=True,
    )

    command: str
    network: bool = False
    secrets: list[str] = []  # noqa: RUF012

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        for name in [name for name in self.secrets if name not in action_context.config.work.secrets]:
            raise RequestError("request.unlent_secret", name=name[:80])
        privileges = {"network": "true"} if self.network else {}
        privileges |= {"secrets": ",".join(sorted(set(self.secrets)))} if self.secrets else {}
        terms = " ".join(f"{name}={value}" for name, value in privileges.items())
        shown, facts = f"run {terms}".strip() + f": {self.command}", {"command": self.command} | privileges
        if await asyncio.to_thread(sandbox.works):
            return ActionEffect(
                self.declaration.name, shown, "medium" if self.network else "low", facts, tuple(privileges)
            )
        if not contracts.keeps_bench(action_context.origin.contract):
            raise RequestError("request.no_sandbox")
        return ActionEffect(self.declaration.name, f"NO SANDBOX {shown}", "high")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        given, home = process.environment(action_context.secrets, self.secrets), action_context.home
        env = {
            k: v
            for k, v in given.items()
            if k in (*self.secrets, "TZ") or (self.network and k.lower() in process.PROXIES)
        }
        async with _one_at_a_time(asyncio.get_running_loop()):
            cell = await asyncio.to_thread(sandbox.spec_for, action_context, self.network)
            roots = [*filter(None, [cell.workspace]), *cell.folders] if cell.writable else []
            watch = await asyncio.to_thread(FolderSnapshot, roots, cell.hidden)
            with tempfile.TemporaryDirectory() as scratch:
                walls = sandbox.command_prefix(cell, Path(scratch).resolve()) if sandbox.works() else []
                env |= {
                    "PATH": sandbox.PATH,
                    "LANG": "C.UTF-8",
                    "HOME": scratch,
                    "TMPDIR": scratch,
                    "SKILLS": str(home.skills),
                }
                command = [*walls, "/bin/sh", "-c", self.command]
                ran = await process.run(
                    command, cell.workspace or Path(scratch), env, action_context.config.work.timeout
                )
            changed, lasting = await asyncio.to_thread(watch.changes, action_context.secrets.scrub)
        return ActionResult(ran.ok, ran.text or tell("work.no_output"), changed=changed, lasting=lasting)


@lru_cache(1)
def _one_at_a_time(_: object) -> asyncio.Lock:
    """Or one command's changes would pass for another's."""
    return asyncio.Lock()
