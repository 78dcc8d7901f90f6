"""This module holds the uvicorn server for one listener."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from samestream.server.listeners import Listener

MAX_OUTWARD_CONNECTIONS = 200
LOCAL_KEEP_ALIVE_SECONDS = 3600
SHUTDOWN_WAIT_SECONDS = 2


class HttpServer(uvicorn.Server):
    """This serves an application, and notes in each request's scope which listener the request came through."""

    def __init__(self, app: ASGIApp, listener: Listener) -> None:
        async def app_with_listener(scope: Scope, receive: Receive, send: Send) -> None:
            await app({**scope, "listener": listener}, receive, send)

        listener_options: dict[str, Any]
        if listener.is_outward:
            # Anyone can send a malformed request from outside, and its warning must not fill the log.
            listener_options = {"limit_concurrency": MAX_OUTWARD_CONNECTIONS, "log_level": "error"}
        else:
            listener_options = {"timeout_keep_alive": LOCAL_KEEP_ALIVE_SECONDS}
        config = uvicorn.Config(
            app_with_listener,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=SHUTDOWN_WAIT_SECONDS,
            **listener_options,
        )
        config.load()
        config.ssl = listener.tls  # Loading would overwrite it, so it is set afterwards.
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals alone. The resident ends its turn first, and must outlive the server to seal the ledger."""
        yield
