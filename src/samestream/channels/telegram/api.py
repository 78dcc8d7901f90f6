"""This module calls Telegram's Bot API, and raises every failure as a `ChannelError`."""

import re
from typing import Any

import httpx2

from samestream.channels import http
from samestream.channels.channel_error import ChannelError, ErrorKind, FormattingRefusedError
from samestream.core.text import JsonObject, parse_json
from samestream.home.http_client import client_for

DEFAULT_URL = "https://api.telegram.org"
# Telegram holds a request for updates open for this long if it has none.
POLL_SECONDS = 25
REQUEST_TIMEOUT_SECONDS = POLL_SECONDS + 10
MAX_DETAIL_CHARS = 200
# The token is part of the path, so a wrong one can also give 404.
KIND_BY_STATUS: dict[int, ErrorKind] = {400: "refused", 401: "token", 403: "refused", 404: "token", 409: "conflict"}


class TelegramApi:
    """This makes requests as one bot. The HTTP client is made at the first request."""

    def __init__(self, base_url: str | None, token: str) -> None:
        self._url = (base_url or DEFAULT_URL).rstrip("/")
        self._token = token
        self._client: httpx2.AsyncClient | None = None

    async def call(self, method: str, files: JsonObject | None = None, /, **parameters: object) -> Any:
        """Call a method and return its result. Parameters that are None are left out."""
        parameters = {name: value for name, value in parameters.items() if value is not None}
        url = f"{self._url}/bot{self._token}/{method}"
        body: JsonObject = {"data": parameters, "files": files} if files else {"json": parameters}
        with http.as_channel_errors(self._url):
            response = await self._http_client().post(url, **body)
        answer = _parse_answer(response.content)
        if answer.get("ok") and "result" in answer:
            return answer["result"]
        raise self._error_for(response.status_code, answer)

    async def download(self, file_id: str, max_bytes: int) -> bytes:
        """Fetch a file, and stop once there are more than `max_bytes` of it."""
        file = await self.call("getFile", file_id=file_id)
        url = f"{self._url}/file/bot{self._token}/{file.get('file_path')}"
        with http.as_channel_errors(self._url):
            return await http.download(self._http_client(), url, max_bytes)

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    def _http_client(self) -> httpx2.AsyncClient:
        if self._client is None:
            self._client = client_for(self._url, REQUEST_TIMEOUT_SECONDS)
        return self._client

    def _error_for(self, status: int, answer: JsonObject) -> ChannelError:
        """Return the error that a failed call stands for."""
        hints = answer.get("parameters") or {}
        description = str(answer.get("description") or f"HTTP {status}")
        detail = description.replace(self._token, "[secret]")[:MAX_DETAIL_CHARS]
        new_chat_id = hints.get("migrate_to_chat_id")
        if new_chat_id:
            return ChannelError("moved", str(new_chat_id))
        if status == 429:
            return ChannelError("wait", detail, wait=float(hints.get("retry_after") or 1))
        kind = KIND_BY_STATUS.get(status, "doubt")
        # Only the description tells that the fault is in an entity or in the address of a link.
        if kind == "refused" and re.search("entit|URL", detail):
            return FormattingRefusedError(kind, detail)
        return ChannelError(kind, detail)


def _parse_answer(content: bytes) -> JsonObject:
    try:
        return dict(parse_json(content))
    except (ValueError, TypeError, RecursionError):
        # This is not Telegram's JSON, but perhaps a proxy's page. The HTTP status then decides.
        return {}
