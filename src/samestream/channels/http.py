"""This module holds what the adapters that use `httpx2`, rather than a service's own library, have in common."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx2

from samestream.channels.channel_error import ChannelError

# After one of these, the request has certainly not been sent.
UNSENT_ERRORS = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL, ValueError)


@contextmanager
def as_channel_errors(service: str) -> Iterator[None]:
    """Raise the block's HTTP failures as `ChannelError`.

    An error's own text is never passed on, because it may quote an address that holds a token.
    """
    try:
        yield
    except UNSENT_ERRORS as error:
        raise ChannelError("network", f"{service}: {type(error).__name__}") from None
    except httpx2.HTTPError as error:
        raise ChannelError("doubt", f"{service}: {type(error).__name__}") from None


async def download(client: httpx2.AsyncClient, url: str, max_bytes: int) -> bytes:
    """Fetch a file, and stop once there are more than `max_bytes` of it."""
    async with client.stream("GET", url) as response:
        status = response.status_code
        if status != 200:
            raise ChannelError("refused" if status < 500 else "doubt", f"HTTP {status}")
        return await read_body(response, max_bytes)


async def read_body(response: httpx2.Response, max_bytes: int) -> bytes:
    """Read a streamed body, and stop once there are more than `max_bytes` of it."""
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > max_bytes:
            break
    return bytes(body)
