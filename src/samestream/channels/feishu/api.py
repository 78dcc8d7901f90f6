"""This module calls Feishu's HTTP API with a tenant token, and raises every failure as a `ChannelError`."""

import time
from typing import Any

import httpx2

from samestream.channels import http
from samestream.channels.channel_error import ChannelError, ErrorKind, FormattingRefusedError, ReplyRefusedError
from samestream.core.text import JsonObject, parse_json, repair_characters
from samestream.home.http_client import client_for

DEFAULT_URL = "https://open.feishu.cn"
REQUEST_TIMEOUT_SECONDS = 60
# A token is renewed this long before it expires.
TOKEN_MARGIN_SECONDS = 60
MAX_ANSWER_BYTES = 20_000_000
MAX_DETAIL_CHARS = 300

KIND_BY_CODE: dict[int, ErrorKind] = {
    **dict.fromkeys((99991661, 99991663, 99991664, 99991665, 99991668, 99991671), "token"),
    **dict.fromkeys((11205, 230006, 230027, 99991401, 99991403, 99991662, 99991672), "setting"),
    99991400: "wait",  # The app has reached its rate limit.
    230020: "wait",  # One chat has reached its rate limit.
    230049: "doubt",  # The message is still being sent.
}
# Feishu gives this code for a link that it does not like, among other things.
FORMATTING_REFUSED_CODE = 230001
REPLY_REFUSED_CODES = (230011, 230019, 230050, 230054, 230071, 230072, 230111, 231003)
# A refusal to give a token means wrong credentials. If a renewal is in doubt, the request that needed the token
# has still certainly not been made.
KIND_AFTER_RENEWAL: dict[ErrorKind, ErrorKind] = {"refused": "token", "doubt": "network"}


class FeishuApi:
    """This makes requests as one app. It fetches a tenant token when it needs one."""

    def __init__(self, base_url: str | None, app_id: str, secret: str) -> None:
        self.url = (base_url or DEFAULT_URL).rstrip("/")
        self.app_id = app_id
        self.secret = secret
        self._client: httpx2.AsyncClient | None = None
        self._token = ""
        self._renew_at = 0.0

    async def call(self, method: str, path: str, **options: Any) -> JsonObject:
        """Make a request and return the whole answer. The options are those of `httpx2`."""
        return parse_object(await self._request_with_token(method, path, **options))

    async def download(self, path: str, max_bytes: int) -> bytes:
        """Fetch a file, and stop once there are more than `max_bytes` of it."""
        return await self._request_with_token("GET", path, max_file_bytes=max_bytes)

    def redact(self, detail: str) -> str:
        """Return an error's text without the secret or the token, and short enough to show."""
        for secret in (self.secret, self._token):
            if secret:
                detail = detail.replace(secret, "[secret]")
        return repair_characters(detail[:MAX_DETAIL_CHARS])

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _request_with_token(self, method: str, path: str, **options: Any) -> bytes:
        """Make a request. If Feishu rejects a token that was kept from before, try again with a new one."""
        while True:
            needs_new_token = time.time() >= self._renew_at
            if needs_new_token:
                await self._renew_token()
            headers = {"Authorization": f"Bearer {self._token}"}
            try:
                return await self._request(method, path, headers=headers, **options)
            except ChannelError as error:
                if error.kind != "token" or needs_new_token:
                    raise
                self._renew_at = 0

    async def _renew_token(self) -> None:
        """Exchange the app's id and secret for a tenant token."""
        credentials = {"app_id": self.app_id, "app_secret": self.secret}
        try:
            body = await self._request("POST", "auth/v3/tenant_access_token/internal", json=credentials)
        except ChannelError as error:
            kind = KIND_AFTER_RENEWAL.get(error.kind, error.kind)
            raise ChannelError(kind, error.detail, wait=error.wait) from None
        answer = parse_object(body)
        self._token = answer.get("tenant_access_token", "")
        self._renew_at = time.time() + answer.get("expire", 0) - TOKEN_MARGIN_SECONDS

    async def _request(self, method: str, path: str, max_file_bytes: int | None = None, **options: Any) -> bytes:
        """Make one request and return its body. With `max_file_bytes`, a successful answer is a file.

        Any other answer is JSON with a code, which can report a failure even under HTTP 200.
        """
        with http.as_channel_errors(self.url):
            if self._client is None:
                self._client = client_for(self.url, REQUEST_TIMEOUT_SECONDS)
            async with self._client.stream(method, f"{self.url}/open-apis/{path}", **options) as response:
                if max_file_bytes is not None and response.status_code == 200:
                    return await http.read_body(response, max_file_bytes)
                body = await http.read_body(response, MAX_ANSWER_BYTES)
        answer = parse_object(body)
        if answer.get("code") != 0:
            raise self._error_for(response, answer)
        return body

    def _error_for(self, response: httpx2.Response, answer: JsonObject) -> ChannelError:
        """Return the error that a failed request stands for."""
        status = response.status_code
        code = answer.get("code", 0)
        kind = _error_kind(status, code)
        detail = self.redact(f"{code}: {answer.get('msg')}" if code else f"HTTP {status}")
        wait = _rate_limit_seconds(response) if kind == "wait" else 0
        if code == FORMATTING_REFUSED_CODE:
            return FormattingRefusedError(kind, detail, wait=wait)
        if code in REPLY_REFUSED_CODES:
            return ReplyRefusedError(kind, detail, wait=wait)
        return ChannelError(kind, detail, wait=wait)


def parse_object(data: str | bytes) -> JsonObject:
    """Return the JSON object in the data, or an empty one if there is none."""
    try:
        return dict(parse_json(data))
    except (ValueError, TypeError, RecursionError):
        # Callers look each field up with a default, so this counts as data in which all are missing.
        return {}


def _error_kind(status: int, code: int) -> ErrorKind:
    if code in KIND_BY_CODE:
        return KIND_BY_CODE[code]
    if status == 429:
        return "wait"
    if code and status < 500:
        return "refused"
    return "doubt"


def _rate_limit_seconds(response: httpx2.Response) -> float:
    """Return how long Feishu asks to wait, and one second at least."""
    reset = response.headers.get("x-ogw-ratelimit-reset", "")
    return max(float(reset), 1) if reset.isdecimal() else 1
