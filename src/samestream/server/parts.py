"""This module lists the parts of the resident that a handler can ask for, by naming their type in its signature."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from samestream.channels.hub import ChannelHub
from samestream.core.media.attachments import IncomingFile
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.resident import Resident
from samestream.server.turn_streams import TurnStreams


class Reloader(Protocol):
    """This brings the resident up to date with the files in its home, which the owner may edit at any time."""

    def reload_config(self) -> None: ...

    async def reload_models(self) -> None: ...

    def sync_from_disk(self) -> None: ...

    async def sync_notes(self, name: str = "") -> None: ...


class MessageAcceptor(Protocol):
    """This stores a message that came over a line, and returns its seq."""

    async def accept_from_line(
        self, line: OpenLine, text: str, key: str, files: Sequence[IncomingFile], attended: bool
    ) -> int: ...


class ServerAddresses(NamedTuple):
    """This says where the resident can be dialled."""

    outward: str | None  # This is for other machines, and is None if the resident listens only on loopback.


def collect_parts(resident: Resident, hub: ChannelHub, outward_address: str | None) -> dict[type, object]:
    """Return each part under the type by which a handler asks for it."""
    parts = [
        resident.settings,
        resident.ledger,
        resident.writer,
        resident.notices,
        resident.status,
        # Identity
        resident.identity,
        resident.lines,
        resident.devices,
        resident.device_revoker,
        resident.receipts,
        resident.chats,
        resident.chat_filter,
        hub,
        ServerAddresses(outward_address),
        # Turns
        resident.inbox,
        resident.contexts,
        resident.commands,
        resident.notice_collector,
        resident.settle_timer,
        resident.pasted_keys,
        TurnStreams(
            resident.inbox,
            resident.attendance,
            resident.devices,
            resident.role_keeper,
            resident.receipts,
            resident.work_items,
            resident.settings,
        ),
        # Trust and models
        resident.lanes,
        resident.visit_manager,
        resident.trust_grants,
        resident.preferences,
        resident.spending,
        # History and memory
        resident.history_pages,
        resident.bench_views,
        resident.hand_edits,
        resident.corrections,
        resident.note_commands,
        resident.candidate_decisions,
        resident.note_moves,
        resident.symbol_store,
        resident.symbol_commands,
        resident.erasure_queue,
        resident.restorer,
        resident.imports,
        # Work
        resident.work_items,
        resident.order_manager,
        resident.task_host,
        resident.job_timer,
        resident.triggers,
        # Custody
        resident.role_keeper,
        resident.key_guard,
        resident.backups,
        resident.spare_keeper,
    ]
    parts_by_type: dict[type, object] = {type(part): part for part in parts}
    # The resident itself is no part. A handler sees only those of its methods that a protocol names.
    reloader: Reloader = resident
    parts_by_type[Reloader] = reloader
    acceptor: MessageAcceptor = resident
    parts_by_type[MessageAcceptor] = acceptor
    return parts_by_type
