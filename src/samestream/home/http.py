"""The HTTP client for providers and chat apps."""

import httpx2

from samestream.home.addresses import is_loopback_url


def client_for(url: str, timeout: float | None) -> httpx2.AsyncClient:
    """A transport of our own is what turns the environment's proxies off. Plain HTTP needs no certificates."""
    direct = httpx2.AsyncHTTPTransport(verify=url.startswith("https")) if is_loopback_url(url) else None
    return httpx2.AsyncClient(transport=direct, timeout=httpx2.Timeout(timeout, connect=15))
