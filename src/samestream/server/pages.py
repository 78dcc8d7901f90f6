"""This module serves the web pages' own files. They hold nothing of the persona, so they need no handshake."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from samestream import i18n
from samestream.server.responses import json_response

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
PAGE_HEADERS = {
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
PHRASES_PATH = "words.json"
# The pages use the phrases of these families besides their own. A family is the part of a code before the dot.
SHARED_PHRASE_FAMILIES = (
    "route", "doubt", "usage", "removal", "remote", "trust", "message", "terminal", "symbol", "work", "job", "state",
    "asker", "undo", "when", "proposed", "question", "secret",
)  # fmt: skip


class Pages(StaticFiles):
    """This serves the files in `samestream/web`, and the phrases that the pages show."""

    def __init__(self) -> None:
        package_folder = Path(i18n.__file__).parents[1]
        super().__init__(directory=package_folder / "web", html=True)

    async def get_response(self, path: str, scope: Scope) -> Response:
        """Return a file, or an empty 404. Either has the security headers."""
        try:
            if path == PHRASES_PATH:
                response = _phrases_response(Request(scope))
            else:
                response = await super().get_response(path, scope)
        except (HTTPException, ValueError):
            # A path that is missing, malformed or refused gets the same answer, which reveals nothing.
            response = Response(status_code=404)
        if path.endswith(".js"):
            # The system's own table of media types may give scripts another type, which a browser would refuse to run.
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        response.headers.update(PAGE_HEADERS)
        return response


def _phrases_response(request: Request) -> Response:
    """Return the pages' phrases, in the language that the reader has chosen or else in that of the request."""
    chosen_language = request.query_params.get("language")
    language = i18n.language_of(chosen_language) if chosen_language else i18n.current_language.get()
    shared_phrases = {
        code: text
        for code, text in i18n.load_phrases(language).items()
        if code.partition(".")[0] in SHARED_PHRASE_FAMILIES
    }
    page_phrases = i18n.load_phrases(language, "web/")
    return json_response({"language": language, "phrases": shared_phrases | page_phrases})
