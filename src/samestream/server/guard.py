"""What every request passes before it reaches a route, and how a refusal is written."""

import re
from typing import TypeVar

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from samestream import i18n
from samestream.core.api.common import ErrorResponse
from samestream.core.api.events import Notice
from samestream.errors import (
    ForeignOriginError,
    HandshakeNeededError,
    NotFoundError,
    RequestError,
    RequestTooLargeError,
    SamestreamError,
)
from samestream.i18n import Phrase
from samestream.resident.resident import Resident

T = TypeVar("T")

OPEN = {("POST", "/v1/hello"), ("POST", "/v1/handshake")}
HOOK = re.compile(r"/v1/hooks/[\w-]+")  # it checks its own secret
GLANCE = "GET", "/v1/glance"


class Guard:
    def __init__(self, app: ASGIApp, for_limited: ASGIApp, pages: ASGIApp, resident: Resident) -> None:
        self._app, self._for_limited, self._pages, self._resident = app, for_limited, pages, resident

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, resident = Request(scope), self._resident
        i18n.language.set(resident.config.language or i18n.language_of(request.headers.get("accept-language", "")))
        try:
            if is_for_a_page(request):
                return await self._pages(scope, receive, send)
            if resident.role_keeper.has_stepped_down:
                raise HandshakeNeededError("handshake.needed")
            route, token = (
                (request.method, scope["path"]),
                request.headers.get("authorization", "").removeprefix("Bearer "),
            )
            is_open = route in OPEN or (request.method == "POST" and HOOK.fullmatch(scope["path"]))
            if not is_open and not (route == GLANCE and resident.devices.may_glance(token)):
                scope["line"] = resident.lines.find(token)
                resident.writer.require("read")
        except SamestreamError as error:
            await refusal(request, error)(scope, receive, send)
        else:
            line, before = scope.get("line"), resident.ledger.head.seq
            await (self._for_limited if line and line.paired.widest else self._app)(scope, receive, send)
            if line and request.method != "GET" and resident.ledger.head.seq > before:
                line.wrote = True


def is_for_a_page(request: Request) -> bool:
    """Another site's page sends its Origin, and one that rebinds its own name to loopback sends that name as Host."""
    listener, host = request.scope["listener"], request.headers.get("host")
    if request.headers.get("origin", listener.origin) != listener.origin or not (
        listener.is_outward or f"http://{host}" == listener.address
    ):
        raise ForeignOriginError("request.foreign", url=listener.address)
    return request.method == "GET" and not request.scope["path"].startswith("/v1/")


def refusal(_: Request, error: Exception) -> Response:
    if not isinstance(error, SamestreamError):
        error = NotFoundError("request.no_route")
    return as_json(ErrorResponse(error.code, str(error), error.elsewhere), error.http_status)


def notice(told: Phrase) -> Notice:
    return Notice(told.code, str(told))


def as_json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, {"Cache-Control": "no-store"}, "application/json")


async def bytes_of(request: Request, limit: int) -> bytes:
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if max(len(data), int(request.headers.get("content-length", 0))) > limit:
            raise RequestTooLargeError("request.too_large", limit=limit)
    if line := request.scope.get("line"):  # a body can be made to take as long as its sender likes
        line.require_paired()
    return bytes(data)


async def body_of(request: Request, kind: type[T], limit: int = 4096) -> T:
    data = await bytes_of(request, limit)
    try:
        return msgspec.json.decode(data or b"{}", type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RequestError("request.malformed", why=error) from error


def query_of(request: Request, kind: type[T]) -> T:
    try:
        return msgspec.convert({**request.query_params, **request.path_params}, kind, strict=False)
    except msgspec.ValidationError as error:
        raise RequestError("request.malformed", why=error) from error
