"""Webhooks: authenticated, deduplicated, and then untrusted text in the inbox."""

import hashlib
import hmac
from collections import defaultdict, deque

from starlette.requests import Request
from starlette.responses import Response

from samestream.core.api.turn import MessageAccepted
from samestream.core.channels import admission
from samestream.core.entries import Origin, Source
from samestream.core.text import clipped
from samestream.core.trust import contracts
from samestream.errors import HandshakeError, TooManyRequestsError
from samestream.home.clock import now
from samestream.resident.resident import Resident
from samestream.server.guard import as_json, bytes_of

LARGEST, LONGEST = 1_000_000, 8000  # bytes of a body, and the characters of it that are kept
RATE = ((60, 10), (3600, 60), (86_400, 500))  # in so many seconds, at most so many calls of one webhook
SAME = 600_000  # milliseconds, for at least which the same body with no key is the same call


class Webhooks:
    def __init__(self, resident: Resident) -> None:
        self._resident = resident
        self._calls: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=RATE[-1][1]))

    async def take(self, request: Request) -> Response:
        resident, name, body = self._resident, request.path_params["name"], await bytes_of(request, LARGEST)
        resident.reload_config()
        hook = resident.config.webhooks.get(name)
        if not hook or not (keys := _keys(request, body, resident.secrets.get(hook.secret_env))):
            raise HandshakeError("handshake.hook")
        if seq := next(filter(None, (resident.ledger.message_with(f"hook/{name}/{key}") for key in keys)), None):
            return as_json(MessageAccepted(seq))
        if not admission.within_rate(self._calls[name], now() / 1000, RATE):
            raise TooManyRequestsError("request.many_calls")
        self._calls[name].append(now() / 1000)
        contract = contracts.for_webhook(contracts.PRESETS[hook.trust], resident.lanes.preview(0).state.contract)
        origin = Origin(f"hook:{name}", contract, chat=resident.chats.owners_chat(hook.to or ""))
        text = resident.secrets.scrub(body.decode(errors="replace").replace("\0", ""))
        source = Source("hook", origin, name, clipped(text, LONGEST))
        return as_json(
            MessageAccepted(resident.triggers.begin_turn(source, hook.instruction, f"hook/{name}/{keys[0]}")), 202
        )


def _keys(request: Request, body: bytes, secret: str | None) -> list[str]:
    """What a call is known by, if it proves the secret. A signature covers only the body, so no header counts then."""
    if not secret:
        return []
    headers, digest = request.headers, hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    known_by = hashlib.sha256(digest.encode()).hexdigest()  # the signature itself must not be on the ledger
    if hmac.compare_digest(headers.get("x-hub-signature-256", "").encode(), f"sha256={digest}".encode()):
        return [known_by]
    if not hmac.compare_digest(headers.get("authorization", "").encode(), f"Bearer {secret}".encode()):
        return []
    if key := headers.get("idempotency-key"):
        return [hashlib.sha256(key.encode()).hexdigest()]
    return [f"{known_by}/{now() // SAME - back}" for back in (0, 1)]
