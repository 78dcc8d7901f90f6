"""The table of all commands, which says in which module each is defined.

A command's module is imported only when that command is looked up, so `samestream say` does not pay for the others.
`samestream --help` imports them all. A command therefore imports whatever is slow to load, such as the ledger or a
model's adapter, inside its function.
"""

from collections.abc import Iterator, Mapping
from importlib import import_module

import click

# Each location is "module:attribute", below `samestream.cli`. The chat's /help lists the commands in this order.
COMMAND_LOCATIONS = {
    "setup": "app:setup",
    "backup": "custody.backups:backup",
    "restore": "custody.backups:restore",
    "recover": "custody.backups:recover",
    "export": "custody.backups:export",
    "archive": "custody.backups:archive",
    "rotate-key": "custody.backups:rotate_key",
    "pair": "identity.devices:pair",
    "join": "identity.devices:join",
    "devices": "identity.devices:devices",
    "save": "media.files:save",
    "log": "history.log:log",
    "context": "history.log:context",
    "usage": "history.log:usage",
    "mcp": "identity.mcp:mcp",
    "sleep": "memory.notes:sleep",
    "recall": "memory.notes:recall",
    "memory": "memory.notes:memory",
    "import": "memory.notes:import_",
    "move": "custody.move:move",
    "nodes": "custody.nodes:nodes",
    "forget": "erasure.forget_and_erase:forget",
    "erase": "erasure.forget_and_erase:erase",
    "serve": "resident.process:serve",
    "start": "resident.process:start",
    "stop": "resident.process:stop",
    "status": "resident.process:status",
    "doctor": "resident.process:doctor",
    "verify": "resident.process:verify",
    "say": "chat.say:say",
    "service": "resident.service:service",
    "symbols": "symbols.commands:symbols",
    "glance": "symbols.commands:glance",
    "trust": "trust.contracts:trust",
    "model": "trust.contracts:model",
    "crosscheck": "trust.contracts:crosscheck",
    "web": "identity.web_link:web",
    "jobs": "work.orders:jobs",
    "orders": "work.orders:orders",
    "grants": "work.orders:grants",
    "receipts": "work.orders:receipts",
    "tasks": "work.orders:tasks",
    "undo": "work.orders:undo",
}


class LazyCommands(Mapping[str, click.Command]):
    """Maps each name in the table to its command, and imports the command's module on the first look-up."""

    def __getitem__(self, name: str) -> click.Command:
        module_name, attribute = COMMAND_LOCATIONS[name].split(":")
        module = import_module(f"samestream.cli.{module_name}")
        command: click.Command = getattr(module, attribute)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(COMMAND_LOCATIONS)

    def __len__(self) -> int:
        return len(COMMAND_LOCATIONS)
