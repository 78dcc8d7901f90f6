"""What the adapters that speak plain HTTP share."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx2

from samestream.channels.adapter import ChannelError


@contextmanager
def explained(where: str) -> Iterator[None]:
    """An address can hold a token, so no error's own text is passed on."""
    try:
        yield
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL, ValueError) as error:
        raise ChannelError("network", f"{where}: {type(error).__name__}") from None
    except httpx2.HTTPError as error:
        raise ChannelError("doubt", f"{where}: {type(error).__name__}") from None


async def read(response: httpx2.Response, most: int) -> bytes:
    """It stops once it has more than `most` bytes."""
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > most:
            break
    return bytes(data)


async def download(client: httpx2.AsyncClient, url: str, most: int) -> bytes:
    async with client.stream("GET", url) as response:
        if response.status_code != 200:
            raise ChannelError("refused" if response.status_code < 500 else "doubt", f"HTTP {response.status_code}")
        return await read(response, most)
