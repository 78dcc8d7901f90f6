"""This module makes the HTTP requests to a provider, and turns whatever goes wrong into a `ModelError`.

A body arrives here as bytes and is sent unchanged, so the digest on the ledger is that of what the provider got.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus

import httpx2

from samestream.core.text import JsonObject, parse_json
from samestream.home.http_client import client_for
from samestream.home.secrets import looks_secret
from samestream.models import error_causes
from samestream.models.answer import Answer
from samestream.models.model_error import ModelError
from samestream.models.wire import Wire

MAX_RESPONSE_BYTES = 64_000_000
MAX_DETAIL_CHARS = 400
# The APIs' modules read an event without checking its shape first. A wrong shape raises one of these.
SHAPE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


class Endpoint:
    """This sends requests to one address in one API. It opens its HTTP client at the first request."""

    def __init__(self, wire: Wire, url: str, timeout: float) -> None:
        self.wire = wire
        self.url = url
        self._timeout = timeout
        self._client: httpx2.AsyncClient | None = None
        # llama.cpp often breaks the second stream on a connection, so none is reused until a response has shown
        # that the server is something else.
        self._keep_alive = False

    async def stream(self, body: bytes, key: str | None, answer: Answer) -> None:
        """Ask for an answer, and add each event to `answer` as it arrives."""
        async with self._request(self.wire.path, body, key) as response:
            async for data in self._events(response):
                if response.num_bytes_downloaded > MAX_RESPONSE_BYTES:
                    raise ModelError("garbled", "the answer has no end")
                if data.strip() not in ("", "[DONE]"):
                    self.wire.read_event(answer, parse_json(data))
        if answer.stop is None:
            raise ModelError("cut")

    async def fetch(self, path: str, key: str | None, body: bytes | None = None) -> JsonObject:
        """Return the JSON object at a path. The request is a POST if there is a body, and otherwise a GET."""
        async with self._request(path, body, key) as response:
            return dict(parse_json(await response.aread()))

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _events(self, response: httpx2.Response) -> AsyncIterator[str]:
        """Yield the text of each event of the response."""
        if self.wire.framing == "lines":
            async for line in response.aiter_lines():
                yield line
        elif response.headers.get("content-type", "").startswith("text/event-stream"):
            async for event in httpx2.EventSource(response, max_event_size=MAX_RESPONSE_BYTES):
                yield event.data
        else:
            # This is an error under HTTP 200, or the whole answer of a server that does not stream.
            content = await response.aread()
            yield content.decode()

    @asynccontextmanager
    async def _request(self, path: str, body: bytes | None, key: str | None) -> AsyncIterator[httpx2.Response]:
        """Yield a response with status 200. The deadline and the handling of errors cover the caller's block too."""
        headers = self.wire.headers(key) | {"Content-Type": "application/json"}
        if not self._keep_alive:
            headers["Connection"] = "close"
        method = "GET" if body is None else "POST"
        has_responded = False
        try:
            # The deadline is for the whole exchange, since a server's keep-alive events would put off any other.
            async with (
                asyncio.timeout(self._timeout),
                self._open_client().stream(method, self.url + path, content=body, headers=headers) as response,
            ):
                has_responded = True
                self._keep_alive = "llama.cpp" not in response.headers.get("server", "")
                if response.status_code != HTTPStatus.OK:
                    await response.aread()
                    raise error_causes.from_response(response.status_code, response.headers, response.text)
                yield response
        except ModelError as error:
            error.detail = _safe_detail(error.detail, key)
            raise
        except TimeoutError as error:
            raise ModelError("timeout", f"{self._timeout:g} s") from error
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            reason = str(error) or type(error).__name__
            raise ModelError("cut" if has_responded else "unreachable", f"{self.url}: {reason}") from error
        except SHAPE_ERRORS as error:
            raise ModelError("garbled", f"{self.url}: {type(error).__name__}") from error

    def _open_client(self) -> httpx2.AsyncClient:
        """Return the HTTP client. Making one fails if the environment names a proxy that cannot be used."""
        if self._client is None:
            try:
                self._client = client_for(self.url, None)
            except (ValueError, httpx2.InvalidURL) as error:
                raise ModelError("proxy") from error
        return self._client


def _safe_detail(detail: str, key: str | None) -> str:
    """Hide the key, which providers quote when they refuse it. Shortening first could leave half of it."""
    if key and looks_secret(key):
        detail = detail.replace(key, "[secret]")
    return detail[:MAX_DETAIL_CHARS]
