"""This module holds the `fetch` action, which reads a web page as text.

A model chooses the address, perhaps after reading someone else's text. So a fetch stays on the site that was allowed,
and reaches the owner's own network only if that was allowed too.
"""

import asyncio
import ipaddress
import socket
from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.request import getproxies, proxy_bypass

import httpx2

from samestream.core.media.attachments import as_model_reads
from samestream.core.media.file_limits import cut_to_limit
from samestream.core.work.fake_addresses import fake_address_of
from samestream.core.work.grant_rules import ANY, ActionEffect
from samestream.errors import RequestError
from samestream.home.hosts_and_ports import is_loopback
from samestream.i18n import tell
from samestream.media.file_contents import RawFile
from samestream.media.reader_process import read_file
from samestream.work.action import (
    Action,
    ActionContext,
    ActionDeclaration,
    ActionResult,
    GrantRule,
    RunningOrder,
    always,
)

TIMEOUT_SECONDS = 30
MAX_REDIRECTS = 5
MAX_DOWNLOAD_BYTES = 20_000_000
MAX_TEXT_CHARS = 2_000_000

# A NAT64 gateway passes an address in this network on to the IPv4 address in its last 32 bits.
_NAT64_NETWORK = ipaddress.ip_network("64:ff9b::/96")


class _Download(NamedTuple):
    """This holds a response, and as much of its body as was read."""

    response: httpx2.Response
    body: bytes


class FetchAction(Action):
    """A web page as text. A url not copied from the owner, a search or a page needs leave. `private`: their LAN."""

    declaration = ActionDeclaration(
        name="fetch",
        only_looks=True,
        is_offered=always,
        outside=True,
        grant=GrantRule(
            facts=("host", "url", "private"),
            switches=("private",),
            destination=("host",),
            normalise=lambda facts: facts | normalise_site_facts(facts),
        ),
    )

    url: str
    private: bool = False

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the address. A grant covers a private one only if it names both that privilege and the host."""
        url = parse_url(self.url)
        facts = {"url": str(url), "host": _host_of(url)}
        shown = f"fetch: {url}"
        privileges: tuple[str, ...] = ()
        if self.private:
            facts["private"] = "true"
            shown = f"fetch private=true: {url}"
            privileges = ("private", "host")
        return ActionEffect(
            self.declaration.name,
            shown=shown,
            risk="medium",
            facts=facts,
            privileges=privileges,
            destination=("host",),
            routine=None if self.private else "fetch",
            address=self.url.partition("#")[0],  # The fragment is never sent.
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Fetch the page. A redirect to another site is not followed, since only this site was allowed."""
        url = parse_url(self.url)
        allowed_host = _host_of(url)
        async with asyncio.timeout(TIMEOUT_SECONDS):
            for _ in range(MAX_REDIRECTS + 1):
                # A redirect may add or drop "www.", but that other name gets no access to a private address.
                may_be_private = self.private and _host_of(url) == allowed_host
                response, body = await _download(url, may_be_private=may_be_private)
                if not response.has_redirect_location:
                    break
                url = parse_url(str(url.join(response.headers["location"])))
                if _host_of(url).removeprefix("www.") != allowed_host.removeprefix("www."):
                    return ActionResult(ok=False, text=tell("work.redirected", url=url))
        # After too many redirects, the last of them is reported here.
        if not response.is_success:
            return ActionResult(ok=False, text=f"HTTP {response.status_code}")
        return await _read_body(body, str(url), response.headers.get("content-type", ""), action_context.secrets.redact)


def is_public_address(address: str) -> bool:
    """Say whether an IP address is on the public internet. One that wraps an IPv4 address is judged by that."""
    without_zone = address.partition("%")[0]
    ip = ipaddress.ip_address(without_zone)
    if isinstance(ip, ipaddress.IPv6Address):
        behind_nat64 = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64_NETWORK else None
        ip = ip.ipv4_mapped or ip.sixtofour or behind_nat64 or ip
    return ip.is_global and not ip.is_multicast


def normalise_site_facts(grant_facts: Mapping[str, str]) -> dict[str, str]:
    """Return a grant's `url` and `host` as an effect spells them. A grant for a URL also names that URL's host."""
    written_host = grant_facts.get("host")
    if written_host == ANY and "private" in grant_facts:
        raise RequestError("request.grant_any_private")
    host = _parse_granted_hosts(written_host) if written_host else None
    facts = {}
    if "url" in grant_facts:
        url = parse_url(grant_facts["url"])
        facts["url"] = str(url)
        facts["host"] = _host_of(url)
    if host is not None:
        facts["host"] = host
    return facts


def _parse_granted_hosts(text: str) -> str:
    """Return a set of hosts as an effect spells it: sorted and joined by commas, or `*` for any public host."""
    if text == ANY:
        return ANY
    return ",".join(sorted({_parse_granted_host(host.strip()) for host in text.split(",")}))


def _parse_granted_host(text: str) -> str:
    """Return the host in "a.org" or "https://a.org". Refuse a path or a wildcard, which would never match."""
    site = parse_url(text if "://" in text else f"https://{text}")
    if site.raw_path != b"/" or "*" in text:
        raise RequestError("request.arguments", why="host=a.org")
    return _host_of(site)


def parse_url(text: str) -> httpx2.URL:
    """Return an HTTP address without its fragment. Refuse any other, and one that has a user name or a password."""
    try:
        url = httpx2.URL(text.strip())
        has_valid_port = not url.port or 0 < url.port < 65_536
        # No real name has these, and a grant would read them as several hosts or as any.
        has_valid_host = url.host and not {",", ANY} & set(url.host)
        if url.scheme in ("http", "https") and has_valid_host and not url.userinfo and has_valid_port:
            # Looking the name up encodes it in this way, so a name that would fail there is refused here.
            url.raw_host.decode().encode("idna")
            return url.copy_with(fragment=None)
    except (httpx2.InvalidURL, ValueError):
        # It is refused below, like any other that cannot be fetched.
        pass
    raise RequestError("request.bad_url")


def _host_of(url: httpx2.URL) -> str:
    """Return the host as grants name it, which includes a port that is not the usual one."""
    return url.netloc.decode().lower()


async def _download(url: httpx2.URL, *, may_be_private: bool) -> _Download:
    """Make one request, after checking where the host's name leads.

    It connects to the very address that it checked, so that a second look-up cannot lead elsewhere. That does not hold
    through a proxy, which makes its own look-up.
    """
    host = url.raw_host.decode()
    addresses = await _look_up(host)
    fake_address = None if may_be_private else fake_address_of(host, addresses)
    if fake_address:
        addresses = [fake_address]
        if url.scheme == "http":
            return await _download_with_certificate(url)
    elif not may_be_private and not all(is_public_address(address) for address in addresses):
        raise RequestError("request.private_address", host=host)
    if not may_be_private and _has_proxy(url.scheme, host):
        target = url
        transport = None
    else:
        ipv4_addresses = [address for address in addresses if ":" not in address]
        target = url.copy_with(host=(ipv4_addresses or addresses)[0])
        # A client that is given a transport ignores the environment's proxies.
        transport = httpx2.AsyncHTTPTransport()
    # The body is asked for uncompressed, because a small compressed one could grow far beyond the limit.
    headers = {"Host": _host_of(url), "User-Agent": "Samestream", "Accept-Encoding": "identity"}
    body = bytearray()
    async with (
        httpx2.AsyncClient(transport=transport, timeout=None) as client,
        client.stream("GET", target, headers=headers, extensions={"sni_hostname": host}) as response,
    ):
        async for chunk in response.aiter_bytes():
            body += chunk[:MAX_DOWNLOAD_BYTES]
            if len(body) >= MAX_DOWNLOAD_BYTES:
                break
    return _Download(response, bytes(body))


async def _download_with_certificate(url: httpx2.URL) -> _Download:
    """Ask over HTTPS for a plain address whose name a proxy has hidden, as `fake_addresses.py` explains."""
    refusal = RequestError("request.hidden_address", host=_host_of(url))
    if url.port:
        raise refusal
    try:
        return await _download(url.copy_with(scheme="https"), may_be_private=False)
    except (httpx2.ConnectError, httpx2.ProxyError) as error:
        raise refusal from error


async def _look_up(host: str) -> list[str]:
    results = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(socket_address[0]) for *_, socket_address in results]


def _has_proxy(scheme: str, host: str) -> bool:
    """Say whether the environment has a proxy for this request. None is ever used for loopback."""
    if is_loopback(host) or proxy_bypass(host):
        return False
    proxies = getproxies()
    return scheme in proxies or "all" in proxies


async def _read_body(body: bytes, address: str, content_type: str, redact: Callable[[str], str]) -> ActionResult:
    """Return the text of a page or a document."""
    contents = await read_file(RawFile(body, address=address, content_type=content_type))
    if contents.lack and contents.lack != "no_text":
        # A download is cut off at the limit, and the first part of a document cannot be opened.
        problem = "lack.too_large_to_fetch" if len(body) >= MAX_DOWNLOAD_BYTES else f"lack.{contents.lack}"
        return ActionResult(ok=False, text=tell(problem))
    if contents.kind == "binary" or contents.pictures:
        return ActionResult(ok=False, text=tell("work.not_text", kind=content_type.partition(";")[0][:80] or "?"))
    text = cut_to_limit(redact(as_model_reads(contents.text)), MAX_TEXT_CHARS)
    return ActionResult(ok=True, text=text or tell("work.no_output"))
