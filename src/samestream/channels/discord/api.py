"""The library's HTTP client, which keeps the rate limits, with every failure as a `ChannelError`."""

import asyncio
import logging
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import discord
from discord.http import HTTPClient, Route

from samestream.channels.adapter import ChannelError, ReplyRefusedError, unless_refused
from samestream.core.text import Json
from samestream.home.addresses import is_loopback_url
from samestream.home.chat_apps import ChannelConfig

ORIGIN = "https://discord.com"
PATIENCE, UPLOAD = 45, 300  # seconds for a call, with the library's own repeats; for one with a file
UNREACHED = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)

logging.getLogger("discord").propagate = False

NO_HISTORY = 160002  # a reply needs leave to read what it answers


class RestClient(HTTPClient):
    def __init__(self, config: ChannelConfig, token: str) -> None:
        if not re.fullmatch(r"[\w.-]+", token, re.ASCII):
            raise ChannelError("token", config.token_env)
        self._origin, self._secret = (config.base_url or ORIGIN).rstrip("/"), token
        super().__init__(discord.utils.MISSING, proxy=_proxy(self._origin), max_ratelimit_timeout=30)

    async def post(self, path: str, id_: str = "", **more: Any) -> Any:
        return await self.request(Route("POST", path, id=id_, channel_id=id_), **more)

    async def acknowledge(self, press: Json) -> None:
        path = "/interactions/{webhook_id}/{webhook_token}/callback"
        route = Route("POST", path, webhook_id=press["id"], webhook_token=press["token"])
        with suppress(ChannelError):
            await self.request(route, json={"type": discord.InteractionResponseType.deferred_message_update.value})

    async def get(self, path: str, id_: str = "", **params: str | int) -> Any:
        return await self.request(Route("GET", path, id=id_, channel_id=id_), params=params)

    async def peek(self, path: str, id_: str, **params: str | int) -> Any:
        """None if it is gone, or the bot may not see it."""
        with unless_refused():
            return await self.get(path, id_, **params)
        return None

    async def request(self, route: Route, **more: Any) -> Any:
        if not self.token:
            await self.static_login(self._secret)
        route.url = self._origin + route.url.removeprefix(ORIGIN)
        try:
            async with asyncio.timeout(UPLOAD if more.get("files") else PATIENCE):
                answer = await self._request(route, **more)
        except discord.RateLimited as error:
            raise ChannelError("wait", "HTTP 429", error.retry_after) from None
        except discord.HTTPException as error:
            raise self._refusal(error) from None
        except (aiohttp.ClientError, OSError, ValueError, KeyError) as error:
            detail = f"{self._origin}: {type(error).__name__}"
            raise ChannelError("network" if isinstance(error, UNREACHED) else "doubt", detail) from None
        if isinstance(answer, str) and not route.path.endswith(("/typing", "/callback")):
            raise ChannelError("doubt", f"{self._origin}: not JSON")
        return answer

    async def _request(self, route: Route, **more: Any) -> Any:
        try:
            return await super().request(route, **more)
        except asyncio.CancelledError:  # in the wait for a global limit, that would shut out all calls for good
            self._global_over.set()
            raise

    def _refusal(self, error: discord.HTTPException) -> ChannelError:
        text = " ".join(error.text.replace(self._secret, "[secret]").split())[:200]
        detail = f"{error.code}: {text}" if error.code else f"HTTP {error.status}"
        error_class = ReplyRefusedError if error.code == NO_HISTORY else ChannelError
        if error.status == 429:
            after = error.response.headers.get("Retry-After", "")
            return error_class("wait", detail, int(after) if after.isdecimal() else 60)
        return error_class("token" if error.status == 401 else "refused" if error.status < 500 else "doubt", detail)


def _proxy(origin: str) -> str | None:
    """The library does not look at the environment, and knows only HTTP proxies."""
    parts, proxies = urlsplit(origin), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all", "")
    return proxy if proxy.startswith("http") and not (is_loopback_url(origin) or proxy_bypass(parts.netloc)) else None
