"""This module puts the routes of every subject together into the resident's ASGI application."""

from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from samestream.channels.hub import ChannelHub
from samestream.errors import SamestreamError
from samestream.resident.resident import Resident
from samestream.server.endpoints import mount
from samestream.server.guard import Guard
from samestream.server.pages import Pages
from samestream.server.parts import collect_parts
from samestream.server.responses import error_response
from samestream.server.route_table import Access
from samestream.server.routes import (
    bench,
    custody,
    erasure,
    history,
    identity,
    imports,
    limited_devices,
    memory,
    memory_changes,
    memory_page,
    models,
    recall,
    schema,
    secrets,
    sleep,
    status,
    symbols,
    tasks,
    trust,
    turn,
    webhooks,
    work,
)

# Starlette tries the routes one by one, so those that every turn uses come first.
ROUTES = (
    *turn.routes.declared,
    *identity.routes.declared,
    *status.routes.declared,
    *history.routes.declared,
    *bench.routes.declared,
    *sleep.routes.declared,
    *recall.routes.declared,
    *memory.routes.declared,
    *memory_page.routes.declared,
    *memory_changes.routes.declared,
    *erasure.routes.declared,
    *imports.routes.declared,
    *symbols.routes.declared,
    *trust.routes.declared,
    *models.routes.declared,
    *secrets.routes.declared,
    *work.routes.declared,
    *tasks.routes.declared,
    *webhooks.routes.declared,
    *custody.routes.declared,
    *limited_devices.routes.declared,
    *schema.routes.declared,
)


def application(resident: Resident, hub: ChannelHub, outward_address: str | None) -> Guard:
    """Return the application that serves the API and the web pages."""
    parts = collect_parts(resident, hub, outward_address)
    parts[webhooks.RecentCalls] = webhooks.RecentCalls()
    parts[schema.ApiSchema] = schema.ApiSchema(ROUTES)

    owner_routes = [mount(route, parts) for route in ROUTES if route.access is not Access.LIMITED]
    limited_routes = [mount(route, parts) for route in ROUTES if route.access is Access.LIMITED]
    limited_routes.append(routing.Route("/{rest:path}", limited_devices.refuse, methods=["GET", "POST", "DELETE"]))
    return Guard(
        ROUTES,
        owner=_serve_routes(owner_routes),
        limited=_serve_routes(limited_routes),
        pages=Pages(),
        settings=resident.settings,
        ledger=resident.ledger,
        writer=resident.writer,
        lines=resident.lines,
        devices=resident.devices,
        role_keeper=resident.role_keeper,
    )


def _serve_routes(routes: list[routing.Route]) -> Starlette:
    handlers = dict.fromkeys((SamestreamError, HTTPException, ClientDisconnect), error_response)
    return Starlette(routes=routes, exception_handlers=handlers)
