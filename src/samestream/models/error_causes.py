"""This module sorts every provider's errors into a few causes, so that no other code reads their texts."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from http import HTTPStatus

from samestream.core.entries import FailureCause
from samestream.core.text import parse_json, repair_characters
from samestream.models.model_error import ModelError

MAX_SEARCHED_CHARS = 5000  # Only the start of an error is searched for the patterns below.

# Providers use statuses loosely, so an error's text is searched too. The first pattern that is found wins.
CAUSES_BY_TEXT: list[tuple[FailureCause, str]] = [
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
# A refusal with this text is of what the request says. With status 403 too, it is then not of the key.
MODERATION = r"moderation|flagged|content.(policy|filter|exists.risk)|inappropriate.content|data.?inspection|敏感"
CAUSES_BY_STATUS: dict[int, FailureCause] = {
    HTTPStatus.UNAUTHORIZED: "auth",
    HTTPStatus.FORBIDDEN: "auth",
    HTTPStatus.NOT_FOUND: "not_found",
    HTTPStatus.METHOD_NOT_ALLOWED: "not_found",
    HTTPStatus.PROXY_AUTHENTICATION_REQUIRED: "unreachable",
    HTTPStatus.REQUEST_TIMEOUT: "overloaded",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "overflow",
    HTTPStatus.TOO_MANY_REQUESTS: "rate_limit",
}


def from_response(status: int, headers: Mapping[str, str], text: str) -> ModelError:
    """Return the error that an HTTP response reports. Its body need not be JSON, since it may be a proxy's page."""
    try:
        body = parse_json(text)
    except (ValueError, RecursionError):
        # The body is not JSON, so its text is reported as it is.
        body = text
    return from_body(body, status, _retry_after_seconds(headers))


def from_body(body: object, status: int = HTTPStatus.OK, retry_after: float | None = None) -> ModelError:
    """Return the error that a parsed body or event reports.

    Errors also come under HTTP 200. Their numeric `code`, if they have one, then stands in for the status.
    """
    error = _unwrap(body)
    message = error
    if isinstance(error, dict):
        message = error.get("message") or error
        if status == HTTPStatus.OK and isinstance(error.get("code"), int):
            status = error["code"]
    detail = repair_characters(" ".join(str(message).split()))
    if status != HTTPStatus.OK:
        detail = f"HTTP {status}: {detail}"
    text = str(error)[:MAX_SEARCHED_CHARS]
    cause = _cause_of(status, text, retry_after)
    is_flagged = cause == "refused" and bool(re.search(MODERATION, text, re.IGNORECASE))
    return ModelError(cause, detail, retry_after, is_flagged)


def _unwrap(body: object) -> object:
    """Return the error itself, which providers may wrap in a list, in an `error` field, or in both."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        return body.get("error") or body
    return body


def _cause_of(status: int, text: str, retry_after: float | None) -> FailureCause:
    """Decide an error's cause. A status that has one meaning outranks the text, with the exceptions that come first."""
    if status == HTTPStatus.PAYMENT_REQUIRED:
        # If the provider says when to try again, the limit will pass without any payment.
        return "quota" if retry_after is None else "rate_limit"
    cause_in_text = _cause_in_text(text)
    if cause_in_text == "quota":  # It often comes with status 429, but no retry would help.
        return "quota"
    if status == HTTPStatus.FORBIDDEN and re.search(MODERATION, text, re.IGNORECASE):
        return "refused"
    if status in CAUSES_BY_STATUS:
        return CAUSES_BY_STATUS[status]
    if 300 <= status < 400:  # A redirect means that the configured address is not the API's.
        return "not_found"
    if cause_in_text:
        return cause_in_text
    return "refused" if 400 <= status < 500 else "overloaded"


def _cause_in_text(text: str) -> FailureCause | None:
    for cause, pattern in CAUSES_BY_TEXT:
        if re.search(pattern, text, re.IGNORECASE):
            return cause
    return None


def _retry_after_seconds(headers: Mapping[str, str]) -> float | None:
    """Read the Retry-After header, which holds a number of seconds or a date. Return None if it holds neither."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", value):
        return float(value)
    try:
        return parsedate_to_datetime(value).timestamp() - time.time()
    except (ValueError, OverflowError):
        # The header is only a hint, so a malformed one counts as none.
        return None
