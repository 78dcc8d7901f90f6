"""This module holds the table of all commands, which says where each is defined. A new command needs a row here.

A command's module is imported only when that command is looked up, so `samestream say` does not pay for the others.
`samestream --help` imports them all. A command therefore imports whatever is slow to load, such as the ledger or a
model's adapter, inside its function, and so does any module that it imports at the top.
"""

from collections.abc import Iterator, Mapping
from importlib import import_module

import click

# Each location is "module:attribute", below `samestream.cli`. The chat's /help lists the commands in this order.
COMMAND_LOCATIONS = {
    "setup": "setup.setup_command:setup",
    "backup": "custody.backup_and_restore:write_backup",
    "restore": "custody.backup_and_restore:restore_backup",
    "recover": "custody.recover:recover",
    "export": "custody.export:export_life",
    "archive": "custody.archive:archive",
    "rotate-key": "custody.rotate_key:rotate_key",
    "pair": "identity.pair_and_join:pair",
    "join": "identity.pair_and_join:join_persona",
    "devices": "identity.devices:devices",
    "save": "media.save:save",
    "secret": "secrets.secret:secret",
    "log": "history.log:log",
    "context": "bench.context:context",
    "usage": "models.usage:usage",
    "mcp": "identity.mcp:mcp",
    "sleep": "sleep.sleep:sleep",
    "recall": "recall.recall:recall",
    "memory": "memory.notes:memory",
    "import": "imports.import_command:import_or_undo",
    "move": "custody.move:move_persona",
    "nodes": "custody.nodes:nodes",
    "forget": "erasure.forget_and_erase:forget",
    "erase": "erasure.forget_and_erase:erase",
    "serve": "resident.process:serve_in_foreground",
    "start": "resident.process:start",
    "stop": "resident.process:stop",
    "status": "resident.status:show_status",
    "doctor": "setup.doctor:doctor",
    "verify": "ledger.verify:verify",
    "say": "chat.say:say",
    "service": "resident.service:service",
    "symbols": "symbols.symbols:symbols",
    "glance": "symbols.glance:glance",
    "trust": "trust.trust_command:trust",
    "model": "models.model:model",
    "crosscheck": "models.crosscheck:crosscheck",
    "web": "identity.web_link:web",
    "browser": "work.browser:browser",
    "jobs": "work.jobs:jobs",
    "orders": "work.orders:orders",
    "grants": "work.grants:grants",
    "receipts": "work.orders:receipts",
    "tasks": "work.tasks:tasks",
    "undo": "work.orders:undo",
}


class LazyCommands(Mapping[str, click.Command]):
    """This maps each name in the table to its command, and imports the command's module on the first look-up."""

    def __getitem__(self, name: str) -> click.Command:
        module_name, attribute = COMMAND_LOCATIONS[name].split(":")
        module = import_module(f"samestream.cli.{module_name}")
        command: click.Command = getattr(module, attribute)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(COMMAND_LOCATIONS)

    def __len__(self) -> int:
        return len(COMMAND_LOCATIONS)
