"""This module starts Chromium. It is driven through a pipe, and so ends when the process that started it dies."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from playwright.async_api import Browser, Error, Playwright, ProxySettings, async_playwright

from samestream.errors import SamestreamError
from samestream.work.browser import unseen
from samestream.work.process import INHERITED_VARIABLES, PROXY_VARIABLES

# With these, Chromium looks up no name and sends no UDP, so all its traffic is left to the proxy.
CLOSED_NETWORK_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
]
DESKTOP_VARIABLES = (
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "DBUS_SESSION_BUS_ADDRESS",
    "GTK_IM_MODULE",
    "XMODIFIERS",
)
MAX_ERROR_CHARS = 300
ANSWER_SECONDS = 20


class Chromium(NamedTuple):
    """This is a running browser."""

    browser: Browser
    has_sandbox: bool


@asynccontextmanager
async def headless(program: str, downloads: Path | None = None) -> AsyncIterator[Chromium]:
    """Run Chromium during the block. It has no network, except where a context is given a proxy of its own."""
    environment = {name: value for name, value in os.environ.items() if name in INHERITED_VARIABLES}
    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))  # Nothing listens there, and nothing else can.
        options = {"args": CLOSED_NETWORK_FLAGS, "proxy": proxy_at(dead_end), "downloads_path": downloads}
        async with _running(program, env=environment, **options) as chromium:
            yield chromium


@asynccontextmanager
async def with_window(program: str) -> AsyncIterator[Chromium]:
    """Run Chromium for the owner's own hands, with their desktop and their network."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name in INHERITED_VARIABLES + DESKTOP_VARIABLES or name.startswith("XDG_") or name.lower() in PROXY_VARIABLES
    }
    async with _running(program, env=environment, headless=False) as chromium:
        yield chromium


async def answers(browser: Browser) -> bool:
    """Say whether Chromium is still there. Playwright does not notice by itself if its driver has died."""
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            await (await browser.new_browser_cdp_session()).detach()
    except Exception:
        # It has crashed or hangs, or its driver does. Playwright reports the latter as a bare `Exception`.
        return False
    return True


def proxy_at(listener: socket.socket) -> ProxySettings:
    """Return the settings that send everything to this socket. Chromium would otherwise leave loopback out."""
    return {"server": f"http://127.0.0.1:{listener.getsockname()[1]}", "bypass": "<-loopback>"}


def reason_of(error: Error) -> str:
    """Return an error's first line without the name of the call. The other lines can quote a field's content."""
    first_line = error.message.partition("\n")[0]
    return (first_line.partition(": ")[2] or first_line).removeprefix("Error: ")[:MAX_ERROR_CHARS]


@asynccontextmanager
async def _running(program: str, **options: Any) -> AsyncIterator[Chromium]:
    async with _driver() as playwright:
        await unseen.register(playwright)
        try:
            chromium = await _launch(playwright, executable_path=program, handle_sigint=False, **options)
        except Error as error:
            raise SamestreamError("browser.no_start", program=program, why=reason_of(error)) from error
        try:
            yield chromium
        finally:
            # It has crashed, or its driver has. Playwright reports the latter as a bare `Exception`.
            with suppress(Exception):
                await chromium.browser.close()


@asynccontextmanager
async def _driver() -> AsyncIterator[Playwright]:
    """Run Playwright's driver during the block. Its start is always seen through, or it could not be stopped."""
    starting = asyncio.create_task(async_playwright().start())
    try:
        yield await asyncio.shield(starting)
    finally:
        await (await starting).stop()


async def _launch(playwright: Playwright, **options: Any) -> Chromium:
    """Launch with Chromium's own sandbox, unless that cannot work: for root, and in most containers."""
    if os.geteuid():
        try:
            return Chromium(await playwright.chromium.launch(chromium_sandbox=True, **options), has_sandbox=True)
        except Error as error:
            if "sandbox" not in error.message.lower():
                raise
    return Chromium(await playwright.chromium.launch(chromium_sandbox=False, **options), has_sandbox=False)
