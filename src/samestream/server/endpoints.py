"""This module turns a declared route into a Starlette endpoint, which parses the request and calls the handler."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import msgspec
from starlette import routing
from starlette.requests import Request
from starlette.responses import Response

from samestream.errors import RequestError, RequestTooLargeError, SamestreamError
from samestream.resident.channels.chat_filter import ChatFilter
from samestream.resident.identity.open_line import OpenLine
from samestream.server.listeners import Listener
from samestream.server.responses import to_response
from samestream.server.route_table import Handler, Route

T = TypeVar("T")

# These find the arguments that differ from request to request, by their type.
FROM_REQUEST: dict[type, Callable[[Request], object]] = {
    Request: lambda request: request,
    OpenLine: lambda request: request.scope["line"],
    Listener: lambda request: request.scope["listener"],
}


def mount(route: Route, parts: Mapping[type, object]) -> routing.Route:
    """Return the Starlette route for a declaration. The signatures are read here, once, and not for each request."""
    before = _BoundFunction(route.before, parts) if route.before else None
    handler = _BoundFunction(route.handler, parts)
    body_type = route.body_type
    query_type = route.query_type
    chat_filter = cast(ChatFilter, parts[ChatFilter])

    async def endpoint(request: Request) -> Response:
        """Run the check, parse the body and then the query, and call the handler. The first refusal counts."""
        if before:
            await before.call(request, {})
        parsed: dict[str, object] = {}
        if body_type is not None:
            data = await _read_body(request, route)
            parsed["body"] = data if body_type is bytes else _parse_body(data, body_type)
        if query_type is not None:
            parsed["query"] = _parse_query(request, query_type)
        line: OpenLine | None = request.scope.get("line")
        if not line or not line.chat:
            return to_response(await handler.call(request, parsed))

        # The line runs a command for a chat app, so all that it gets goes through that app's service.
        try:
            return to_response(chat_filter.response(line.chat, await handler.call(request, parsed)))
        except SamestreamError as error:
            raise chat_filter.refusal(line.chat, error) from None

    return routing.Route(route.path, endpoint, methods=[route.method], name=route.handler.__name__)


class _BoundFunction:
    """This holds a handler together with the parts that its signature asks for."""

    def __init__(self, function: Handler, parts: Mapping[type, object]) -> None:
        self._function = function
        self._parts: dict[str, object] = {}
        self._finders: dict[str, Callable[[Request], object]] = {}
        for name, annotation in function.__annotations__.items():
            if name in ("body", "query", "return"):
                continue
            if annotation in FROM_REQUEST:
                self._finders[name] = FROM_REQUEST[annotation]
            elif annotation in parts:
                self._parts[name] = parts[annotation]
            else:
                raise TypeError(f"{function.__name__} takes {name}, whose type is not among the server's parts")

    async def call(self, request: Request, parsed: dict[str, Any]) -> object:
        from_request = {name: find(request) for name, find in self._finders.items()}
        return await self._function(**parsed, **from_request, **self._parts)


async def _read_body(request: Request, route: Route) -> bytes:
    """Return the whole body, or refuse it as soon as it is known to be over the route's limit."""
    line: OpenLine | None = request.scope.get("line")
    max_bytes = route.max_body_bytes
    if line and line.paired.tool and route.max_tool_body_bytes is not None:
        max_bytes = route.max_tool_body_bytes

    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        announced_bytes = int(request.headers.get("content-length", 0))
        if len(data) > max_bytes or announced_bytes > max_bytes:
            raise RequestTooLargeError("request.too_large", limit=max_bytes)
    if line:
        # A sender can take as long as it likes over a body, so its device may have been revoked in the meantime.
        line.require_paired()
    return bytes(data)


def _parse_body(data: bytes, body_type: type[T]) -> T:
    """Parse a JSON body. An empty one counts as an object with no fields."""
    try:
        return msgspec.json.decode(data or b"{}", type=body_type)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RequestError("request.malformed", why=error) from error


def _parse_query(request: Request, query_type: type[T]) -> T:
    """Parse the parameters of the query string and of the path. Where both have a name, the path's value counts."""
    parameters = {**request.query_params, **request.path_params}
    try:
        return msgspec.convert(parameters, query_type, strict=False)
    except msgspec.ValidationError as error:
        raise RequestError("request.malformed", why=error) from error
