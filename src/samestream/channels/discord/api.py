"""This module calls Discord's HTTP API, and raises every failure as a `ChannelError`."""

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

from samestream.channels.channel_error import ChannelError, ReplyRefusedError, suppress_refusal
from samestream.core.text import JsonObject
from samestream.home.channel_config import ChannelConfig
from samestream.home.hosts_and_ports import is_loopback_url

DEFAULT_URL = "https://discord.com"
# These limits include the library's own repeats of a request.
REQUEST_TIMEOUT_SECONDS = 45
UPLOAD_TIMEOUT_SECONDS = 300
# The library sits out a rate limit up to this long, and raises for a longer one.
MAX_RATE_LIMIT_WAIT_SECONDS = 30
DEFAULT_RETRY_AFTER_SECONDS = 60
MAX_DETAIL_CHARS = 200
# After one of these, the request has certainly not been sent.
UNSENT_ERRORS = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)
# Discord refuses a reply with this code if the bot may not read the history that holds the answered message.
NO_HISTORY_CODE = 160002
PATHS_WITHOUT_ANSWER = ("/typing", "/callback")

# Keep the library's own lines out of the resident's log.
logging.getLogger("discord").propagate = False


class DiscordApi(HTTPClient):
    """This extends the library's HTTP client, which keeps to the rate limits. It logs in at the first request.

    In a path, `{id}` stands for the `resource_id`.
    """

    def __init__(self, config: ChannelConfig, token: str) -> None:
        if not re.fullmatch(r"[\w.-]+", token, re.ASCII):
            raise ChannelError("token", config.token_env)
        self._url = (config.base_url or DEFAULT_URL).rstrip("/")
        self._secret = token
        super().__init__(
            loop=discord.utils.MISSING, proxy=_find_proxy(self._url), max_ratelimit_timeout=MAX_RATE_LIMIT_WAIT_SECONDS
        )

    async def get(self, path: str, resource_id: str = "", **query: str | int) -> Any:
        return await self.request(_route("GET", path, resource_id), params=query)

    async def get_if_visible(self, path: str, resource_id: str, **query: str | int) -> Any:
        """Return the resource, or None if it is gone or the bot may not see it."""
        with suppress_refusal():
            return await self.get(path, resource_id, **query)
        return None

    async def post(self, path: str, resource_id: str = "", **options: Any) -> Any:
        return await self.request(_route("POST", path, resource_id), **options)

    async def acknowledge_press(self, press: JsonObject) -> None:
        """Tell Discord that the press of a button has arrived, and leave the message as it is."""
        path = "/interactions/{webhook_id}/{webhook_token}/callback"
        route = Route("POST", path, webhook_id=press["id"], webhook_token=press["token"])
        # The command runs all the same. At worst Discord shows an error under the button.
        with suppress(ChannelError):
            await self.request(route, json={"type": discord.InteractionResponseType.deferred_message_update.value})

    async def request(self, route: Route, **options: Any) -> Any:
        """Make a request to the configured address. The library's own methods come through here too."""
        if not self.token:
            await self.static_login(self._secret)
        route.url = self._url + route.url.removeprefix(DEFAULT_URL)
        timeout = UPLOAD_TIMEOUT_SECONDS if options.get("files") else REQUEST_TIMEOUT_SECONDS
        try:
            async with asyncio.timeout(timeout):
                answer = await self._cancellable_request(route, **options)
        except discord.RateLimited as error:
            raise ChannelError("wait", "HTTP 429", wait=error.retry_after) from None
        except discord.HTTPException as error:
            raise self._error_for(error) from None
        except (aiohttp.ClientError, OSError, ValueError, KeyError) as error:
            detail = f"{self._url}: {type(error).__name__}"
            raise ChannelError("network" if isinstance(error, UNSENT_ERRORS) else "doubt", detail) from None
        if isinstance(answer, str) and not route.path.endswith(PATHS_WITHOUT_ANSWER):
            raise ChannelError("doubt", f"{self._url}: not JSON")
        return answer

    async def _cancellable_request(self, route: Route, **options: Any) -> Any:
        try:
            return await super().request(route, **options)
        except asyncio.CancelledError:
            # If it is cancelled while it waits for a global rate limit, the library blocks all requests for good.
            self._global_over.set()
            raise

    def _error_for(self, error: discord.HTTPException) -> ChannelError:
        """Return the error that a failed request stands for."""
        text = error.text.replace(self._secret, "[secret]")
        one_line = " ".join(text.split())[:MAX_DETAIL_CHARS]
        detail = f"{error.code}: {one_line}" if error.code else f"HTTP {error.status}"
        error_class = ReplyRefusedError if error.code == NO_HISTORY_CODE else ChannelError
        if error.status == 429:
            retry_after = error.response.headers.get("Retry-After", "")
            wait = int(retry_after) if retry_after.isdecimal() else DEFAULT_RETRY_AFTER_SECONDS
            return error_class("wait", detail, wait=wait)
        if error.status == 401:
            return error_class("token", detail)
        if error.status < 500:
            return error_class("refused", detail)
        return error_class("doubt", detail)


def _route(method: str, path: str, resource_id: str) -> Route:
    """Return the library's route. It keeps a rate limit for each `channel_id`, so the id is given as that too."""
    return Route(method, path, id=resource_id, channel_id=resource_id)


def _find_proxy(url: str) -> str | None:
    """Return the environment's proxy for the address. The library does not look there, and knows only HTTP proxies."""
    url_parts = urlsplit(url)
    proxies = getproxies()
    proxy = proxies.get(url_parts.scheme) or proxies.get("all", "")
    if not proxy.startswith("http"):
        return None
    if is_loopback_url(url) or proxy_bypass(url_parts.netloc):
        return None
    return proxy
