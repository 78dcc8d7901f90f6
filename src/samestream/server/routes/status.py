"""This module holds the routes for the resident's status, and for waiting until something changes."""

import asyncio
from contextlib import suppress

from msgspec.structs import replace
from starlette.requests import Request

from samestream.agent.ledger_writer import LedgerWriter
from samestream.channels.hub import ChannelHub
from samestream.core.api.status import ChangesQuery, ChangesUpdate, Status
from samestream.errors import HandshakeError, HandshakeNeededError
from samestream.ledger.store import Ledger
from samestream.resident.identity.devices import Devices
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.identity.receipts import Receipts
from samestream.resident.status import StatusReporter
from samestream.resident.turn.inbox import Inbox
from samestream.server.parts import Reloader
from samestream.server.route_table import RouteTable

CHANGE_WAIT_SECONDS = 20
CHANGE_POLL_SECONDS = 0.1

routes = RouteTable("status")


@routes.add("GET", "/v1/status")
async def get_status(line: OpenLine, reporter: StatusReporter, hub: ChannelHub) -> Status:
    """Get the state of the resident, of the line's visit, and of the chat apps."""
    return replace(reporter.for_line(line), channels=hub.statuses())


@routes.add("GET", "/v1/changes", is_public=False)
async def wait_for_change(
    query: ChangesQuery,
    request: Request,
    line: OpenLine,
    ledger: Ledger,
    writer: LedgerWriter,
    inbox: Inbox,
    devices: Devices,
    receipts: Receipts,
    reporter: StatusReporter,
    hub: ChannelHub,
    reloader: Reloader,
) -> ChangesUpdate:
    """Wait until the ledger or the resident's state changes, or for 20 seconds, and get the status."""
    # This polls, so that a turn pays nothing for being watched and its entries come as one change.
    # After the time-out the caller is told that nothing has changed, and asks again.
    with suppress(TimeoutError):
        async with asyncio.timeout(CHANGE_WAIT_SECONDS):
            while _current_mark(ledger, writer, inbox) == query.mark:
                if inbox.closed or await request.is_disconnected():
                    break
                await asyncio.sleep(CHANGE_POLL_SECONDS)

    # The guard checked the caller before the wait, and much may have happened since.
    if line.device in devices.revoked:
        raise HandshakeError("handshake.revoked")
    writer.require("read")
    if inbox.closed:
        raise HandshakeNeededError("handshake.needed")

    await reloader.reload_models()
    status = await get_status(line, reporter, hub)
    return ChangesUpdate(
        mark=_current_mark(ledger, writer, inbox),
        receipt=receipts.for_line(line),
        status=status,
        candidates=len(ledger.pending_candidates()),
    )


def _current_mark(ledger: Ledger, writer: LedgerWriter, inbox: Inbox) -> str:
    """Return a text that differs whenever a page has something new to show."""
    return f"{ledger.head.seq}-{writer.presence_state}-{inbox.has_urgent_operation:d}"
