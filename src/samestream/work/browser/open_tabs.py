"""This module keeps each asker's tab. Chromium starts with the first tab, and ends with the last."""

import asyncio
import shutil
from collections import defaultdict
from collections.abc import AsyncIterator, Hashable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from samestream.errors import RequestError

if TYPE_CHECKING:
    from playwright.async_api import Browser

    from samestream.work.browser.profile import Profile
    from samestream.work.browser.tab import Tab

MAX_TABS = 6
IDLE_SECONDS = 1800.0


class _OpenTab(NamedTuple):
    """This holds a tab, and what closes it."""

    tab: "Tab"
    stack: AsyncExitStack


class OpenTabs:
    """An asker is any value that tells apart those whose pages must not disturb one another."""

    def __init__(self) -> None:
        self._tabs: dict[Hashable, _OpenTab] = {}  # The one that was used last comes last.
        self._step_locks: dict[Hashable, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._idle_timers: dict[Hashable, asyncio.Task[None]] = {}
        self._lock = asyncio.Lock()  # This is held while anything opens or closes.
        self._browser: Browser | None = None
        self._browser_stack = AsyncExitStack()

    def get(self, asker: Hashable) -> "Tab | None":
        found = self._tabs.get(asker)
        return found.tab if found and found.tab.is_alive else None

    @asynccontextmanager
    async def step_of(self, asker: Hashable) -> AsyncIterator[None]:
        """Keep the asker's other steps waiting during the block, and its tab open for a while afterwards."""
        async with self._step_locks[asker]:
            if asker in self._idle_timers:
                self._idle_timers.pop(asker).cancel()
            try:
                await self.close_if_crashed()
                yield
            finally:
                if asker in self._tabs:
                    self._tabs[asker] = self._tabs.pop(asker)
                self._idle_timers[asker] = asyncio.create_task(self._close_when_idle(asker))

    async def open(self, asker: Hashable, program: str, downloads: Path, profile: "Profile", own_site: str) -> "Tab":
        """Give the asker a new tab in place of any that it has. The tab that has lain longest makes room for it."""
        from samestream.work.browser import chromium, tab

        async with self._lock:
            await self._close_tab(asker)
            if len(self._tabs) >= MAX_TABS:
                idle_askers = [other for other in self._tabs if not self._step_locks[other].locked()]
                if not idle_askers:
                    raise RequestError("request.browser_busy", limit=MAX_TABS)
                await self._close_tab(idle_askers[0])
            if not self._browser:
                shutil.rmtree(downloads, ignore_errors=True)  # A crash may have left some.
                running = await self._browser_stack.enter_async_context(chromium.headless(program, downloads))
                self._browser = running.browser
            stack = AsyncExitStack()
            new_tab = await stack.enter_async_context(tab.opened(self._browser, profile, own_site))
            self._tabs[asker] = _OpenTab(new_tab, stack)
            return new_tab

    async def close_tab(self, asker: Hashable) -> None:
        async with self._lock:
            await self._close_tab(asker)
            if not self._tabs:
                await self._close_all()

    async def close(self) -> None:
        for timer in self._idle_timers.values():
            timer.cancel()
        async with self._lock:
            await self._close_all()

    async def close_if_crashed(self) -> None:
        from samestream.work.browser import chromium

        async with self._lock:
            if self._browser and not await chromium.answers(self._browser):
                await self._close_all()

    async def _close_when_idle(self, asker: Hashable) -> None:
        await asyncio.sleep(IDLE_SECONDS)
        # From here on a new step does not cancel this, and waits for it instead.
        del self._idle_timers[asker]
        async with self._step_locks[asker]:
            await self.close_tab(asker)

    async def _close_tab(self, asker: Hashable) -> None:
        if asker in self._tabs:
            await self._tabs.pop(asker).stack.aclose()

    async def _close_all(self) -> None:
        for asker in list(self._tabs):
            await self._close_tab(asker)
        self._browser = None
        await self._browser_stack.aclose()
