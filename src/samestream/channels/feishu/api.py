"""The open platform's HTTP API: the tenant token, and what its error codes mean."""

import time
from contextlib import suppress
from typing import Any

import httpx2

from samestream.channels import http
from samestream.channels.adapter import ChannelError, FormattingRefusedError, Kind, ReplyRefusedError
from samestream.core.text import Json, loads, whole_characters
from samestream.home.http import client_for

LARGEST = 20_000_000  # bytes of an answer
KINDS: dict[int, Kind] = {
    **dict.fromkeys((99991661, 99991663, 99991664, 99991665, 99991668, 99991671), "token"),
    **dict.fromkeys((11205, 230006, 230027, 99991401, 99991403, 99991662, 99991672), "setting"),
    **dict.fromkeys((99991400, 230020), "wait"),  # the app's rate, and one chat's
    230049: "doubt",  # it is still being sent
}
ERROR_CLASSES: dict[int, type[ChannelError]] = {
    230001: FormattingRefusedError,  # such as for a link that it does not like
    **dict.fromkeys((230011, 230019, 230050, 230054, 230071, 230072, 230111, 231003), ReplyRefusedError),
}


class FeishuApi:
    def __init__(self, url: str, app_id: str, secret: str) -> None:
        self.url, self.app_id, self.secret = url, app_id, secret
        self._client: httpx2.AsyncClient | None = None
        self._token, self._expires = "", 0.0

    async def call(self, method: str, path: str, **given: Any) -> Json:
        return parsed(await self._authorised(method, path, None, given))

    async def download(self, path: str, most: int) -> bytes:
        return await self._authorised("GET", path, most, {})

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _authorised(self, method: str, path: str, most: int | None, given: Json) -> bytes:
        while True:
            if fresh := time.time() >= self._expires:
                await self._renew()
            headers = {"Authorization": f"Bearer {self._token}"}
            try:
                return await self._exchange(method, path, most, headers=headers, **given)
            except ChannelError as trouble:
                if trouble.kind != "token" or fresh:
                    raise
                self._expires = 0

    async def _renew(self) -> None:
        """If this is in doubt, the request that needed it was still not made."""
        given = {"app_id": self.app_id, "app_secret": self.secret}
        meant: dict[Kind, Kind] = {"refused": "token", "doubt": "network"}
        try:
            answer = parsed(await self._exchange("POST", "auth/v3/tenant_access_token/internal", None, json=given))
        except ChannelError as trouble:
            raise ChannelError(meant.get(trouble.kind, trouble.kind), trouble.detail, trouble.wait) from None
        self._token = answer.get("tenant_access_token", "")
        self._expires = time.time() + answer.get("expire", 0) - 60

    async def _exchange(self, method: str, path: str, most: int | None, **given: Any) -> bytes:
        """`most` is for a file. Any other answer has a code, and may fail under HTTP 200."""
        with http.explained(self.url):
            self._client = self._client or client_for(self.url, 60)
            async with self._client.stream(method, f"{self.url}/open-apis/{path}", **given) as response:
                most = most if response.status_code == 200 else None
                data = await http.read(response, LARGEST if most is None else most)
        if most is not None or (answer := parsed(data)).get("code") == 0:
            return data
        raise self._trouble(response, answer)

    def _trouble(self, response: httpx2.Response, answer: Json) -> ChannelError:
        status, code = response.status_code, answer.get("code", 0)
        kind = KINDS.get(code) or ("wait" if status == 429 else "refused" if code and status < 500 else "doubt")
        reset = response.headers.get("x-ogw-ratelimit-reset", "")
        wait = max(float(reset) if reset.isdecimal() else 0, 1) if kind == "wait" else 0
        error_class = ERROR_CLASSES.get(code, ChannelError)
        return error_class(kind, self.hidden(f"{code}: {answer.get('msg')}" if code else f"HTTP {status}"), wait)

    def hidden(self, detail: str) -> str:
        for secret in filter(None, (self.secret, self._token)):
            detail = detail.replace(secret, "[secret]")
        return whole_characters(detail[:300])


def parsed(data: str | bytes) -> Json:
    with suppress(ValueError, TypeError, RecursionError):
        return dict(loads(data))
    return {}
