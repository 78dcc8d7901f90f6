"""The web pages' own files. They hold nothing of the persona, so they need no handshake."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from samestream import i18n
from samestream.server.guard import as_json

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
SHARED = (
    "route", "doubt", "usage", "removal", "remote", "trust", "message", "terminal", "symbol", "work", "job", "state",
    "asker", "undo", "when",
)  # fmt: skip


class Pages(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=Path(i18n.__file__).parents[1] / "web", html=True)

    async def get_response(self, path: str, scope: Scope) -> Response:
        try:
            response = _phrases(Request(scope)) if path == "words.json" else await super().get_response(path, scope)
        except (HTTPException, ValueError):
            response = Response(status_code=404)
        if path.endswith(".js"):  # a system's own table of types may have another
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        response.headers.update(HEADERS)
        return response


def _phrases(request: Request) -> Response:
    tongue = i18n.language_of(chosen) if (chosen := request.query_params.get("language")) else i18n.language.get()
    shared = {code: text for code, text in i18n.phrases(tongue).items() if code.partition(".")[0] in SHARED}
    return as_json({"language": tongue, "phrases": shared | i18n.phrases(tongue, "web/")})
