"""This module defines what a handler can return, and writes that or a refusal as an HTTP response."""

from collections.abc import Iterable
from typing import Generic, TypeVar

import msgspec
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from samestream.core.api.common import ErrorResponse
from samestream.core.api.events import Notice
from samestream.errors import NotFoundError, SamestreamError
from samestream.i18n import Phrase

T = TypeVar("T")

JSON = "application/json"
BINARY = "application/octet-stream"


class Accepted(Generic[T]):
    """This marks a value as a JSON response with status 202: the request is on the disk, and its work is to come."""

    status = 202

    def __init__(self, value: T) -> None:
        self.value = value


class Download(StreamingResponse):
    """This sends bytes as they are made."""

    media_type = BINARY


def to_response(result: object) -> Response:
    """Return the response for what a handler returned."""
    if isinstance(result, Response):
        return result
    if isinstance(result, Accepted):
        return json_response(result.value, status=result.status)
    return json_response(result)


def json_response(value: object, *, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, headers={"Cache-Control": "no-store"}, media_type=JSON)


def error_response(_request: Request, error: Exception) -> Response:
    """Return the refusal for an error. Starlette's own errors, such as for an unknown path or method, become a 404."""
    if not isinstance(error, SamestreamError):
        error = NotFoundError("request.no_route")
    return json_response(ErrorResponse(error.code, str(error), error.elsewhere), status=error.http_status)


def to_notice(phrase: Phrase) -> Notice:
    """Put a phrase into the language of the current request."""
    return Notice(phrase.code, str(phrase))


def to_notices(phrases: Iterable[Phrase]) -> list[Notice]:
    return [to_notice(phrase) for phrase in phrases]
