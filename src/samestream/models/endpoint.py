"""HTTP to a provider. The bytes that the ledger vouches for are the bytes that are sent."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx2

from samestream.core.text import Json, loads
from samestream.home.http import client_for
from samestream.home.secrets import looks_secret
from samestream.models import errors
from samestream.models.wire import Answer, ModelError, Wire

LARGEST = 64_000_000  # bytes of one response


class Endpoint:
    def __init__(self, wire: Wire, url: str, timeout: float) -> None:
        self.wire, self.url, self._timeout = wire, url, timeout
        self._client: httpx2.AsyncClient | None = None
        self._keep_alive = False  # until it is known not to be llama.cpp, which often breaks a connection's next stream

    async def stream(self, body: bytes, key: str | None, answer: Answer) -> None:
        async with self._exchange(self.wire.path, body, key) as response:
            async for data in self._events(response):
                if response.num_bytes_downloaded > LARGEST:
                    raise ModelError("garbled", "the answer has no end")
                if data.strip() not in ("", "[DONE]"):
                    self.wire.read(answer, loads(data))
        if answer.stop is None:
            raise ModelError("cut")

    async def fetch(self, path: str, key: str | None, body: bytes | None = None) -> Json:
        async with self._exchange(path, body, key) as response:
            return dict(loads(await response.aread()))

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _events(self, response: httpx2.Response) -> AsyncIterator[str]:
        if self.wire.framing == "lines":
            async for line in response.aiter_lines():
                yield line
        elif response.headers.get("content-type", "").startswith("text/event-stream"):
            async for event in httpx2.EventSource(response, max_event_size=LARGEST):
                yield event.data
        else:  # an error under HTTP 200, or a server that does not stream
            yield (await response.aread()).decode()

    @asynccontextmanager
    async def _exchange(self, path: str, body: bytes | None, key: str | None) -> AsyncIterator[httpx2.Response]:
        headers = self.wire.headers(key) | {"Content-Type": "application/json"}
        if not self._keep_alive:
            headers["Connection"] = "close"
        method, answered = "GET" if body is None else "POST", False
        try:
            async with (
                asyncio.timeout(self._timeout),  # a total deadline: keep-alives would hold off any other
                self._connect().stream(method, self.url + path, content=body, headers=headers) as response,
            ):
                answered, self._keep_alive = True, "llama.cpp" not in response.headers.get("server", "")
                if response.status_code != 200:
                    await response.aread()
                    raise errors.from_response(response.status_code, response.headers, response.text)
                yield response
        except ModelError as error:  # providers quote a key that they refuse
            error.detail = (error.detail.replace(key, "[secret]") if key and looks_secret(key) else error.detail)[:400]
            raise
        except TimeoutError as error:
            raise ModelError("timeout", f"{self._timeout:g} s") from error
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            why = str(error) or type(error).__name__
            raise ModelError("cut" if answered else "unreachable", f"{self.url}: {why}") from error
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
            raise ModelError("garbled", f"{self.url}: {type(error).__name__}") from error

    def _connect(self) -> httpx2.AsyncClient:
        if self._client is None:
            try:
                self._client = client_for(self.url, None)
            except (ValueError, httpx2.InvalidURL) as error:
                raise ModelError("proxy") from error
        return self._client
