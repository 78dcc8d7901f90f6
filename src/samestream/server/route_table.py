"""This module defines how a route is declared. The server and the OpenAPI document are made from the declarations.

A handler's signature is part of its declaration:

    @routes.add("POST", "/v1/jobs/{seq}")
    async def control_job(body: JobControlRequest, query: WorkQuery, scheduler: JobTimer) -> JobInfo:

- `body` is the request's JSON, parsed as its annotation. A body that is annotated as `bytes` is not parsed.
- `query` holds the parameters of both the query string and the path. It is parsed after the body.
- Any other parameter is filled by its type: `OpenLine`, `Listener`, `Request`, or one of the parts in `parts.py`.
- The return type is the response: JSON with status 200, or one of the classes in `responses.py`.
- The function's name and docstring are published, as the operation's id, summary and description. So a remark that
  is only for readers of the code belongs in a comment.
"""

from collections.abc import Awaitable, Callable
from enum import Enum
from typing import Any, Literal, TypeAlias, TypeVar

from msgspec import Struct

from samestream.core.turn import limits

Method: TypeAlias = Literal["GET", "POST", "DELETE"]
Handler: TypeAlias = Callable[..., Awaitable[object]]
HandlerT = TypeVar("HandlerT", bound=Handler)

DEFAULT_MAX_BODY_BYTES = 4096
# This is for a body that may hold as much text as a message. JSON can spell one byte of text as six, as in \u0001.
LARGE_BODY_BYTES = limits.MAX_MESSAGE_BYTES * 8


class Access(Enum):
    """This says who may call a route."""

    OWNER = "owner"  # The caller has shaken hands, from a device that has no limit.
    LIMITED = "limited"  # The caller has shaken hands, from a device that is limited to a contract.
    GLANCE = "glance"  # The caller is the owner, or has a token that is good only for the glance.
    WEBHOOK = "webhook"  # The caller needs no token, because the handler checks the webhook's own secret.
    ANYONE = "anyone"


class Route(Struct, frozen=True, kw_only=True):
    """This holds one declared route. `RouteTable.add` explains the fields."""

    subject: str
    method: Method
    path: str
    handler: Handler
    access: Access
    is_public: bool
    before: Handler | None
    max_body_bytes: int
    max_tool_body_bytes: int | None
    body_checked_as: type | None
    query_fields: tuple[str, ...] | None

    @property
    def body_type(self) -> Any:
        """Return the type of the handler's `body`, or None if the route ignores the request's body."""
        return self.handler.__annotations__.get("body")

    @property
    def query_type(self) -> Any:
        """Return the type of the handler's `query`, or None if the route has no parameters."""
        return self.handler.__annotations__.get("query")

    @property
    def response_type(self) -> Any:
        return self.handler.__annotations__["return"]


class RouteTable:
    """This collects the routes of one subject, in the order of their declaration."""

    def __init__(self, subject: str) -> None:
        self.subject = subject
        self.declared: list[Route] = []

    def add(
        self,
        method: Method,
        path: str,
        *,
        access: Access = Access.OWNER,
        is_public: bool = True,
        before: Handler | None = None,
        max_body_bytes: int = DEFAULT_MAX_BODY_BYTES,
        max_tool_body_bytes: int | None = None,
        body_checked_as: type | None = None,
        query_fields: tuple[str, ...] | None = None,
    ) -> Callable[[HandlerT], HandlerT]:
        """Declare the decorated function as the handler of a route.

        - A public route is stable across releases. Any other is only for our own clients.
        - `before` runs before the body and the query are read. Its parameters are filled by type, as a handler's are.
        - `max_tool_body_bytes` replaces `max_body_bytes` when the caller is a coding tool.
        - `body_checked_as` is the type that the schema shows, for a handler that passes its body on to be checked.
        - `query_fields` names the query parameters that the schema shows, for a query type that several routes share.
        """

        def declare(handler: HandlerT) -> HandlerT:
            """Record the route, and return the handler unchanged so that other handlers can call it."""
            route = Route(
                subject=self.subject,
                method=method,
                path=path,
                handler=handler,
                access=access,
                is_public=is_public,
                before=before,
                max_body_bytes=max_body_bytes,
                max_tool_body_bytes=max_tool_body_bytes,
                body_checked_as=body_checked_as,
                query_fields=query_fields,
            )
            self.declared.append(route)
            return handler

        return declare
