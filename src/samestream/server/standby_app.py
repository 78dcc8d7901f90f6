"""This module answers requests while a node stands by."""

from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from samestream.errors import (
    ForeignOriginError,
    LedgerAwayError,
    NodeAwayError,
    NodeChangingError,
    NodePausedError,
    SamestreamError,
    StandbyError,
)
from samestream.home.config import Config
from samestream.server.guard import is_for_a_page, require_own_origin, set_language
from samestream.server.pages import Pages
from samestream.server.responses import error_response


class StandbyApp:
    """This serves the web pages, and refuses every request to the API."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._pages = Pages()
        # This is why the node stands by. None means that it is about to take over.
        self.reason: SamestreamError | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve a page, or refuse with as much of the reason as this caller may know."""
        request = Request(scope)
        reason = self.reason
        set_language(request, self._config)
        try:
            require_own_origin(request)
            if is_for_a_page(request):
                await self._pages(scope, receive, send)
                return
        except SamestreamError as error:
            reason = error
        if not reason:
            reason = NodeChangingError("node.changing")
        elif scope["listener"].is_outward:
            reason = _without_details(reason)
        await error_response(request, reason)(scope, receive, send)


def _without_details(reason: SamestreamError) -> SamestreamError:
    """Return what a caller from another machine is told, since it has not proved who it is."""
    if isinstance(reason, StandbyError | ForeignOriginError):
        return reason
    if isinstance(reason, NodeAwayError | LedgerAwayError):
        return NodeAwayError("node.away")
    return NodePausedError("node.paused")
