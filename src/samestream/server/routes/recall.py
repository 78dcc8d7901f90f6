"""This module holds the route for searching the notes and the history."""

from samestream.agent.settings import Settings
from samestream.core.api.recall import Hit, RecallRequest
from samestream.core.trust.audiences import Reach
from samestream.ledger.store import Ledger
from samestream.memory import recall
from samestream.memory.correction_index import CorrectionIndex
from samestream.resident.channels.chat_filter import ChatFilter
from samestream.resident.identity.open_line import OpenLine
from samestream.server.parts import Reloader
from samestream.server.route_table import LARGE_BODY_BYTES, RouteTable

routes = RouteTable("recall")


@routes.add("POST", "/v1/recall", max_body_bytes=LARGE_BODY_BYTES)
async def search(
    body: RecallRequest,
    line: OpenLine,
    chat_filter: ChatFilter,
    ledger: Ledger,
    corrections: CorrectionIndex,
    settings: Settings,
    reloader: Reloader,
) -> list[Hit]:
    """Search the notes and the whole history."""
    await reloader.sync_notes()
    listener = chat_filter.listener(line.chat)
    hits = await recall.search(ledger, body, Reach(listener, by_owner=True), settings.zone)
    return corrections.mark(hits, listener)
