"""This module holds the routes for reading the history, as raw entries or as the rows of a page."""

from samestream.core.api.history import HistoryPage, HistoryQuery, LoggedEntry
from samestream.core.history import entry_text
from samestream.ledger import benches
from samestream.ledger.store import Ledger
from samestream.ledger.tasks import last_outside_tasks
from samestream.resident.bench.bench_views import BenchViews
from samestream.resident.history.history_pages import HistoryPages
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.trust.lanes import Lanes
from samestream.server.queries import LedgerQuery
from samestream.server.route_table import RouteTable

SAID_KINDS = ["message", "reply", "failure", "bulletin"]

routes = RouteTable("history")


@routes.add("GET", "/v1/entries", query_fields=("since", "last"))
async def list_entries(query: LedgerQuery, line: OpenLine, ledger: Ledger, lanes: Lanes) -> list[LoggedEntry]:
    """List up to 500 entries of the ledger, oldest first, each with its standing on the line's bench."""
    entries = last_outside_tasks(ledger, query.last, SAID_KINDS) if query.last else ledger.after(query.since)
    live_visit = lanes.preview_or_main(line.lane)
    standings = benches.standings(ledger, live_visit.bench, entries)
    return [entry_text.to_logged_entry(entry, standings.get(entry.seq)) for entry in entries]


@routes.add("GET", "/v1/history", is_public=False)
async def get_history_page(
    query: HistoryQuery, line: OpenLine, bench_views: BenchViews, history_pages: HistoryPages
) -> HistoryPage:
    """Get a page of the history. With no `before`, `after`, `around` or `day`, it has the latest rows."""
    snapshot = bench_views.snapshot(line, query)
    return history_pages.page(query, snapshot)
