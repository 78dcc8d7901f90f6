"""This module holds the routes that show a batch of changes to memory, and where a note's lines come from."""

from samestream.agent.ledger_writer import LedgerWriter
from samestream.core.api.common import NameRequest
from samestream.core.api.memory_changes import BatchQuery, ChangeBatch, TracedNote
from samestream.ledger.store import Ledger
from samestream.memory import change_batches, provenance
from samestream.server.parts import Reloader
from samestream.server.route_table import RouteTable

routes = RouteTable("memory")


@routes.add("GET", "/v1/memory/diff")
async def get_batch_of_changes(query: BatchQuery, ledger: Ledger, reloader: Reloader) -> ChangeBatch:
    """Get what one turn, sleep or command has changed in memory, with the diff of each file."""
    reloader.sync_from_disk()
    batch = change_batches.find_batch(ledger, f"#{query.number}" if query.number else "")
    return change_batches.describe_batch(ledger, batch)


@routes.add("GET", "/v1/memory/lines")
async def get_traced_lines(query: NameRequest, ledger: Ledger, writer: LedgerWriter, reloader: Reloader) -> TracedNote:
    """Get the present lines of the named note, each with the entries that it rests on."""
    reloader.sync_from_disk()
    version = provenance.find_version(ledger, query.name, deleted=True)
    return provenance.trace_lines(ledger, writer.main.bench, version)
