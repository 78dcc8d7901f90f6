"""This module opens the window in which the owner signs in by hand, and saves the result as the profile."""

import asyncio
from contextlib import suppress
from typing import Any

from msgspec.structs import replace
from playwright.async_api import Error

from samestream.home.clock import now
from samestream.home.folder import Home
from samestream.work.browser import chromium, profile

POLL_SECONDS = 0.5


async def sign_in_by_hand(home: Home, program: str, address: str) -> None:
    """Show a window with the profile until the owner closes it."""
    state = profile.load(home).storage_state
    async with chromium.with_window(program) as (browser, _):
        context = await browser.new_context(storage_state=state, no_viewport=True, accept_downloads=False)
        context.on("dialog", lambda _: None)  # Without a listener, Playwright would dismiss each one.
        saved = await context.cookies()
        page = await context.new_page()
        # The window says why the address cannot be opened, and the owner can type another.
        with suppress(Error):
            await page.goto(address or "about:blank", wait_until="commit")
        # The owner has quit Chromium altogether. The cookies are saved as they change, so that loses none.
        with suppress(Error):
            while context.pages:
                await asyncio.sleep(POLL_SECONDS)
                cookies = await context.cookies()
                if cookies != saved:
                    _save(home, cookies=cookies)
                    saved = cookies
            _save(home, origins=(await context.storage_state())["origins"])


def _save(home: Home, **parts: Any) -> None:
    profile.change(home, lambda old: replace(old, signed_in_at=now(), **parts))
