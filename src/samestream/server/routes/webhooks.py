"""This module holds the route for webhooks. It authenticates a call, drops a repeat, and queues untrusted text."""

from collections import defaultdict, deque

from starlette.requests import Request

from samestream.agent.settings import Settings
from samestream.core.api.common import NameRequest
from samestream.core.api.turn import MessageAccepted
from samestream.core.entries import Origin, Source
from samestream.core.text import clip_text
from samestream.core.trust import contracts
from samestream.core.turn.limits import is_within_rate
from samestream.core.work.webhook_rules import (
    MAX_BODY_BYTES,
    MAX_CALLS_A_DAY,
    MAX_KEPT_CHARS,
    RATE_LIMITS,
    identify_call,
)
from samestream.errors import HandshakeError, TooManyRequestsError
from samestream.home.clock import now
from samestream.ledger.store import Ledger
from samestream.resident.channels.chats import Chats
from samestream.resident.trust.lanes import Lanes
from samestream.resident.work.triggers import Triggers
from samestream.server.parts import Reloader
from samestream.server.responses import Accepted
from samestream.server.route_table import Access, RouteTable

routes = RouteTable("webhooks")


class RecentCalls:
    """This remembers the times of each webhook's latest calls, to keep it within `RATE_LIMITS`."""

    def __init__(self) -> None:
        self._times: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=MAX_CALLS_A_DAY))

    def admit(self, name: str) -> None:
        """Count a call of the named webhook, or refuse it as one too many."""
        now_seconds = now() / 1000
        if not is_within_rate(self._times[name], now_seconds, RATE_LIMITS):
            raise TooManyRequestsError("request.many_calls")
        self._times[name].append(now_seconds)


@routes.add("POST", "/v1/hooks/{name}", access=Access.WEBHOOK, max_body_bytes=MAX_BODY_BYTES)
async def call_webhook(
    body: bytes,
    query: NameRequest,
    request: Request,
    recent_calls: RecentCalls,
    triggers: Triggers,
    ledger: Ledger,
    lanes: Lanes,
    chats: Chats,
    settings: Settings,
    reloader: Reloader,
) -> Accepted[MessageAccepted] | MessageAccepted:
    """Begin a turn for the named webhook, with any body as its untrusted text.

    A repeat of an earlier call begins no turn, and gets 200 and that call's seq. A signed call is known by its body.
    Any other is known by its `Idempotency-Key` header, or without one by its body, for at least ten minutes.
    """
    name = query.name
    reloader.reload_config()
    hook = settings.config.webhooks.get(name)
    call_keys = identify_call(request.headers, body, settings.secrets.get(hook.secret_env), now()) if hook else []
    if not hook or not call_keys:
        raise HandshakeError("handshake.hook")

    message_keys = [f"hook/{name}/{key}" for key in call_keys]
    for message_key in message_keys:
        earlier_seq = ledger.message_with_key(message_key)
        if earlier_seq:
            return MessageAccepted(earlier_seq)

    recent_calls.admit(name)
    standing_contract = lanes.preview(0).state.contract
    contract = contracts.for_webhook(contracts.PRESETS[hook.trust], standing_contract)
    origin = Origin(f"hook:{name}", contract, chat=chats.owners_chat(hook.to or ""))
    text = settings.redact(body.decode(errors="replace").replace("\0", ""))
    source = Source("hook", origin, name, clip_text(text, MAX_KEPT_CHARS))
    seq = triggers.begin_turn(source, hook.instruction, message_keys[0])
    return Accepted(MessageAccepted(seq))
