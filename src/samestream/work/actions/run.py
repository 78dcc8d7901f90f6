"""This module holds the `run` action, which runs a shell command in the sandbox."""

import asyncio
import tempfile
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from samestream.core.trust import contracts
from samestream.core.work.grant_rules import ANY, ActionEffect
from samestream.errors import RequestError
from samestream.home.secrets import Secrets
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
from samestream.work.sandbox import SandboxSpec
from samestream.work.undoable_files import FolderSnapshot


def _normalise_grant(facts: dict[str, str]) -> dict[str, str]:
    """Spell a grant's secrets as the effect does, whether commas or spaces were written between them."""
    if "secrets" not in facts:
        return facts
    names = facts["secrets"].replace(",", " ").split()
    return facts | {"secrets": _join_secret_names(names)}


class RunAction(Action):
    """A shell command in a sandbox. It starts in the workspace, and has the skills in $SKILLS."""

    declaration = ActionDeclaration(
        name="run",
        is_offered=always,
        outside=True,
        grant=GrantRule(
            facts=("command", "network", "host", "secrets"),
            switches=("network",),
            destination=("host",),
            sends_only_with="network",
            normalise=_normalise_grant,
        ),
        watches_files=True,
    )

    command: str
    network: bool = False
    secrets: list[str] = []  # noqa: RUF012

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the command and its privileges. Where no sandbox works, no grant covers it, and the order says why."""
        for name in self.secrets:
            if name not in action_context.config.work.secrets:
                raise RequestError("request.unlent_secret", name=name[:80])
        privileges = {}
        if self.network:
            privileges["network"] = "true"
        if self.secrets:
            privileges["secrets"] = _join_secret_names(self.secrets)
        shown_privileges = "".join(f" {name}={value}" for name, value in privileges.items())
        shown = f"run{shown_privileges}: {self.command}"

        if await asyncio.to_thread(sandbox.is_available):
            return ActionEffect(
                self.declaration.name,
                shown=shown,
                risk="medium" if self.network else "low",
                facts={"command": self.command} | privileges | ({"host": ANY} if self.network else {}),
                privileges=tuple(privileges),
                destination=("host",) if self.network else (),
                routine="command",
            )
        # Without a sandbox the command could read the whole past, which a narrower contract forbids.
        if not contracts.keeps_bench(action_context.origin.contract):
            raise RequestError("request.no_sandbox")
        return ActionEffect(self.declaration.name, shown=f"NO SANDBOX {shown}", risk="high")

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Run the command, and record what it does to files so that an undo can put them back."""
        inherited_env = self._inherit_environment(action_context.secrets)
        async with _command_lock(asyncio.get_running_loop()):
            spec = await asyncio.to_thread(
                sandbox.spec_for,
                action_context.home,
                action_context.config.work.folders,
                action_context.origin.contract,
                action_context.audience,
                network=self.network,
            )
            snapshot = await asyncio.to_thread(FolderSnapshot, _writable_folders(spec), spec.hidden)
            result = await self._run_in_sandbox(action_context, spec, inherited_env)
            changes = await asyncio.to_thread(snapshot.find_changes, action_context.secrets.redact)
        text = result.text or tell("work.no_output")
        return ActionResult(ok=result.ok, text=text, changed=changes.files, lasting=changes.is_lasting)

    def _inherit_environment(self, secrets: Secrets) -> dict[str, str]:
        """Return the command's secrets and the time zone, and the proxies too if it may use the network."""
        environment = {}
        for name, value in process.make_environment(secrets, self.secrets).items():
            is_usable_proxy = self.network and name.lower() in process.PROXY_VARIABLES
            if name in self.secrets or name == "TZ" or is_usable_proxy:
                environment[name] = value
        return environment

    async def _run_in_sandbox(
        self, action_context: ActionContext, spec: SandboxSpec, inherited_env: dict[str, str]
    ) -> process.ProcessResult:
        """Run the command with a scratch folder for its home. Where no sandbox works, the owner has approved that."""
        with tempfile.TemporaryDirectory() as scratch:
            prefix = sandbox.command_prefix(spec, Path(scratch).resolve()) if sandbox.is_available() else []
            env = inherited_env | {
                "PATH": sandbox.SEARCH_PATH,
                "LANG": "C.UTF-8",
                "HOME": scratch,
                "TMPDIR": scratch,
                "SKILLS": str(action_context.home.skills),
            }
            command = [*prefix, "/bin/sh", "-c", self.command]
            folder = spec.workspace or Path(scratch)
            return await process.run(command, folder, env, action_context.config.work.timeout)


def _join_secret_names(names: Iterable[str]) -> str:
    return ",".join(sorted(set(names)))


def _writable_folders(spec: SandboxSpec) -> list[Path]:
    if not spec.writable:
        return []
    return [folder for folder in (spec.workspace, *spec.folders) if folder]


@lru_cache(maxsize=1)
def _command_lock(loop: asyncio.AbstractEventLoop) -> asyncio.Lock:
    """Return the lock that lets one command run at a time, so that its changes to files do not pass for another's.

    A lock belongs to one event loop, which is why the loop is the cache's key.
    """
    return asyncio.Lock()
