"""This module holds the routes for shared symbols, and for the glance that shows the newest of them."""

from samestream.agent.symbols.symbol_commands import SymbolCommands, find_symbol
from samestream.core.api.common import NameRequest
from samestream.core.api.symbols import GlanceToken
from samestream.core.symbols.glance import glance_of
from samestream.core.symbols.owner_views import symbol_record
from samestream.core.symbols.record import Glance, Symbol, SymbolCommand
from samestream.ledger.symbols import SymbolStore
from samestream.resident.identity.devices import Devices
from samestream.resident.identity.node_identity import NodeIdentity
from samestream.resident.identity.open_line import OpenLine
from samestream.server.parts import Reloader, ServerAddresses
from samestream.server.route_table import Access, RouteTable

MAX_COMMAND_BODY_BYTES = 16_000

routes = RouteTable("symbols")


@routes.add("GET", "/v1/symbols")
async def list_symbols(query: NameRequest, symbol_store: SymbolStore, reloader: Reloader) -> list[Symbol]:
    """List the symbols, with the one that changed last first. With a `name`, list only the symbol of that form."""
    if query.name:
        reloader.sync_from_disk()
        return [symbol_record(find_symbol(symbol_store, query.name))]
    symbols = sorted(symbol_store.known.values(), key=lambda symbol: symbol.events[-1].seq, reverse=True)
    return [symbol_record(symbol) for symbol in symbols]


@routes.add("POST", "/v1/symbols", max_body_bytes=MAX_COMMAND_BODY_BYTES)
async def change_symbol(body: SymbolCommand, symbol_commands: SymbolCommands, reloader: Reloader) -> Symbol:
    """Add, confirm, revise, contest or retire a symbol."""
    reloader.sync_from_disk()
    return symbol_record(symbol_commands.run(body))


@routes.add("GET", "/v1/glance", access=Access.GLANCE)
async def get_glance(symbol_store: SymbolStore) -> Glance:
    """Get the newest short symbol, for a small display to show."""
    return glance_of(symbol_store.known.values())


@routes.add("POST", "/v1/glance/tokens")
async def add_glance_token(
    line: OpenLine, devices: Devices, identity: NodeIdentity, addresses: ServerAddresses
) -> GlanceToken:
    """Make a token that is good only for `GET /v1/glance`."""
    token = devices.add_glance_token(line.device)
    # A display makes no handshake, so from outside it can trust only a proxy that has a real certificate.
    if addresses.outward and addresses.outward.lower().startswith("https://"):
        return GlanceToken(token, addresses.outward)
    return GlanceToken(token, identity.url)
