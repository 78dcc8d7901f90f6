"""`fetch` and `search`."""

import asyncio
import ipaddress
import logging
import socket
import warnings
from collections.abc import Mapping
from urllib.request import getproxies, proxy_bypass

import httpx2
import msgspec
from msgspec import Struct

from samestream.core.work.authority import ActionEffect
from samestream.errors import RequestError, SamestreamError
from samestream.home.addresses import is_loopback
from samestream.home.http import client_for
from samestream.i18n import tell
from samestream.work import process
from samestream.work.action import (
    Action,
    ActionContext,
    ActionDeclaration,
    ActionResult,
    GrantRule,
    RunningOrder,
    always,
)

SECONDS, LARGEST, LONGEST, REDIRECTS, HITS = 30, 3_000_000, 100_000, 5, 8
BRAVE = "https://api.search.brave.com"
_TRANSLATED = ipaddress.ip_network("64:ff9b::/96")

logging.getLogger("trafilatura").setLevel(logging.CRITICAL + 1)  # it would log what pages hold


def _with_site_facts(where: dict[str, str]) -> dict[str, str]:
    return where | site_facts(where)


class FetchAction(Action):
    """A web page as text. `private` is for an address on the owner's own network."""

    declaration = ActionDeclaration(
        name="fetch",
        is_offered=always,
        outside=True,
        grant=GrantRule(facts=("host", "url", "private"), switches=("private",), normalise=_with_site_facts),
    )

    url: str
    private: bool = False

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        url, privilege = _parsed(self.url), {"private": "true"} if self.private else {}
        facts = {"url": str(url), "host": _place(url)} | privilege
        shown = f"fetch{' private=true' * self.private}: {url}"
        return ActionEffect(
            self.declaration.name, shown, "medium", facts, ("private", "host") if self.private else (), ("host",)
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """A redirect to another site is not followed, since leave was given for this one."""
        url = first = _parsed(self.url)
        async with asyncio.timeout(SECONDS):
            for _ in range(REDIRECTS + 1):
                response, data = await _get(url, self.private and _place(url) == _place(first))
                if not response.has_redirect_location:
                    break
                url = _parsed(str(url.join(response.headers["location"])))
                if _place(url).removeprefix("www.") != _place(first).removeprefix("www."):
                    return ActionResult(False, tell("work.redirected", url=url))
        kind = response.headers.get("content-type", "text/html").partition(";")[0].strip().lower()
        if not response.is_success:
            return ActionResult(False, f"HTTP {response.status_code}")
        if not (kind.startswith("text/") or kind.endswith(("json", "xml"))):
            return ActionResult(False, tell("work.not_text", kind=kind[:80]))
        text = await asyncio.to_thread(_as_text, data, response, "html" in kind)
        return ActionResult(
            True, action_context.secrets.scrub(text)[:LONGEST].replace("\0", "") or tell("work.no_output")
        )


class _Hit(Struct):
    url: str = ""
    title: str = ""
    content: str | None = None
    description: str | None = None


class _Hits(Struct):
    results: list[_Hit] = []
    web: "_Hits | None" = None


class SearchAction(Action):
    """Search the web."""

    declaration = ActionDeclaration(
        name="search", is_offered=lambda config, _: bool(config.search), outside=True, grant=GrantRule(facts=("query",))
    )

    query: str

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """The config names its destination."""
        if not action_context.config.search:
            raise RequestError("request.no_search")
        return ActionEffect(
            self.declaration.name, f"search: {self.query}", "medium", {"query": self.query}, destination=()
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        config = action_context.config.search
        assert config
        url, headers = (config.base_url or BRAVE).rstrip("/"), {"Accept": "application/json"}
        if config.api == "brave":
            url, asked = f"{url}/res/v1/web/search", {"q": self.query}
            headers["X-Subscription-Token"] = process.secret(action_context.secrets, config.api_key_env or "")
        else:
            url, asked = f"{url}/search", {"q": self.query, "format": "json"}
        async with asyncio.timeout(SECONDS), client_for(url, None) as client:
            response = await client.get(url, params=asked, headers=headers)
        if not response.is_success:
            hint = tell("work.searxng") if (config.api, response.status_code) == ("searxng", 403) else ""
            return ActionResult(False, f"HTTP {response.status_code} {hint}".strip())
        found = msgspec.json.decode(response.content, type=_Hits)
        hits = [
            f"{x.title}\n{x.url}\n{(x.content or x.description or '')[:500]}"
            for x in (found.web or found).results[:HITS]
        ]
        return ActionResult(True, "\n\n".join(hits) or tell("work.no_output"))


def is_public(address: str) -> bool:
    found = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(found, ipaddress.IPv6Address):
        within = ipaddress.IPv4Address(int(found) & 0xFFFFFFFF) if found in _TRANSLATED else None
        found = found.ipv4_mapped or found.sixtofour or within or found
    return found.is_global and not found.is_multicast


def site_facts(where: Mapping[str, str]) -> dict[str, str]:
    """Those of a grant, however they were written. A page's address also names its host."""
    if host := where.get("host"):
        site = _parsed(host if "://" in host else f"https://{host}")
        if site.raw_path != b"/" or "*" in host:
            raise RequestError("request.arguments", why="host=a.org")
    facts = {"url": str(url := _parsed(where["url"])), "host": _place(url)} if "url" in where else {}
    return facts | ({"host": _place(site)} if host else {})


def _parsed(given: str) -> httpx2.URL:
    try:
        url = httpx2.URL(given.strip())
        if url.scheme in ("http", "https") and url.host and not url.userinfo and 0 < (url.port or 1) < 65_536:
            url.raw_host.decode().encode("idna")  # as the look-up does
            return url.copy_with(fragment=None)
    except (httpx2.InvalidURL, ValueError):
        pass
    raise RequestError("request.bad_url")


def _place(url: httpx2.URL) -> str:
    return url.netloc.decode().lower()


async def _get(url: httpx2.URL, private: bool) -> tuple[httpx2.Response, bytes]:
    """It connects to the address that it checked, so a second look-up cannot lead elsewhere. A proxy makes its own."""
    host = url.raw_host.decode()
    addresses = [
        str(each[4][0]) for each in await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    ]
    if not private and not all(map(is_public, addresses)):
        raise RequestError("request.private_address", host=host)
    proxied = not (private or is_loopback(host) or proxy_bypass(host)) and {url.scheme, "all"} & getproxies().keys()
    target = url if proxied else url.copy_with(host=min(addresses, key=lambda each: ":" in each))
    headers = {"Host": _place(url), "User-Agent": "Samestream", "Accept-Encoding": "identity"}
    async with (
        httpx2.AsyncClient(transport=None if proxied else httpx2.AsyncHTTPTransport(), timeout=None) as client,
        client.stream("GET", target, headers=headers, extensions={"sni_hostname": host}) as response,
    ):
        data = bytearray()
        async for chunk in response.aiter_bytes():
            if len(data := data + chunk[:LARGEST]) >= LARGEST:
                break
    return response, bytes(data)


def _as_text(data: bytes, response: httpx2.Response, is_page: bool) -> str:
    if not is_page:
        try:
            return data.decode(response.encoding or "utf-8", "replace")
        except (LookupError, ValueError) as error:  # Python has codecs that are not for text
            raise SamestreamError("work.charset", name=response.encoding) from error
    with warnings.catch_warnings(action="ignore"):  # of ways to download, which are not used
        import trafilatura

    return trafilatura.extract(data, output_format="markdown", include_links=True) or trafilatura.html2txt(data)
