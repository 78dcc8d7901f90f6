"""This module puts downloads and screenshots in the workspace."""

import asyncio
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from playwright.async_api import Download, Error, Page

from samestream.core.entries import Changed
from samestream.core.trust import contracts
from samestream.core.work.browser_rules import safe_file_name
from samestream.errors import RequestError, SamestreamError
from samestream.home.disk import LOW_DISK_BYTES
from samestream.work import folder_lock
from samestream.work.action import ActionContext
from samestream.work.browser import fields
from samestream.work.real_paths import real_path
from samestream.work.sandbox.spec import writable_unasked
from samestream.work.undo.copies import digest_of

DOWNLOAD_SECONDS = 300
POLL_SECONDS = 0.1
MAX_SCREENSHOT_PIXELS = 8000  # This much of a page's height is shown.
SCREENSHOT_TIMEOUT_MS = 20_000


async def save_download(action_context: ActionContext, download: Download) -> Changed:
    """Wait for a download to end, and move it into the workspace. Stop it if it is too large or too slow."""
    try:
        folder = _folder_for(action_context, "downloads")
        arrived = await _wait_for(
            download, action_context.home.browser_downloads, action_context.config.browser.download_mb
        )
        return await _save(folder, download.suggested_filename, lambda path: shutil.move(arrived, path))
    finally:
        # It has been moved, or the tab has closed.
        with suppress(Error):
            await download.cancel()
            await download.delete()


async def save_screenshot(action_context: ActionContext, page: Page, name: str) -> Changed:
    """Save a picture of the page from its top, with its secret fields painted over."""
    folder = _folder_for(action_context, "screenshots")
    assert page.viewport_size
    picture = await page.screenshot(
        full_page=True,
        clip={"x": 0, "y": 0, "width": page.viewport_size["width"], "height": MAX_SCREENSHOT_PIXELS},
        mask=fields.secret_fields(page),
        timeout=SCREENSHOT_TIMEOUT_MS,
    )
    return await _save(folder, f"{name}.png", lambda path: path.write_bytes(picture))


def path_for_model(action_context: ActionContext, saved: Changed) -> str:
    return str("workspace" / Path(saved.path).relative_to(real_path(action_context.home.workspace)))


def _folder_for(action_context: ActionContext, name: str) -> Path:
    """Return a folder that the turn may write to, by the same rule as for a command."""
    contract = action_context.origin.contract
    may_write = contracts.sees_past(contract) and contract.permissions.emit_snapshots
    places = writable_unasked(real_path(action_context.home.workspace), action_context.audience) if may_write else []
    if not places:
        raise RequestError("request.browser_cannot_save")
    return places[0] / name


async def _wait_for(download: Download, arrivals: Path, limit_mb: int) -> Path:
    """Return the finished file. Until then Chromium does not say which it is, so each that arrives is measured."""
    ending = asyncio.create_task(download.path())
    try:
        for _ in range(round(DOWNLOAD_SECONDS / POLL_SECONDS)):
            await asyncio.wait([ending], timeout=POLL_SECONDS)
            files = [ending.result()] if ending.done() else list(arrivals.iterdir())
            if max(map(_size_of, files), default=0) > limit_mb * 10**6:
                raise RequestError("request.browser_large_download", limit=limit_mb)
            if ending.done():
                return ending.result()
            if shutil.disk_usage(arrivals).free < LOW_DISK_BYTES:
                raise SamestreamError("sandbox.disk_full")
        raise SamestreamError("work.timeout", seconds=DOWNLOAD_SECONDS)
    finally:
        ending.cancel()


def _size_of(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        # Chromium renames a file when it is whole.
        return 0


async def _save(folder: Path, suggested_name: str, write: Callable[[Path], object]) -> Changed:
    """Write a new file under a free name. No command runs meanwhile, so none can put a link in its way."""

    def save() -> Changed:
        if real_path(folder) != folder or folder.is_file():
            raise RequestError("request.browser_not_a_folder", name=folder.name)
        folder.mkdir(parents=True, exist_ok=True)
        paths = (folder / safe_file_name(suggested_name, number) for number in count(1))
        path = next(path for path in paths if not os.path.lexists(path))
        write(path)
        return Changed(str(path), after=digest_of(str(path)))

    async with folder_lock.holding_files():
        return await folder_lock.finish_in_thread(save)
