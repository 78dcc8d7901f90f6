"""This module checks every request before it reaches a route: where it comes from, and who sent it."""

import re
from collections.abc import Collection, Iterable

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from samestream import i18n
from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.errors import ForeignOriginError, HandshakeNeededError, SamestreamError
from samestream.home.config import Config
from samestream.ledger.store import Ledger
from samestream.resident.custody.role_keeper import RoleKeeper
from samestream.resident.identity.devices import Devices
from samestream.resident.identity.lines import Lines
from samestream.resident.identity.open_line import OpenLine
from samestream.server.listeners import Listener
from samestream.server.responses import error_response
from samestream.server.route_table import Access, Route


class Guard:
    """This passes each request to the pages, the owner's routes or a limited device's. It is the outermost application.

    A limited device has an application of its own, so that no route is open to it unless that is declared.
    """

    def __init__(
        self,
        routes: Collection[Route],
        *,
        owner: Starlette,
        limited: Starlette,
        pages: ASGIApp,
        settings: Settings,
        ledger: Ledger,
        writer: LedgerWriter,
        lines: Lines,
        devices: Devices,
        role_keeper: RoleKeeper,
    ) -> None:
        self.owner_app = owner
        self.limited_app = limited
        self._pages = pages
        self._settings = settings
        self._ledger = ledger
        self._writer = writer
        self._lines = lines
        self._devices = devices
        self._role_keeper = role_keeper
        self._tokenless_routes = _pattern_of(
            route for route in routes if route.access in (Access.ANYONE, Access.WEBHOOK)
        )
        self._glance_routes = _pattern_of(route for route in routes if route.access is Access.GLANCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Refuse the request, or pass it on with the caller's line in its scope."""
        request = Request(scope)
        set_language(request, self._settings.config)
        try:
            require_own_origin(request)
            if is_for_a_page(request):
                await self._pages(scope, receive, send)
                return
            self._authenticate(request)
        except SamestreamError as error:
            await error_response(request, error)(scope, receive, send)
            return

        line: OpenLine | None = scope.get("line")
        seq_before = self._ledger.head.seq
        app = self.limited_app if line and line.paired.widest else self.owner_app
        await app(scope, receive, send)
        if line and request.method != "GET" and self._ledger.head.seq > seq_before:
            line.has_written = True  # Its hang-up then seals the ledger.

    def _authenticate(self, request: Request) -> None:
        """Put the caller's line into the request's scope, unless the route can be called without one."""
        if self._role_keeper.has_stepped_down:
            raise HandshakeNeededError("handshake.needed")
        method_and_path = f"{request.method} {request.scope['path']}"
        if self._tokenless_routes.fullmatch(method_and_path):
            return
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._glance_routes.fullmatch(method_and_path) and self._devices.may_glance(token):
            return
        request.scope["line"] = self._lines.find(token)
        self._writer.require("read")


def set_language(request: Request, config: Config) -> None:
    """Have this request answered in the config's language, or else in the one that the caller accepts."""
    i18n.current_language.set(config.language or i18n.language_of(request.headers.get("accept-language", "")))


def require_own_origin(request: Request) -> None:
    """Refuse a request that another site's page has made a browser send.

    Such a page sends its own `Origin`. One that has rebound its name to loopback sends that name as `Host`.
    """
    listener: Listener = request.scope["listener"]
    has_own_origin = request.headers.get("origin", listener.origin) == listener.origin
    has_own_host = listener.is_outward or f"http://{request.headers.get('host')}" == listener.address
    if not (has_own_origin and has_own_host):
        raise ForeignOriginError("request.foreign", url=listener.address)


def is_for_a_page(request: Request) -> bool:
    return request.method == "GET" and not request.scope["path"].startswith("/v1/")


def _pattern_of(routes: Iterable[Route]) -> re.Pattern[str]:
    """Return a pattern that matches "METHOD PATH" for just these routes. A path parameter must be a plain name."""
    alternatives = []
    for route in routes:
        literal_parts = re.split(r"{\w+}", f"{route.method} {route.path}")
        alternatives.append(r"[\w-]+".join(re.escape(part) for part in literal_parts))
    return re.compile("|".join(alternatives))
