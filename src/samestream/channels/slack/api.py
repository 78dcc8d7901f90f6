"""This module calls Slack's Web API and its file hosts, and raises every failure as a `ChannelError`."""

import asyncio
import json
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from samestream.channels.channel_error import ChannelError, ErrorKind, FormattingRefusedError, suppress_refusal
from samestream.core.text import JsonObject
from samestream.home.hosts_and_ports import is_loopback_url

DEFAULT_URL = "https://slack.com"
# A download bears the bot's token, so it goes only to these hosts and to a configured `base_url`.
FILE_HOSTS = ("https://files.slack.com", "https://files-origin.slack.com")
# Without these scopes the bot can neither hear nor answer the owner.
REQUIRED_SCOPES = {"chat:write", "im:history", "im:write"}
TIMEOUT = aiohttp.ClientTimeout(total=300, connect=15, sock_read=30)
MAX_PAGE_SIZE = 200
# A download follows redirects for at most this many requests.
MAX_DOWNLOAD_REQUESTS = 3
CHUNK_BYTES = 65_536

ERRORS_BY_KIND: dict[ErrorKind, tuple[str, ...]] = {
    "token": (
        "invalid_auth", "not_authed", "not_allowed_token_type", "token_revoked", "token_expired", "account_inactive"
    ),
    "setting": ("missing_scope",),
    "wait": ("ratelimited", "rate_limited"),
    "doubt": ("internal_error", "fatal_error", "service_unavailable", "request_timeout"),
}  # fmt: skip
# After one of these, the request has certainly not been sent.
UNSENT_ERRORS = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
    aiohttp.InvalidURL,
)
# The library raises these when an answer is not Slack's JSON.
MALFORMED_ANSWER_ERRORS = (ValueError, LookupError, AttributeError, TypeError)
# Only text of this form, such as the name of an error or of scopes, is passed on from an answer.
_PLAIN_NAME = re.compile(r"[\w:,.]{1,99}")
SILENT_LOGGER = logging.Logger("slack", logging.CRITICAL + 1)


class Answer(NamedTuple):
    """This holds the successful answer to a call."""

    body: JsonObject
    headers: Mapping[str, str]


class SlackApi:
    """This makes requests as one bot. The app's token serves only to open sockets."""

    def __init__(self, base_url: str | None, bot_token: str, app_token: str) -> None:
        self.url = (base_url or DEFAULT_URL).rstrip("/")
        self._bot_token = bot_token
        self.app_token = app_token
        self._file_hosts = {URL(host).origin() for host in (*FILE_HOSTS, base_url) if host}
        self._session: aiohttp.ClientSession | None = None

    @cached_property
    def client(self) -> AsyncWebClient:
        """Return the library's client. Its own retries are off, because they may post a message twice."""
        client = AsyncWebClient(
            self._bot_token, f"{self.url}/api/", session=self._http_session(), logger=SILENT_LOGGER, retry_handlers=[]
        )
        if is_loopback_url(self.url):
            client.proxy = None
        return client

    async def call(self, method: str, **parameters: object) -> JsonObject:
        answer = await self._request(method, parameters, self._bot_token)
        return answer.body

    async def fetch_identity(self) -> JsonObject:
        """Return who the bot is, and make sure that it has the required scopes if Slack lists them."""
        answer = await self._request("auth.test", {}, self._bot_token)
        if "x-oauth-scopes" in answer.headers:
            granted = set(re.split(r",\s*", answer.headers["x-oauth-scopes"]))
            missing = sorted(REQUIRED_SCOPES - granted)
            if missing:
                raise ChannelError("setting", f"missing_scope {','.join(missing)}")
        return answer.body

    async def fetch_socket_url(self) -> str:
        answer = await self._request("apps.connections.open", {}, self.app_token)
        return str(answer.body.get("url"))

    async def open_direct_chat(self, user: str) -> str | None:
        """Return the id of the bot's direct chat with the user, or None if Slack will not open one."""
        with suppress_refusal():
            answer = await self.call("conversations.open", users=user)
            return str(answer["channel"]["id"])
        return None

    async def fetch_pages(self, method: str, field: str, max_items: int, **parameters: object) -> list[Any]:
        """Return the items in that field of a method's pages.

        A rate limit is sat out here, because to begin again at the first page would meet the same limit.
        """
        items: list[Any] = []
        while len(items) < max_items:
            try:
                page = await self.call(method, limit=min(max_items, MAX_PAGE_SIZE), **parameters)
            except ChannelError as error:
                if error.kind != "wait":
                    raise
                await asyncio.sleep(error.wait)
                continue
            items += page.get(field) or []
            cursor = (page.get("response_metadata") or {}).get("next_cursor")
            if not cursor:
                break
            parameters["cursor"] = cursor
        return items[:max_items]

    async def download(self, file_id: str, max_bytes: int) -> bytes:
        """Fetch a file, and stop once there are more than `max_bytes` of it.

        A token that may not read the file gets no error. It gets a page to sign in on, or is redirected to one.
        """
        answer = await self.call("files.info", file=file_id)
        file = answer.get("file") or {}
        headers = {"Authorization": f"Bearer {self._bot_token}"}
        with self._as_channel_errors():
            url = URL(file.get("url_private_download") or file.get("url_private") or "")
            if not self._is_on_file_host(url):
                raise ChannelError("refused", "external_file")
            for _ in range(MAX_DOWNLOAD_REQUESTS):
                request = self._http_session().get(url, headers=headers, proxy=self.client.proxy, allow_redirects=False)
                async with request as response:
                    if response.status >= 400:
                        raise _error_for(response.status, response.headers, body={}, unnamed_kind="refused")
                    is_sign_in_page = response.content_type == "text/html" and file.get("mimetype") != "text/html"
                    if response.status == 200 and not is_sign_in_page:
                        return await _read_body(response, max_bytes)
                    url = url.join(URL(response.headers.get("Location", "")))
                    if response.status == 200 or not self._is_on_file_host(url):
                        break
        raise ChannelError("setting", "files:read")

    async def upload(self, name: str, data: bytes, chat: str, thread: str | None) -> None:
        """Upload a file and share it in the chat. Nothing shows there before the last step, so only it is in doubt."""
        try:
            slot = await self.call("files.getUploadURLExternal", filename=name, length=len(data))
            with self._as_channel_errors():
                request = self._http_session().post(slot["upload_url"], data=data, proxy=self.client.proxy)
                async with request as response:
                    if response.status != 200:
                        raise _error_for(response.status, response.headers, body={}, unnamed_kind="refused")
        except ChannelError as error:
            if error.kind == "doubt":
                raise ChannelError("network", error.detail) from None
            raise
        files = json.dumps([{"id": slot.get("file_id"), "title": name}])
        await self.call("files.completeUploadExternal", files=files, channel_id=chat, thread_ts=thread)

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    def _http_session(self) -> aiohttp.ClientSession:
        if self._session is None:
            self._session = aiohttp.ClientSession(timeout=TIMEOUT, cookie_jar=aiohttp.DummyCookieJar())
        return self._session

    def _is_on_file_host(self, url: URL) -> bool:
        return url.absolute and url.origin() in self._file_hosts

    async def _request(self, method: str, parameters: JsonObject, token: str) -> Answer:
        with self._as_channel_errors():
            response = await self.client.api_call(method, data=parameters, params={"token": token})
            return Answer({**response.data}, response.headers)  # type: ignore[dict-item]

    @contextmanager
    def _as_channel_errors(self) -> Iterator[None]:
        """Raise the block's failures as `ChannelError`. An error's own text may hold a token, so it is left out."""
        try:
            yield
        except SlackApiError as error:
            # If the body is broken JSON, this is aiohttp's response, which has other attributes than the library's.
            response = error.response
            status = getattr(response, "status_code", None) or response.status
            data = getattr(response, "data", None)
            body = data if isinstance(data, dict) else {}
            raise _error_for(status, response.headers, body, unnamed_kind="network") from None
        except UNSENT_ERRORS as error:
            raise ChannelError("network", f"{self.url}: {type(error).__name__}") from None
        except (aiohttp.ClientError, OSError, *MALFORMED_ANSWER_ERRORS) as error:
            raise ChannelError("doubt", f"{self.url}: {type(error).__name__}") from None


async def _read_body(response: aiohttp.ClientResponse, max_bytes: int) -> bytes:
    body = bytearray()
    while len(body) <= max_bytes and (chunk := await response.content.read(CHUNK_BYTES)):
        body += chunk
    return bytes(body)


def _error_for(status: int, headers: Mapping[str, str], body: JsonObject, unnamed_kind: ErrorKind) -> ChannelError:
    """Return the error that a failed request stands for. `unnamed_kind` is for a 4xx whose body names no error."""
    error_name = body.get("error")
    names = [str(name) for name in (error_name, body.get("needed")) if name]
    detail = " ".join(name for name in names if _PLAIN_NAME.fullmatch(name)) or f"HTTP {status}"
    known_kind = _known_kind(error_name)
    if status == 429 or known_kind == "wait":
        retry_after = headers.get("Retry-After", "")
        wait = max(int(retry_after), 1) if retry_after.isdecimal() else 1
        return ChannelError("wait", detail, wait=wait)

    kind: ErrorKind
    if error_name and status < 500:
        kind = known_kind or "refused"
    elif 400 <= status < 500:
        kind = unnamed_kind
    else:
        kind = "doubt"
    if kind == "refused" and "blocks" in detail:
        return FormattingRefusedError(kind, detail)
    return ChannelError(kind, detail)


def _known_kind(error_name: object) -> ErrorKind | None:
    for kind, error_names in ERRORS_BY_KIND.items():
        if error_name in error_names:
            return kind
    return None
