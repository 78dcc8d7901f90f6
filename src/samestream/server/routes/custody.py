"""The routes for nodes, backups and moves. No limited device has them."""

from collections.abc import Iterator

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from samestream.core.api.custody import NodeEvent, NodeInfo, NodeOrderRequest, NodesOverview, SnapshotRequest
from samestream.core.custody import roles
from samestream.core.custody.roles import MoveTicket
from samestream.core.entries import Origin
from samestream.core.history import entry_text
from samestream.core.text import encodable
from samestream.core.times import moment
from samestream.core.trust import contracts
from samestream.custody import backup
from samestream.errors import SamestreamError, UnapprovedError
from samestream.home.clock import now
from samestream.i18n import tell
from samestream.resident.resident import Resident
from samestream.resident.work import work_views
from samestream.server.guard import as_json, body_of

EVENTS = ("freeze", "handover", "recovery", "archive", "rotation")
LIGHT_WORK = 10  # for a passphrase that is random


class Routes:
    def __init__(self, resident: Resident) -> None:
        self._resident, self._role_keeper, self._ledger = resident, resident.role_keeper, resident.ledger

    async def nodes(self, request: Request) -> Response:
        resident, backups = self._resident, self._resident.backups
        resident.reload_config()
        events = [
            NodeEvent(e.seq, moment(e.at), e.kind, e.generation, entry_text.describe(e))
            for e in self._ledger.last(50, EVENTS)[::-1]
        ]
        found = NodesOverview(
            resident.identity.persona_id,
            self._role_keeper.role,
            resident.writer.presence_state,
            roles.version(self._ledger.head),
            "postgresql" if self._ledger.database.is_shared else "sqlite",
            self._roll(),
            events,
            backups.list_backups(),
            backup_folder=str(backup.folder_of(resident.home, kept)) if (kept := resident.config.backup) else None,
            backup_problem=backups.problem or None,
            backing_up=backups.busy,
            problem=str(resident.writer.pause_reason) if resident.writer.pause_reason else None,
            moving_here=self._role_keeper.is_moving_to(request.scope["line"].device),
        )
        return as_json(found)

    async def back_up(self, request: Request) -> Response:
        self._resident.sync_from_disk()
        self._resident.backups.start_now()
        return await self.nodes(request)

    async def ask(self, request: Request) -> Response:
        """It only raises the order."""
        asked, line, resident = await body_of(request, NodeOrderRequest), request.scope["line"], self._resident
        resident.sync_from_disk()
        given = {"node": asked.node, "device": line.device} if asked.node else {}
        origin = Origin("owner", contracts.PRESETS["continuity"])
        order = await resident.order_manager.propose_for_owner(origin, f"persona:{asked.action}", given)
        return as_json(work_views.order_info(order, resident.config))

    async def snapshot(self, request: Request) -> Response:
        passphrase = (await body_of(request, SnapshotRequest)).passphrase
        if self._role_keeper.role != "leaving" or not self._role_keeper.is_moving_to(request.scope["line"].device):
            raise UnapprovedError("request.unapproved")
        pieces = backup.stream(self._resident.home, passphrase, lambda _: None, LIGHT_WORK)
        return StreamingResponse(self._until_trouble(pieces), media_type="application/octet-stream")

    async def hand_over(self, request: Request) -> Response:
        return as_json(self._role_keeper.hand_over(await body_of(request, MoveTicket)))

    async def call_off(self, _: Request) -> Response:
        self._role_keeper.cancel_move()
        return as_json({})

    async def key(self, request: Request) -> Response:
        return as_json(self._role_keeper.standby_keys_for(request.scope["line"].device))

    def _until_trouble(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        """The other side then finds the snapshot cut short, and asks why."""
        self._resident.backups.problem = ""
        try:
            yield from pieces
        except SamestreamError as error:
            self._resident.backups.problem = encodable(str(error))

    def _roll(self) -> list[NodeInfo]:
        resident = self._resident
        if not self._ledger.database.is_shared:
            primary = self._role_keeper.role == "primary"
            return [
                NodeInfo(resident.identity.node, resident.config.server.address or None, True, primary, moment(now()))
            ]
        from samestream.ledger import lease

        return [
            NodeInfo(
                member.name,
                member.address or None,
                left is not None,
                left is not None and self._role_keeper.role == "primary",
                moment(now() - quiet),
                None if left is None else left / 1000,
                _problem(member.problem, quiet > 1000 * resident.config.ledger.lease),
            )
            for member, quiet, left in lease.roll(self._ledger.database)
        ]


def _problem(code: str, is_silent: bool) -> str | None:
    if is_silent:
        return tell("node.silent")
    return tell("node.needs_key") if code == "node.old_key" else tell("node.ailing") if code else None


def routes(resident: Resident) -> list[Route]:
    mine = Routes(resident)
    return [
        Route("/v1/nodes", mine.nodes),
        Route("/v1/nodes/orders", mine.ask, methods=["POST"]),
        Route("/v1/nodes/key", mine.key, methods=["POST"]),
        Route("/v1/backups", mine.back_up, methods=["POST"]),
        Route("/v1/move/snapshot", mine.snapshot, methods=["POST"]),
        Route("/v1/move/handover", mine.hand_over, methods=["POST"]),
        Route("/v1/move", mine.call_off, methods=["DELETE"]),
    ]
