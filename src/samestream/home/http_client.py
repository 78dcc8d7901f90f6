"""This module makes the HTTP clients with which the resident calls providers, chat apps and other services."""

import httpx2

from samestream.home.hosts_and_ports import is_loopback_url

CONNECT_TIMEOUT_SECONDS = 15


def client_for(url: str, timeout: float | None) -> httpx2.AsyncClient:
    """Return a client for the service at this URL. It uses the environment's proxies unless the URL is on loopback."""
    transport = None
    if is_loopback_url(url):
        # A client that is given a transport ignores the environment's proxies. Plain HTTP need not load certificates.
        transport = httpx2.AsyncHTTPTransport(verify=url.startswith("https"))
    return httpx2.AsyncClient(transport=transport, timeout=httpx2.Timeout(timeout, connect=CONNECT_TIMEOUT_SECONDS))
