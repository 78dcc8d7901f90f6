"""Slack's Web API and its file hosts, with every failure as a `ChannelError`."""

import asyncio
import json
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from samestream.channels.adapter import ChannelError, FormattingRefusedError, Kind, unless_refused
from samestream.core.text import Json
from samestream.home.addresses import is_loopback_url

FILE_HOSTS = ("https://files.slack.com", "https://files-origin.slack.com")
NEEDED = {"chat:write", "im:history", "im:write"}  # without these it is deaf or dumb
ERRORS: dict[Kind, tuple[str, ...]] = {
    "token": (
        "invalid_auth", "not_authed", "not_allowed_token_type", "token_revoked", "token_expired", "account_inactive"
    ),
    "setting": ("missing_scope",),
    "wait": ("ratelimited", "rate_limited"),
    "doubt": ("internal_error", "fatal_error", "service_unavailable", "request_timeout"),
}  # fmt: skip
UNSENT = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
    aiohttp.InvalidURL,
)
SILENT = logging.Logger("slack", logging.CRITICAL + 1)


class WebApi:
    def __init__(self, base_url: str | None, bot_token: str, app_token: str) -> None:
        self.url, self._bot_token, self.app_token = (base_url or "https://slack.com").rstrip("/"), bot_token, app_token
        self._file_hosts = {URL(each).origin() for each in (*FILE_HOSTS, base_url) if each}
        self._session: aiohttp.ClientSession | None = None

    @cached_property
    def client(self) -> AsyncWebClient:
        """The library's own retries may post a message twice."""
        client = AsyncWebClient(
            self._bot_token, f"{self.url}/api/", session=self._http(), logger=SILENT, retry_handlers=[]
        )
        client.proxy = None if is_loopback_url(self.url) else client.proxy
        return client

    async def call(self, method: str, **given: object) -> Json:
        return (await self._exchange(method, given))[0]

    async def identity(self) -> Json:
        me, headers = await self._exchange("auth.test", {})
        if "x-oauth-scopes" in headers and (lacking := NEEDED - {*re.split(r",\s*", headers["x-oauth-scopes"])}):
            raise ChannelError("setting", f"missing_scope {','.join(sorted(lacking))}")
        return me

    async def socket_address(self) -> str:
        return str((await self._exchange("apps.connections.open", {}, self.app_token))[0].get("url"))

    async def direct_chat(self, user: str) -> str | None:
        with unless_refused():
            return str((await self.call("conversations.open", users=user))["channel"]["id"])
        return None

    async def pages(self, method: str, field: str, most: int, **given: object) -> list[Any]:
        """A pause is sat out here, since to begin again would meet the same limit."""
        found: list[Any] = []
        while len(found) < most:
            try:
                page = await self.call(method, limit=min(most, 200), **given)
            except ChannelError as trouble:
                if trouble.kind != "wait":
                    raise
                await asyncio.sleep(trouble.wait)
                continue
            found += page.get(field) or []
            given["cursor"] = (page.get("response_metadata") or {}).get("next_cursor")
            if not given["cursor"]:
                break
        return found[:most]

    async def download(self, file: str, most: int) -> bytes:
        """A token that may not read the file gets a page to sign in on, or is sent to one."""
        about, data = (await self.call("files.info", file=file)).get("file") or {}, bytearray()
        headers = {"Authorization": f"Bearer {self._bot_token}"}
        with self._explained():
            url = URL(about.get("url_private_download") or about.get("url_private") or "")
            if not self._holds_files(url):
                raise ChannelError("refused", "external_file")
            for _ in range(3):
                async with self._http().get(
                    url, headers=headers, proxy=self.client.proxy, allow_redirects=False
                ) as got:
                    if got.status >= 400:
                        raise _trouble(got.status, got.headers, {}, "refused")
                    if got.status == 200 and (got.content_type != "text/html" or about.get("mimetype") == "text/html"):
                        while len(data) <= most and (chunk := await got.content.read(65_536)):
                            data += chunk
                        return bytes(data)
                    url = url.join(URL(got.headers.get("Location", "")))
                    if got.status == 200 or not self._holds_files(url):
                        break
        raise ChannelError("setting", "files:read")

    async def upload(self, name: str, data: bytes, **where: object) -> None:
        """Nothing shows in the chat before the last step, so only that one can be in doubt."""
        try:
            slot = await self.call("files.getUploadURLExternal", filename=name, length=len(data))
            with self._explained():
                async with self._http().post(slot["upload_url"], data=data, proxy=self.client.proxy) as got:
                    if got.status != 200:
                        raise _trouble(got.status, got.headers, {}, "refused")
        except ChannelError as trouble:
            raise (ChannelError("network", trouble.detail) if trouble.kind == "doubt" else trouble) from None
        files = json.dumps([{"id": slot.get("file_id"), "title": name}])
        await self.call("files.completeUploadExternal", files=files, **where)

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    def _http(self) -> aiohttp.ClientSession:
        timeout = aiohttp.ClientTimeout(300, connect=15, sock_read=30)
        self._session = self._session or aiohttp.ClientSession(timeout=timeout, cookie_jar=aiohttp.DummyCookieJar())
        return self._session

    def _holds_files(self, url: URL) -> bool:
        return url.absolute and url.origin() in self._file_hosts

    async def _exchange(self, method: str, given: Json, token: str | None = None) -> tuple[Json, Mapping[str, str]]:
        with self._explained():
            response = await self.client.api_call(method, data=given, params={"token": token or self._bot_token})
            return {**response.data}, response.headers  # type: ignore[dict-item]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """An error's own text may hold a token, so it is not passed on."""
        try:
            yield
        except SlackApiError as error:
            response = error.response  # aiohttp's own, if the body is broken JSON
            status, body = getattr(response, "status_code", None) or response.status, getattr(response, "data", None)
            raise _trouble(status, response.headers, body if isinstance(body, dict) else {}, "network") from None
        except UNSENT as error:
            raise ChannelError("network", f"{self.url}: {type(error).__name__}") from None
        except (aiohttp.ClientError, OSError, ValueError, LookupError, AttributeError, TypeError) as error:
            raise ChannelError(
                "doubt", f"{self.url}: {type(error).__name__}"
            ) from None  # the last four: not Slack's JSON


def _trouble(status: int, headers: Mapping[str, str], body: Json, turned_away: Kind) -> ChannelError:
    error, pause = body.get("error"), headers.get("Retry-After", "")
    named = [str(each) for each in (error, body.get("needed")) if each and re.fullmatch(r"[\w:,.]{1,99}", str(each))]
    detail = " ".join(named) or f"HTTP {status}"
    kind = next((kind for kind, errors in ERRORS.items() if error in errors), None)
    if status == 429 or kind == "wait":
        return ChannelError("wait", detail, max(int(pause), 1) if pause.isdecimal() else 1)
    if error and status < 500:
        kind = kind or "refused"
    elif 400 <= status < 500:
        kind = turned_away
    else:
        kind = "doubt"
    if kind == "refused" and "blocks" in detail:
        return FormattingRefusedError(kind, detail)
    return ChannelError(kind, detail)
