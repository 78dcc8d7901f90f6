"""This module holds a tab: one asker's open page, with its own cookies, its own filter and its own gate."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import msgspec
from playwright.async_api import Browser, BrowserContext, Dialog, Download, Error, Page, Response

from samestream.core.text import clip_text, make_encodable
from samestream.core.work import browser_rules, page_tree
from samestream.core.work.page_tree import Box, Control, Node
from samestream.i18n import tell
from samestream.work.browser import fields
from samestream.work.browser.chromium import proxy_at
from samestream.work.browser.gate import BrowserFilter, Gate
from samestream.work.browser.profile import Cookie, Profile

ACTION_TIMEOUT_MS = 8000
READING_TIMEOUT_MS = 45_000
HANG_SECONDS = 5
MAX_SECRETS = 100  # Each is looked for in every text of the page.
MAX_WINDOWS = 5
MAX_DOWNLOADS_PER_STEP = 5
MAX_DIALOGS_PER_STEP = 5
MAX_DIALOG_CHARS = 500
MAX_TITLE_CHARS = 200

_FIND_TARGET = "document.querySelector(':target')?.getBoundingClientRect().toJSON() ?? null"


class UnreadablePageError(Exception):
    """The page has more secrets than can be hidden."""


class Tab:
    """A page that the page opens takes its place, until that one closes again."""

    def __init__(self, context: BrowserContext, network_filter: BrowserFilter, profile: Profile) -> None:
        self.context = context
        self.filter = network_filter
        self.gate = Gate()
        self.signed_in_at = profile.signed_in_at
        self.cookies: list[Cookie] = []  # These are the cookies as they were after the last step.
        self.has_crashed = False

        # These say what the model has put into the tab.
        self.orders: list[int] = []  # The tab may hold the words of these.
        self.gives_links = False  # The page is at a given address, and the model has not touched it.
        self.last_field = ""
        self.holds_typing = False  # It has filled a field since the document was loaded.
        self.asked_pages: list[tuple[float, str]] = []  # Each is a time, and the text that a submit was planned on.

        # These are from the last reading of the page.
        self.heading = ""
        self.parts: list[str] = []
        self.target_part = 1  # The address's fragment points into this one.
        self.controls: dict[str, Control] = {}
        self.secrets: frozenset[str] = frozenset()
        self.has_too_many_secrets = False

        # These are of the step that is under way.
        self.is_in_step = False
        self.is_being_touched = False
        self.is_submitting = False
        self.notes: list[str] = []
        self.downloads: list[Download] = []

    @property
    def page(self) -> Page:
        return self.context.pages[-1]

    @property
    def is_alive(self) -> bool:
        browser = self.context.browser
        return bool(self.context.pages and browser and browser.is_connected()) and not self.has_crashed

    @property
    def site(self) -> str:
        return browser_rules.site_of(self.page.url)

    async def prepare(self) -> None:
        self.context.set_default_timeout(ACTION_TIMEOUT_MS)
        await self.gate.guard(self.context)
        await self._adopt(await self.context.new_page())
        self.context.on("page", self._on_new_window)
        self.context.on("dialog", self._on_dialog)
        self.context.on("response", self._on_response)
        self.cookies = list(await self.context.cookies())

    def begin_step(self) -> None:
        self.is_in_step = True
        self.notes = []
        self.downloads = []
        self.gate.begin_step()
        self.filter.refused.clear()
        self.filter.hidden_hosts.clear()

    async def read(self, redact: Callable[[str], str]) -> None:
        """Read the page anew. Secrets are looked for on both sides of that, as a script can change them meanwhile."""
        page = self.page
        await self._gather_secrets(page)
        target = msgspec.convert(await page.evaluate(_FIND_TARGET), Box | None)
        tree = await page.aria_snapshot_json(mode="ai", boxes=bool(target), timeout=READING_TIMEOUT_MS)
        await self._gather_secrets(page)
        base = str(await page.evaluate("document.baseURI"))

        def describe() -> tuple[list[str], dict[str, Control], int]:
            nodes = msgspec.convert(tree or [], list[Node | str])
            lines, controls, target_line = page_tree.describe_page(nodes, base, self.secrets, target)
            parts = page_tree.split_into_parts(redact(make_encodable("\n".join(lines))))
            return parts, controls, page_tree.part_holding(sum(len(line) + 1 for line in lines[:target_line]), parts)

        self.parts, self.controls, self.target_part = await asyncio.to_thread(describe)
        title = clip_text(self.hide_secrets(await page.title()), MAX_TITLE_CHARS)
        self.heading = f"{title}\n{self.hide_secrets(page.url)[: page_tree.MAX_ADDRESS_CHARS]}".strip()

    async def hangs(self) -> bool:
        """Say whether a script has taken the page over. Such a page cannot even be left."""
        try:
            await asyncio.wait_for(self.page.evaluate("0"), HANG_SECONDS)
        except TimeoutError:
            # That is the answer.
            return True
        except Error:
            # It is just going to another address.
            return False
        return False

    def hide_secrets(self, text: str) -> str:
        return page_tree.hide_secrets(text, self.secrets)

    async def _gather_secrets(self, page: Page) -> None:
        secrets = self.secrets | await fields.secret_values(page)
        if len(secrets) > MAX_SECRETS:
            self.has_too_many_secrets = True
        if self.has_too_many_secrets:
            raise UnreadablePageError
        self.secrets = secrets

    async def _adopt(self, page: Page) -> None:
        page.on("domcontentloaded", self._on_new_document)
        page.on("download", self._on_download)
        page.on("crash", self._on_crash)
        await self.gate.guard_documents(page)

    async def _on_new_window(self, page: Page) -> None:
        """Go on in a window that a click has opened. One that comes by itself would only take the page away."""
        page.on("close", self.gate.stop_waiting)
        # It has closed by itself.
        with suppress(Error):
            if self.is_being_touched and len(self.context.pages) <= MAX_WINDOWS:
                await self._adopt(page)
            else:
                await page.close()

    async def _on_dialog(self, dialog: Dialog) -> None:
        """Say yes to a page's question only in a submit, which the owner has approved."""
        is_accepted = dialog.type in ("alert", "beforeunload") or (dialog.type == "confirm" and self.is_submitting)
        if dialog.type != "beforeunload" and len(self.notes) < MAX_DIALOGS_PER_STEP:
            text = clip_text(self.hide_secrets(dialog.message), MAX_DIALOG_CHARS)
            self.notes.append(tell("browser.dialog" if is_accepted else "browser.dialog_declined", text=text))
        # Its page has closed.
        with suppress(Error):
            await (dialog.accept() if is_accepted else dialog.dismiss())

    async def _on_download(self, download: Download) -> None:
        if self.is_in_step and len(self.downloads) < MAX_DOWNLOADS_PER_STEP:
            self.downloads.append(download)
            return
        # The tab has closed, which discards it too.
        with suppress(Error):
            await download.cancel()
            await download.delete()

    def _on_response(self, response: Response) -> None:
        is_failure = response.status >= 400 and response.request.is_navigation_request()
        if is_failure and len(self.notes) < MAX_DIALOGS_PER_STEP:
            self.notes.append(f"[HTTP {response.status}: {browser_rules.site_of(response.url)}]")

    def _on_new_document(self, _: Page) -> None:
        self.holds_typing = False

    def _on_crash(self, _: Page) -> None:
        self.has_crashed = True


@asynccontextmanager
async def opened(browser: Browser, profile: Profile, own_site: str) -> AsyncIterator[Tab]:
    """Keep a tab open during the block. Chromium holds all of it in memory, so nothing is left afterwards."""
    network_filter = BrowserFilter(own_site)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with network_filter.serving(listener, is_listener=True):
            context = await browser.new_context(
                proxy=proxy_at(listener), storage_state=profile.storage_state, service_workers="block"
            )
            try:
                tab = Tab(context, network_filter, profile)
                await tab.prepare()
                yield tab
            finally:
                # Chromium has crashed, or its driver has. Playwright reports the latter as a bare `Exception`.
                with suppress(Exception):
                    await context.close()
