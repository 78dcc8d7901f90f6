"""The HTTP API."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from samestream.channels.hub import ChannelHub
from samestream.core import limits
from samestream.core.api import turn
from samestream.core.api.common import NameRequest
from samestream.core.api.events import EVENT_STREAM, MESSAGE_HEADER, DoneEvent, FailedEvent, ReplyFile, TurnEvent
from samestream.core.api.identity import HangUpRequest, HangUpResult, InviteRequest, PairingCode
from samestream.core.entries import Entry, Failure, Message, Reply
from samestream.core.history import entry_text
from samestream.core.identity import handshake
from samestream.core.identity.handshake import Admission, Hello, Proof, Seq
from samestream.core.media import attachments
from samestream.core.media.attachments import IncomingFile
from samestream.errors import ForbiddenError, MessageTooLargeError, NotFoundError, RequestError, SamestreamError
from samestream.home.contract_files import demand_lawful
from samestream.i18n import Phrase
from samestream.ledger import benches
from samestream.ledger.store import PAGE
from samestream.memory import recall
from samestream.resident.identity.devices import CODE_SECONDS
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.resident import Resident
from samestream.resident.turn.event_feeds import FeedItem, explain_failure
from samestream.server.guard import Guard, as_json, body_of, notice, query_of, refusal
from samestream.server.pages import Pages
from samestream.server.routes import custody, imports, limited_devices, memory, symbols, trust, work
from samestream.server.routes import history as routes_history


class Query(Struct):
    seq: Seq = 0
    since: Seq = 0
    small: bool = False
    last: Annotated[int, Meta(ge=1, le=PAGE)] | None = None


class _Unwatched(StreamingResponse):
    """It ends with its turn in any case, and to watch for a caller who leaves sooner would delay that turn."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.stream_response(send)


class Routes:
    def __init__(self, resident: Resident, hub: ChannelHub, outward: str | None) -> None:
        self._resident, self._hub, self._outward = resident, hub, outward

    async def hello(self, request: Request) -> Response:
        return as_json(self._resident.lines.welcome(await body_of(request, Hello), request.scope["listener"].name))

    async def handshake(self, request: Request) -> Response:
        resident, listener = self._resident, request.scope["listener"]
        line = resident.lines.admit(proof := await body_of(request, Proof), listener.name, listener.is_outward)
        role_keeper = resident.role_keeper
        if not line.paired.widest:
            role_keeper.on_generation_seen(proof.generation)
        if role_keeper.role == "moved" and listener.is_outward and not proof.stay:
            resident.writer.require("write")
        line.lane = resident.lanes.lane_of(proof.lane, line.device if line.paired.widest else 0)
        if proof.chat in resident.chats and not line.paired.widest:
            line.chat, line.lane = proof.chat, resident.chats[proof.chat].lane
        await resident.reload_models()
        more = role_keeper.node_addresses() if listener.is_outward else (), role_keeper.recovery_gaps(proof.generation)
        return as_json(Admission(line.token, resident.receipts.for_line(line), line.paired.widest, *more))

    async def hang_up(self, request: Request) -> Response:
        resident, line, told = self._resident, request.scope["line"], []
        leaving = await body_of(request, HangUpRequest)
        try:
            if line.lane and not line.chat:
                line.wrote = True
                resident.visit_manager.end_own_visit(line.lane, "hang_up")
                told = list(map(notice, await resident.notice_collector.collect_after_closing(line.lane)))
        finally:
            resident.lines.hang_up(line)
        if leaving.settle:
            resident.settle_timer.settle_now()
        return as_json(HangUpResult(told))

    async def status(self, request: Request) -> Response:
        return as_json(replace(self._resident.status.for_line(request.scope["line"]), channels=self._hub.reached()))

    async def devices(self, request: Request) -> Response:
        if request.method == "DELETE":
            self._resident.unpair(request.scope["line"], query_of(request, Query).seq)
        return as_json(self._resident.devices.list_devices(request.scope["line"].device))

    async def invite(self, request: Request) -> Response:
        terms, resident = await body_of(request, InviteRequest), self._resident
        if not (self._outward or terms.browser):
            raise RequestError("request.not_outward")
        if terms.contract:
            demand_lawful(terms.contract, "contract")
            if terms.contract.manner:
                raise RequestError("request.manner")
        resident.sync_from_disk()
        secret = resident.devices.invite(
            replace(terms, name=resident.secrets.scrub(terms.name)), request.scope["line"].device
        )
        return as_json(
            PairingCode(handshake.invitation(resident.identity.first_key, secret), CODE_SECONDS, self._outward)
        )

    async def pairing(self, request: Request) -> Response:
        name = (await body_of(request, NameRequest)).name
        self._resident.sync_from_disk()
        if not (config := self._resident.config.channels.configured.get(name)):
            raise RequestError("request.no_channel", channel=name)
        if config.owner is not None:
            raise RequestError("request.has_owner", channel=name)
        return as_json(PairingCode(self._hub.directory.new_code(name), CODE_SECONDS))

    async def send(self, request: Request) -> Response:
        """A caller that takes events gets those of the turn in this same exchange."""
        seq = await self.accept(request)
        if EVENT_STREAM in request.headers.get("accept", "").lower():
            return self._stream(request, seq)
        return as_json(turn.MessageAccepted(seq), 202)

    async def accept(self, request: Request) -> int:
        line, most = request.scope["line"], limits.MESSAGE_BYTES * 6 + 4096  # as \u0001, a byte takes six
        sending = await body_of(
            request, turn.MessageRequest, most if line.paired.tool else most + limits.FILES_BYTES * 3 // 2
        )
        if sending.files and line.paired.tool:
            raise ForbiddenError("request.tool")
        if limits.are_too_much([len(each.data) for each in sending.files]):
            raise MessageTooLargeError("message.files")
        files = [IncomingFile(each.name, each.data) for each in sending.files]
        return await self._resident.accept_from_line(line, sending.text, sending.key, files)

    async def file(self, request: Request) -> Response:
        ledger, query = self._resident.ledger, query_of(request, Query)
        if query.small and (entry := ledger.get(query.seq)) and entry.kind == "file":
            carrier = ledger.get(entry.cites[0])
            for each in carrier.body.files if carrier and isinstance(carrier.body, Message) else ():
                if each.seq == query.seq and each.picture:
                    return as_json(turn.FileUpload(each.name, each.picture))
        if query.small or not (file := ledger.file(query.seq)):
            raise NotFoundError("request.no_file", seq=query.seq)
        return as_json(turn.FileUpload(file.name, attachments.content(file)))

    async def events(self, request: Request) -> Response:
        resident, seq = self._resident, query_of(request, Query).seq
        if seq in resident.ledger.waiting():
            resident.inbox.wake()
        elif not resident.ledger.outcome(seq):
            raise NotFoundError("request.no_message", seq=seq)
        return self._stream(request, seq)

    def _stream(self, request: Request, seq: int) -> Response:
        resident = self._resident

        async def lines() -> AsyncIterator[bytes]:
            batches = resident.inbox.follow(seq)
            with suppress(SamestreamError):  # the caller dials again, and finds whoever has taken over
                async for batch in _with_pulse(batches) if request.scope["listener"].is_outward else batches:
                    if (
                        request.scope["line"].device in resident.devices.revoked
                        or resident.role_keeper.has_stepped_down
                    ):
                        return
                    events = (self._event(item, request.scope["line"]) for item in batch)
                    yield b"".join(b"data: %b\n\n" % msgspec.json.encode(event) for event in events) or b":\n\n"

        headers = {MESSAGE_HEADER: str(seq), "Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        kind = StreamingResponse if request.scope["listener"].is_outward else _Unwatched
        return kind(lines(), media_type=EVENT_STREAM, headers=headers)

    async def interrupt(self, request: Request) -> Response:
        own = (await body_of(request, turn.InterruptRequest)).own
        self._resident.inbox.interrupt(request.scope["line"].id if own else None)
        return as_json({})

    async def entries(self, request: Request) -> Response:
        ledger, query = self._resident.ledger, query_of(request, Query)
        found = (
            ledger.last(query.last, ["message", "reply", "failure", "bulletin"])
            if query.last
            else ledger.after(query.since)
        )
        live_visit = self._resident.contexts.for_lane_or_main(request.scope["line"].lane).live_visit
        standings = benches.standings(ledger, live_visit.bench, found)
        return as_json([entry_text.logged(entry, standings.get(entry.seq)) for entry in found])

    async def usage(self, request: Request) -> Response:
        self._resident.sync_from_disk()
        first = recall.days_of(request.query_params.get("since") or "1970", self._resident.config.zone)[0]
        return as_json(self._resident.spending.usage_since(first))

    def _event(self, item: FeedItem, line: OpenLine) -> TurnEvent:
        match item:
            case Entry(body=Reply() as reply):
                files = tuple(ReplyFile(each.seq, each.name) for each in reply.files if each.seq)
                return DoneEvent(
                    item.seq,
                    reply.text,
                    reply.stop,
                    item.cites[1:],
                    self._resident.receipts.for_line(line, item.seq),
                    files,
                )
            case Entry():
                failure = item.body if isinstance(item.body, Failure) else Failure("lost")
                return FailedEvent(f"cause.{failure.cause}", explain_failure(failure), item.seq, item.cites)
            case SamestreamError():
                return FailedEvent(item.code, str(item))
            case Phrase():
                return notice(item)
        return item


async def _with_pulse(batches: AsyncIterator[list[FeedItem]]) -> AsyncIterator[list[FeedItem]]:
    """An empty one now and then, by which a caller tells a slow turn from a dead line."""
    coming = asyncio.ensure_future(anext(batches, None))
    try:
        while True:
            if not (await asyncio.wait([coming], timeout=limits.PULSE))[0]:
                yield []
            elif batch := coming.result():
                coming = asyncio.ensure_future(anext(batches, None))
                yield batch
            else:
                return
    finally:
        coming.cancel()


def application(resident: Resident, hub: ChannelHub, outward: str | None) -> ASGIApp:
    routes = Routes(resident, hub, outward)
    table = [
        Route("/v1/hello", routes.hello, methods=["POST"]),
        Route("/v1/handshake", routes.handshake, methods=["POST"]),
        Route("/v1/line", routes.hang_up, methods=["DELETE"]),
        Route("/v1/status", routes.status),
        Route("/v1/devices", routes.devices),
        Route("/v1/devices", routes.invite, methods=["POST"]),
        Route("/v1/devices/{seq}", routes.devices, methods=["DELETE"]),
        Route("/v1/pairings", routes.pairing, methods=["POST"]),
        Route("/v1/messages", routes.send, methods=["POST"]),
        Route("/v1/messages/{seq}/events", routes.events),
        Route("/v1/files/{seq}", routes.file),
        Route("/v1/interrupt", routes.interrupt, methods=["POST"]),
        Route("/v1/entries", routes.entries),
        Route("/v1/usage", routes.usage),
        *routes_history.routes(resident, hub),
        *memory.routes(resident),
        *imports.routes(resident),
        *custody.routes(resident),
        *symbols.routes(resident, outward),
        *trust.routes(resident),
        *work.routes(resident),
    ]
    handlers = dict.fromkeys((SamestreamError, HTTPException, ClientDisconnect), refusal)
    tables = table, limited_devices.routes(resident, routes.accept, routes.events, routes.file)
    owners, for_limited = (Starlette(routes=each, exception_handlers=handlers) for each in tables)
    return Guard(owners, for_limited, Pages(), resident)
