"""This module holds the routes by which a pasted key becomes a secret. The key itself never passes through them."""

from samestream.core.api.secrets import PastedKeyInfo, PastedKeyRequest
from samestream.resident.turn.pasted_keys import PastedKeys
from samestream.server.parts import Reloader
from samestream.server.route_table import RouteTable

routes = RouteTable("secrets")


@routes.add("GET", "/v1/secrets/pasted")
async def list_pasted_keys(pasted_keys: PastedKeys) -> list[PastedKeyInfo]:
    """List the keys that were kept out of the owner's messages, and can still be stored."""
    return pasted_keys.offers()


@routes.add("POST", "/v1/secrets/pasted")
async def decide_pasted_key(body: PastedKeyRequest, pasted_keys: PastedKeys, reloader: Reloader) -> PastedKeyInfo:
    """Store a pasted key in secrets.toml, or discard it."""
    decided = pasted_keys.decide(body)
    reloader.reload_config()
    return decided
