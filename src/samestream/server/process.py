"""This module holds the serving process, which outlives each resident and standby that runs in it."""

import asyncio
import gc
import os
import secrets
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress

import msgspec
from starlette.types import ASGIApp

from samestream.channels.hub import ChannelHub
from samestream.core.api.identity import API_LEVEL, RELEASE, ResidentAddress
from samestream.errors import NodeAwayError
from samestream.home.config import Config
from samestream.home.disk import explain_file_errors, write
from samestream.home.folder import Home
from samestream.home.signing_keys import load_key, load_pin
from samestream.resident.resident import Resident
from samestream.server.app import application
from samestream.server.http_server import HttpServer
from samestream.server.listeners import Listener
from samestream.server.standby_app import StandbyApp

HOME_CHECK_SECONDS = 5  # A resident looks this often whether its home has been deleted.
PINS_PER_LEASE = 5  # A resident updates its pin this many times within the length of one lease.
# Callers are kept waiting for so long while a standby first looks at the lease: at start-up, and after a resident.
FIRST_POLL_WAIT_SECONDS = 5
LATER_POLL_WAIT_SECONDS = 0.5
GC_THRESHOLD_OBJECTS = 5000


class ServerProcess:
    """This runs a resident or a standby on listeners that stay open, so that callers wait there between the two."""

    def __init__(self, home: Home, listeners: list[Listener], on_ready: Callable[[str], None]) -> None:
        self._home = home
        self._listeners = listeners
        self._local_url = listeners[0].address
        self._pairing_code = secrets.token_urlsafe()
        self._on_ready: Callable[[str], None] | None = on_ready  # It is None once it has been called.
        self._run_folder_fd = os.open(home.address_file.parent, os.O_RDONLY)
        self.is_stopped = False

    async def run_resident(self, config: Config) -> None:
        """Serve as the resident, until it steps down or the process is stopped."""
        stop = self._stop_on_signals()
        async with Resident.running(self._home, config) as resident:
            resident.identity.url = self._local_url
            resident.lines.pairing_code = self._pairing_code
            hub = ChannelHub(resident)
            outward_address = next((listener.address for listener in self._listeners if listener.is_outward), None)
            app = application(resident, hub, outward_address)
            async with self._serve(app, resident.identity.first_key, stop):
                background_tasks = _start_background_tasks(resident, hub, config)
                _tune_garbage_collector()
                stepped_down = asyncio.create_task(resident.role_keeper.stepped_down.wait())
                stepped_down.add_done_callback(lambda _: stop.set())
                while await self._sleep_unless_stopped(stop, HOME_CHECK_SECONDS):
                    pass
                for task in background_tasks:
                    task.cancel()
                await asyncio.gather(
                    resident.order_manager.stop_running_orders(),
                    resident.inbox.close(),
                    *background_tasks,
                    return_exceptions=True,
                )

    async def stand_by(self, config: Config) -> None:
        """Refuse callers with the reason, until the lease is free or the process is stopped."""
        # Only a node that shares its ledger needs this, and it is slow to import.
        from samestream.resident.custody.standby import Standby

        stop = self._stop_on_signals()
        app = StandbyApp(config)
        with closing(Standby(self._home, config)) as standby:
            first_poll = asyncio.create_task(asyncio.to_thread(standby.poll))
            wait_seconds = FIRST_POLL_WAIT_SECONDS if self._on_ready else LATER_POLL_WAIT_SECONDS
            await asyncio.wait([first_poll], timeout=wait_seconds)
            app.reason = first_poll.result() if first_poll.done() else NodeAwayError("node.away")
            if not app.reason:
                return
            pin = load_pin(self._home)
            persona_key = pin.persona_key if pin else load_key(self._home.persona_key).public
            async with self._serve(app, persona_key, stop):
                app.reason = await first_poll
                while app.reason and await self._sleep_unless_stopped(stop, standby.poll_seconds):
                    app.reason = await asyncio.to_thread(standby.poll)

    @asynccontextmanager
    async def _serve(self, app: ASGIApp, persona_key: str, stop: asyncio.Event) -> AsyncIterator[None]:
        """Answer requests on every listener for the length of the block."""
        # A server closes its socket when it ends, so each gets a copy and the listener itself stays open.
        sockets = {HttpServer(app, listener): listener.socket.dup() for listener in self._listeners}
        serving = asyncio.gather(*(server.serve([socket]) for server, socket in sockets.items()))
        serving.add_done_callback(lambda _: stop.set())
        try:
            self._announce_once(persona_key)
            yield
        finally:
            for server in sockets:
                server.should_exit = True
            await serving

    def _announce_once(self, persona_key: str) -> None:
        """Write the file by which clients find this process, and report that it is ready."""
        on_ready = self._on_ready
        if not on_ready:
            return
        address = ResidentAddress(os.getpid(), self._local_url, persona_key, self._pairing_code, API_LEVEL, RELEASE)
        with explain_file_errors(self._home.address_file):
            write(self._home.address_file, msgspec.json.encode(address).decode(), durable=False)
        self._on_ready = None
        on_ready(address.url)

    def _stop_on_signals(self) -> asyncio.Event:
        """Return an event of the running loop, which a signal to stop sets."""
        stop = asyncio.Event()
        loop = asyncio.get_running_loop()

        def on_signal(*_: object) -> None:
            """Mark the process as stopped, and wake whatever waits on the event."""
            self.is_stopped = True
            # Between two residents the loop is closed, and `is_stopped` alone ends the process.
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(stop.set)

        for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(signal_number, on_signal)
        return stop

    async def _sleep_unless_stopped(self, stop: asyncio.Event, seconds: float) -> bool:
        """Sleep for so long or until `stop` is set, and return whether to go on."""
        is_home_deleted = os.fstat(self._run_folder_fd).st_nlink == 0
        if is_home_deleted:
            self.is_stopped = True  # No command could find this process any more, to stop it.
        # A time-out is the usual end of the sleep.
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), 0 if self.is_stopped else seconds)
        return not (self.is_stopped or stop.is_set())


def _start_background_tasks(resident: Resident, hub: ChannelHub, config: Config) -> list[asyncio.Task[None]]:
    """Start what a resident does unasked. Only the primary answers, joins chats, indexes, and runs jobs and backups."""
    role_keeper = resident.role_keeper
    tasks = [asyncio.create_task(role_keeper.keep_pinning(config.ledger.lease / PINS_PER_LEASE))]
    if role_keeper.role == "primary":
        resident.inbox.wake()
        tasks.append(asyncio.create_task(hub.run()))
        tasks.append(asyncio.create_task(resident.job_timer.run()))
        tasks.append(asyncio.create_task(resident.spare_keeper.run()))
        tasks.append(asyncio.create_task(resident.backups.run()))
        tasks.append(asyncio.create_task(resident.hand_edits.run()))
        tasks.append(asyncio.create_task(resident.postponed_watch.run()))
    return tasks


def _tune_garbage_collector() -> None:
    """Keep collections out of the middle of a turn."""
    gc.unfreeze()  # An earlier resident of this process may have frozen objects.
    gc.freeze()  # The collector need not walk the libraries' objects.
    gc.set_threshold(GC_THRESHOLD_OBJECTS)  # Nor need it start for the thousands of objects that make up one request.
