"""Every provider's errors, sorted once into a few causes."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from samestream.core.entries import FailureCause
from samestream.core.text import loads, whole_characters
from samestream.models.wire import ModelError

SIGNS: list[tuple[FailureCause, str]] = [
    ("quota", r"insufficient_quota|credit.balance|spend_limit|usage.limit|insufficient.balance|arrearage"),
    ("stale_thinking", r"bound to a different conversation|invalid_encrypted_content|invalid .signature. in .thinking"),
    ("auth", r"api.key.(not.valid|invalid)|authentication_error"),
    ("overloaded", r"overloaded"),
    ("rate_limit", r"rate.limit|resource_exhausted"),
    (
        "overflow",
        r"maximum context length|exceeds? the (available )?context|context.(length|window).exceeded|input token count"
        r"|prompt is too long|exceed_context_size|longer than the context|exceeded model token limit|request_too_large"
        r"|range of input length|exceeds max length|超长",
    ),
    ("refused", r"jinja|chat template|raise_exception|must alternate|failed to parse|invalid_request_error"),
]
BY_STATUS: dict[int, FailureCause] = {
    401: "auth", 403: "auth", 404: "not_found", 405: "not_found", 407: "unreachable", 408: "overloaded",
    413: "overflow",
}  # fmt: skip


def from_response(status: int, headers: Mapping[str, str], text: str) -> ModelError:
    try:
        body = loads(text)
    except (ValueError, RecursionError):
        body = text
    return from_body(body, status, _retry_after(headers))


def from_body(body: object, status: int = 200, retry_after: float | None = None) -> ModelError:
    """Errors also come under HTTP 200, in a body or in an event."""
    error = body[0] if isinstance(body, list) and body else body
    error = error.get("error") or error if isinstance(error, dict) else error
    message = error.get("message") or error if isinstance(error, dict) else error
    if status == 200 and isinstance(error, dict) and isinstance(error.get("code"), int):
        status = error["code"]
    detail = whole_characters(" ".join(str(message).split()))
    prefix = "" if status == 200 else f"HTTP {status}: "
    return ModelError(_cause(status, str(error)[:5000], retry_after), prefix + detail, retry_after)


def _cause(status: int, text: str, retry_after: float | None) -> FailureCause:
    sign = next((cause for cause, pattern in SIGNS if re.search(pattern, text, re.IGNORECASE)), None)
    if status == 402:
        return "quota" if retry_after is None else "rate_limit"
    if sign == "quota":
        return sign
    if status == 403 and re.search(r"moderation|flagged|content.(policy|filter)", text, re.IGNORECASE):
        return "refused"
    if status == 429:
        return "rate_limit"
    if 300 <= status < 400:
        return "not_found"
    return BY_STATUS.get(status) or sign or ("refused" if 400 <= status < 500 else "overloaded")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", value):
        return float(value)
    try:
        return parsedate_to_datetime(value).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
