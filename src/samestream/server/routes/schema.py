"""This module holds the route that serves the OpenAPI document."""

import asyncio
from collections.abc import Collection
from typing import Any

from samestream.server.route_table import Access, Route, RouteTable

routes = RouteTable("schema")


class ApiSchema:
    """This builds the OpenAPI document once, when it is first asked for, so that start-up does not pay for it."""

    def __init__(self, declared_routes: Collection[Route]) -> None:
        self._routes = declared_routes
        self._lock = asyncio.Lock()
        self._document: dict[str, Any] | None = None

    async def document(self) -> dict[str, Any]:
        """Return the document. It is built in a thread, so that a turn under way is not held up."""
        async with self._lock:
            if self._document is None:
                self._document = await asyncio.to_thread(self._build)
        return self._document

    def _build(self) -> dict[str, Any]:
        from samestream.server.openapi import build_document

        return build_document(self._routes)


@routes.add("GET", "/v1/openapi.json", access=Access.ANYONE)
async def get_schema(schema: ApiSchema) -> dict[str, Any]:
    """Get this document. It needs no token, because it holds nothing of the persona."""
    return await schema.document()
