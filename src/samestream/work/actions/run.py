"""This module holds the `run` action, which runs a shell command in the sandbox."""

import asyncio
from collections.abc import Iterable, Sequence
from pathlib import Path

from samestream.core.entries import Order
from samestream.core.media import attachments
from samestream.core.secrets.placeholders import placeholders_in
from samestream.core.trust import contracts
from samestream.core.trust.audiences import Reach
from samestream.core.work import command_hosts
from samestream.core.work.command_hosts import ANY_HOST, MAX_HOSTS, PACKAGE_INDEX
from samestream.core.work.grant_rules import ActionEffect
from samestream.errors import RequestError
from samestream.home.secrets import Secrets
from samestream.i18n import tell
from samestream.work import added_folders, folder_lock, process
from samestream.work.action import (
    Action,
    ActionContext,
    ActionDeclaration,
    ActionResult,
    GrantRule,
    RunningOrder,
    always,
)
from samestream.work.added_folders import FolderPlace
from samestream.work.real_paths import real_path
from samestream.work.sandbox import attachment_files, attachment_use, hints, python_environment, runner, scratch
from samestream.work.sandbox.spec import SandboxSpec, spec_for
from samestream.work.undo.watch import with_undo

NO_SANDBOX = "NO SANDBOX"  # The order for a command that would run without one begins with this.


def _normalise_grant(facts: dict[str, str]) -> dict[str, str]:
    """Spell a grant's facts as the effect does. One that names hosts is for the network, whether it says so or not."""
    facts = dict(facts)
    if "secrets" in facts:
        facts["secrets"] = _join_secret_names(facts["secrets"].replace(",", " ").split())
    if "host" in facts:
        facts |= {"network": "true", "host": ",".join(_spell_hosts([facts["host"]]))}
    if "folder" in facts:
        folder = Path(facts["folder"]).expanduser()
        if not folder.is_absolute():
            raise RequestError("request.arguments", why="folder=~/notes")
        facts["folder"] = str(real_path(folder))
    return facts


class RunAction(Action):
    """A shell command in a sandbox, with matplotlib. It starts in the workspace, reaches only its `hosts`, and has the skills in $SKILLS."""  # noqa: E501

    declaration = ActionDeclaration(
        name="run",
        is_offered=always,
        outside=True,
        grant=GrantRule(
            facts=("command", "network", "host", "secrets", "folder"),
            switches=("network",),
            destination=("host",),
            sends_only_with="network",
            normalise=_normalise_grant,
        ),
        watches_files=True,
    )

    command: str
    network: bool = False
    # Models often give one host as a text.
    hosts: list[str] | str = ""
    folder: str = ""
    secrets: list[str] = []  # noqa: RUF012

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the command and its privileges. Where no sandbox works, no grant covers it, and the order says why."""
        for name in self.secrets:
            if name not in action_context.config.work.secrets:
                raise RequestError("request.unlent_secret", name=name[:80])
        if placeholders := placeholders_in(self.command):
            raise RequestError("request.command_placeholder", placeholder=min(placeholders))
        hosts = self._named_hosts()
        place = self._named_place(action_context)
        privileges = {}
        destination = {}
        if hosts:
            privileges["network"] = "true"
            destination["host"] = ",".join(hosts)
        if place:
            privileges["folder"] = str(place.folder)
        if self.secrets:
            privileges["secrets"] = _join_secret_names(self.secrets)
        shown_facts = "".join(f" {name}={value}" for name, value in (privileges | destination).items())
        shown = f"run{shown_facts}: {self.command}"
        if place and place.path != place.folder:
            shown = f"run{shown_facts} (in {place.path}): {self.command}"
        named_seqs = attachments.seqs_named_in(self.command)[: attachment_files.MAX_NAMED_FILES]
        quoted = tuple(entry.seq for entry in action_context.ledger.get_many(named_seqs) if entry.kind == "file")

        if await asyncio.to_thread(runner.is_available):
            return ActionEffect(
                self.declaration.name,
                shown=shown,
                risk="medium" if hosts else "low",
                facts={"command": self.command} | privileges | destination,
                privileges=tuple(privileges),
                destination=tuple(destination),
                routine="command",
                quoted=quoted,
            )
        # Without a sandbox the command could read the whole past, which a narrower contract forbids.
        if not contracts.keeps_bench(action_context.origin.contract):
            raise RequestError("request.no_sandbox")
        return ActionEffect(self.declaration.name, shown=f"{NO_SANDBOX} {shown}", risk="high", quoted=quoted)

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Run the command, and record what it does to files so that an undo can put them back."""
        hosts = self._named_hosts()
        reach = _reach_of(action_context, running)
        async with folder_lock.holding_files(), scratch.fresh_folder(action_context.home) as scratch_folder:
            spec = await folder_lock.finish_in_thread(lambda: self._make_spec(action_context, hosts, scratch_folder))
            folder_lock.stop_if_cancelled()
            # Nothing is awaited between reading the ledger and writing the copies, so no erase can come between them.
            files = attachment_files.gather(action_context.ledger, reach, self.command)
            copies = attachment_files.write_copies(files, scratch_folder)
            spec = spec._replace(attachments=tuple(copy.parent for copy in copies.values()))
            variables = self._inherit_environment(action_context.secrets)
            variables |= python_environment.variables_for(spec.python, python_environment.owners_mirror())

            async def run_command(read_only: Sequence[Path]) -> ActionResult:
                folder_lock.mark_in_use(spec.undoable)
                guarded_spec = _with_read_only(spec, read_only)
                with attachment_use.watching(copies) as find_opened:
                    result = await runner.run(self.command, guarded_spec, hosts, variables, action_context.config.work)
                    opened = find_opened()
                advice = hints.hints_for(result.text, spec, action_context.audience, lacks_copies=bool(read_only))
                text = "\n".join([result.text or tell("work.no_output"), *advice])
                # A listing shows a file's name without opening it.
                listed = {seq for seq, copy in copies.items() if copy.name in result.text}
                return ActionResult(ok=result.ok, text=text, quoted=sorted(opened | listed))

            guarded = self._guarded_folders(action_context, running, spec)
            result = await with_undo(action_context, running.seq, spec.undoable, run_command, guarded)

        # An attachment may have been taken back meanwhile. Nothing is awaited from here until the outcome is written.
        in_reach = [seq for seq in result.quoted if attachment_files.file_in_reach(action_context.ledger, reach, seq)]
        if len(in_reach) < len(result.quoted):
            return result._replace(text=tell("sandbox.taken_back"), quoted=in_reach)
        return result

    def _guarded_folders(self, action_context: ActionContext, running: RunningOrder, spec: SandboxSpec) -> list[Path]:
        """Return where the command may do only what can be undone, as the owner allowed neither it nor that folder."""
        order = action_context.work_items.get(Order, running.seq)
        if order and not order.needed_no_answer:
            return []
        place = self._named_place(action_context)
        return [folder for folder in spec.undoable if not place or folder != place.path]

    def _named_hosts(self) -> list[str]:
        """Return the hosts that the command may reach. `network` without any means every public host."""
        texts = [self.hosts] if isinstance(self.hosts, str) else self.hosts
        if any(text.strip() for text in texts):
            return _spell_hosts(texts)
        return [ANY_HOST] if self.network else []

    def _named_place(self, action_context: ActionContext) -> FolderPlace | None:
        """Return the folder that the command asks to change, unless it may change that one anyway."""
        home = action_context.home
        contract = action_context.origin.contract
        may_write = contracts.sees_past(contract) and contract.permissions.emit_snapshots
        if self.folder.strip("./") in ("", "workspace") and self.folder != "/":
            # A turn that has seen private memory needs the owner's leave to put any of it in the workspace.
            # Any turn needs it to change files of which there is no copy, and asks for it by this very word.
            asks = self.folder == "workspace" or (bool(self.folder) and action_context.audience != "owner")
            needs_leave = asks and may_write
            return FolderPlace(real_path(home.workspace), real_path(home.workspace)) if needs_leave else None
        place = added_folders.locate(home, action_context.config, self.folder) if may_write else None
        if not place or not place.path.is_dir():
            raise RequestError("request.not_a_folder", path=self.folder[:200])
        return place

    def _make_spec(self, action_context: ActionContext, hosts: list[str], scratch_folder: Path) -> SandboxSpec:
        place = self._named_place(action_context)
        index_host = python_environment.owners_mirror().host or PACKAGE_INDEX
        reaches_index = index_host in hosts or ANY_HOST in hosts or not runner.is_available()
        return spec_for(
            action_context.home,
            action_context.config,
            action_context.origin.contract,
            action_context.audience,
            scratch_folder,
            named_folder=place.path if place else None,
            # A secret that was left in the environment would be there for every later command.
            may_install=reaches_index and not self.secrets,
            is_sandboxed=runner.is_available(),
        )

    def _inherit_environment(self, secrets: Secrets) -> dict[str, str]:
        """Return the command's secrets and the time zone. Only without a sandbox does it need the owner's proxies."""
        environment = {}
        for name, value in process.make_environment(secrets, self.secrets).items():
            is_proxy = name.lower() in process.PROXY_VARIABLES
            if name in self.secrets or name == "TZ" or (is_proxy and self._named_hosts() and not runner.is_available()):
                environment[name] = value
        return environment


def _with_read_only(spec: SandboxSpec, paths: Sequence[Path]) -> SandboxSpec:
    """Keep a command from changing these paths. Only Linux can do that for a part of a folder."""
    whole = [folder for folder in spec.writable if folder in paths]
    if runner.IS_MAC:
        whole = [folder for folder in spec.writable if any(path.is_relative_to(folder) for path in paths)]
    writable = tuple(folder for folder in spec.writable if folder not in whole)
    return spec._replace(writable=writable, read_only=tuple(path for path in paths if path not in whole))


def _reach_of(action_context: ActionContext, running: RunningOrder) -> Reach:
    """Return what the order's turn may hear. The output has that turn's audience, so nothing narrower is in reach."""
    order = action_context.ledger.get(running.seq)
    assert order
    return Reach(action_context.audience, order.visit, history=contracts.keeps_bench(action_context.origin.contract))


def _spell_hosts(texts: Iterable[str]) -> list[str]:
    hosts = command_hosts.spell_hosts(texts, python_environment.owners_mirror().host)
    if not hosts or len(hosts) > MAX_HOSTS:
        raise RequestError("request.bad_hosts", limit=MAX_HOSTS)
    return hosts


def _join_secret_names(names: Iterable[str]) -> str:
    return ",".join(sorted(set(names)))
