"""This module decides whether a webhook's call proves its secret or repeats another, and holds the limits on calls."""

import hashlib
import hmac
from collections.abc import Mapping

MAX_BODY_BYTES = 1_000_000
MAX_KEPT_CHARS = 8000
MAX_CALLS_A_DAY = 500
# Each pair is a span in seconds, and the most calls that one webhook may make within it.
RATE_LIMITS = ((60, 10), (3600, 60), (86_400, MAX_CALLS_A_DAY))
# For at least this long, the same body with no idempotency key counts as the same call.
REPEAT_WINDOW_MS = 600_000


def identify_call(headers: Mapping[str, str], body: bytes, secret: str | None, now: int) -> list[str]:
    """Return the keys that a call is known by, with its own first. A call that does not prove the secret has none.

    The names in `headers` are looked up in lower case.
    """
    if not secret:
        return []
    signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    body_key = hashlib.sha256(signature.encode()).hexdigest()  # The signature itself must not be on the ledger.
    if hmac.compare_digest(headers.get("x-hub-signature-256", "").encode(), f"sha256={signature}".encode()):
        # A signature covers only the body, so anyone who replays the call could change a header.
        return [body_key]
    if not hmac.compare_digest(headers.get("authorization", "").encode(), f"Bearer {secret}".encode()):
        return []
    idempotency_key = headers.get("idempotency-key")
    if idempotency_key:
        return [hashlib.sha256(idempotency_key.encode()).hexdigest()]
    return repeat_keys(body_key, now)


def repeat_keys(body_key: str, now: int) -> list[str]:
    """Return the keys of a call that is known only by its body, with its own first."""
    # The earlier call may have come just before this window began, so the window before it counts too.
    window = now // REPEAT_WINDOW_MS
    return [f"{body_key}/{window}", f"{body_key}/{window - 1}"]
