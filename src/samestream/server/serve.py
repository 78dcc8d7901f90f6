"""Running the resident. As a program it is what a client starts: it prints one JSON line, and goes on in silence."""

import asyncio
import gc
import logging
import os
import secrets
import signal
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress

import msgspec
import uvicorn
from msgspec.structs import replace
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from samestream import i18n
from samestream.channels.hub import ChannelHub
from samestream.core.api.common import ErrorResponse
from samestream.core.api.identity import ResidentAddress
from samestream.custody import ledger_access
from samestream.errors import (
    ForeignOriginError,
    HistoryBehindError,
    LeaseTakenError,
    LedgerAwayError,
    LedgerBusyError,
    NodeAwayError,
    NodeChangingError,
    NodeError,
    NodePausedError,
    OldKeyError,
    SamestreamError,
    StandbyError,
    SupersededError,
)
from samestream.home.config import Config
from samestream.home.config_file import load_config
from samestream.home.disk import explained, write
from samestream.home.folder import Home
from samestream.home.keys import load_key, load_pin
from samestream.resident.resident import Resident
from samestream.server.app import application
from samestream.server.guard import is_for_a_page, refusal
from samestream.server.listeners import Listener, opened
from samestream.server.pages import Pages

MOST_FROM_OUTSIDE = 200  # connections at once
# A node that shares its ledger answers these by standing by, and tries again later.
RETRIED = (LeaseTakenError, OldKeyError, LedgerAwayError, LedgerBusyError, HistoryBehindError, SupersededError)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the resident ends its turn first, and must outlive the server to seal the ledger


def serve(home: Home, on_ready: Callable[[str], None]) -> None:
    os.umask(0o077)
    with home.locked():
        config = load_config(home.config)
        i18n.language.set(config.language or i18n.language.get())
        is_shared = isinstance(ledger_access.follow(home, config), str)
        with opened(home, config.server) as listeners:
            process = _Process(home, listeners, on_ready)
            while not process.stopped:  # each life has an event loop of its own, so no timer outlives it
                if is_shared and home.persona_key.exists():
                    asyncio.run(process.stand_by(config))
                try:
                    if not process.stopped:
                        asyncio.run(process.reside(config))
                except RETRIED as error:
                    if not (is_shared and home.persona_key.exists()):
                        if isinstance(error, LeaseTakenError):
                            raise NodeError("node.no_key") from None
                        raise
                    time.sleep(0.1)
                with suppress(SamestreamError):
                    config = replace(load_config(home.config), server=config.server, ledger=config.ledger)


class _Process:
    def __init__(self, home: Home, listeners: list[Listener], on_ready: Callable[[str], None]) -> None:
        self._home, self._listeners, self._pairing_code = home, listeners, secrets.token_urlsafe()
        self._on_ready: Callable[[str], None] | None = on_ready
        self._folder, self.stopped = os.open(home.address.parent, os.O_RDONLY), False

    async def reside(self, config: Config) -> None:
        stop, listeners = self._heed_signals(), self._listeners
        async with Resident.running(self._home, config) as resident:
            resident.identity.url, resident.lines.pairing_code = listeners[0].address, self._pairing_code
            hub, role_keeper = ChannelHub(resident), resident.role_keeper
            app = application(
                resident, hub, next((listener.address for listener in listeners if listener.is_outward), None)
            )
            async with self._serving(app, resident.identity.first_key, stop):
                operations = [asyncio.create_task(role_keeper.keep_pinning(config.ledger.lease / 5))]
                if role_keeper.role == "primary":
                    resident.inbox.wake()
                    operations += [
                        asyncio.create_task(each.run()) for each in (hub, resident.job_scheduler, resident.backups)
                    ]
                gc.unfreeze()
                gc.freeze()  # the collector need not walk the libraries' objects in the middle of a turn
                gc.set_threshold(5000)  # nor start for the thousands that a request is made of
                ending = asyncio.create_task(role_keeper.stepped_down.wait())
                ending.add_done_callback(lambda _: stop.set())
                while await self._pause(stop, 5):
                    pass
                for task in operations:
                    task.cancel()
                await asyncio.gather(
                    resident.order_manager.stop_running_orders(),
                    resident.inbox.close(),
                    *operations,
                    return_exceptions=True,
                )

    async def stand_by(self, config: Config) -> None:
        """Until the lease is free."""
        from samestream.resident.custody.standby import Standby

        stop, pages = self._heed_signals(), Pages()

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            request, answer = Request(scope), told
            i18n.language.set(config.language or i18n.language_of(request.headers.get("accept-language", "")))
            try:
                if is_for_a_page(request):
                    return await pages(scope, receive, send)
            except SamestreamError as error:
                answer = error
            if not answer:
                answer = NodeChangingError("node.changing")
            elif scope["listener"].is_outward and not isinstance(answer, StandbyError | ForeignOriginError):
                # A caller from outside is told no details.
                is_away = isinstance(answer, NodeAwayError | LedgerAwayError)
                answer = NodeAwayError("node.away") if is_away else NodePausedError("node.paused")
            await refusal(request, answer)(scope, receive, send)

        with closing(Standby(self._home, config)) as standby:
            look = asyncio.create_task(asyncio.to_thread(standby.poll))
            await asyncio.wait([look], timeout=5 if self._on_ready else 0.5)  # callers wait at the doors meanwhile
            if told := look.result() if look.done() else NodeAwayError("node.away"):
                pin = load_pin(self._home)
                async with self._serving(
                    app, pin.persona_key if pin else load_key(self._home.persona_key).public, stop
                ):
                    told = await look
                    while told and await self._pause(stop, standby.poll_seconds):
                        told = await asyncio.to_thread(standby.poll)

    @asynccontextmanager
    async def _serving(self, app: ASGIApp, persona_key: str, stop: asyncio.Event) -> AsyncIterator[None]:
        """The doors stay open between lives, and callers wait there."""
        servers = {_server(app, listener): listener.socket.dup() for listener in self._listeners}
        serving = asyncio.gather(*(server.serve([listener]) for server, listener in servers.items()))
        serving.add_done_callback(lambda _: stop.set())
        try:
            if on_ready := self._on_ready:
                address = ResidentAddress(os.getpid(), self._listeners[0].address, persona_key, self._pairing_code)
                with explained(self._home.address):
                    write(self._home.address, msgspec.json.encode(address).decode(), durable=False)
                self._on_ready = None
                on_ready(address.url)
            yield
        finally:
            for server in servers:
                server.should_exit = True
            await serving

    def _heed_signals(self) -> asyncio.Event:
        def heed(*_: object) -> None:
            self.stopped = True
            with suppress(RuntimeError):  # between two lives
                loop.call_soon_threadsafe(stop.set)

        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, heed)
        return stop

    async def _pause(self, stop: asyncio.Event, seconds: float) -> bool:
        """Whether to go on. Not if the home is deleted, since no command could find this process then."""
        self.stopped |= not os.fstat(self._folder).st_nlink
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), 0 if self.stopped else seconds)
        return not (self.stopped or stop.is_set())


def _server(app: ASGIApp, listener: Listener) -> _Server:
    async def through_door(scope: Scope, receive: Receive, send: Send) -> None:
        await app({**scope, "listener": listener}, receive, send)

    quiet = {"lifespan": "off", "ws": "none", "log_config": None, "access_log": False, "proxy_headers": False}
    bounds = (
        {"limit_concurrency": MOST_FROM_OUTSIDE, "log_level": "error"}
        if listener.is_outward
        else {"timeout_keep_alive": 3600}
    )
    config = uvicorn.Config(through_door, timeout_graceful_shutdown=2, **quiet, **bounds)  # type: ignore[arg-type]
    config.load()
    config.ssl = listener.tls
    return _Server(config)


def _report(code: str, message: str) -> None:
    os.write(1, msgspec.json.encode(ErrorResponse(code, message)) + b"\n")
    os.dup2(2, 1)


def main() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")

    def ready(url: str) -> None:
        try:
            _report("ready", url)
        except BrokenPipeError:  # whoever started it has gone, which is no reason to stop
            os.dup2(2, 1)

    try:
        serve(Home(), ready)
    except SamestreamError as error:
        _report(error.code, str(error))
        sys.exit(1)


if __name__ == "__main__":
    main()
