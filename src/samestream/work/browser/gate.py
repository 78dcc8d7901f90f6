"""This module stands between a tab's pages and the network.

The filter decides where a connection may go. It cannot see into TLS, so what may be sent is decided in Chromium.
"""

import asyncio
import time
from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, Error, Page, Request, Route, WebSocketRoute

from samestream.core.work import browser_rules
from samestream.core.work.browser_rules import Restraints
from samestream.core.work.command_hosts import ANY_HOST, Endpoint
from samestream.work.sandbox.network_filter import NetworkFilter
from samestream.work.sandbox.routes import Link

# A page is taken to have settled once these kinds of request have been quiet for a moment.
AWAITED_KINDS = ("document", "script", "xhr", "fetch")
QUIET_SECONDS = 0.35
POLL_SECONDS = 0.05
MAX_NOTED = 3
# The requests of a shared worker belong to no page, so they could not be held back.
WITHOUT_SHARED_WORKERS = "delete globalThis.SharedWorker"


class BrowserFilter(NetworkFilter):
    """This opens every public host, and the one host on the owner's own network that they have allowed."""

    max_connections = 160  # Chromium keeps idle tunnels open, and must reach its own limit before this one.
    wants_certificates = True  # Chromium checks them, and a page is opened unasked.

    def __init__(self, own_site: str) -> None:
        super().__init__([ANY_HOST])
        self.own_site = own_site

    async def open_link(self, endpoint: Endpoint, *, is_tunnel: bool) -> Link:
        if endpoint.host == self.own_site:
            return Link(*await asyncio.open_connection(endpoint.name, endpoint.port))
        return await super().open_link(endpoint, is_tunnel=is_tunnel)


class Gate:
    """This holds back what the `restraints` forbid, and remembers it, so that a step's result can say so."""

    def __init__(self) -> None:
        self.restraints = Restraints()
        self.held: set[str] = set()  # Each of these is a method and a site.
        self.stopped_address = ""  # The page tried to go there.
        self._unanswered: set[Request] = set()
        self._busy_at = 0.0

    async def guard(self, context: BrowserContext) -> None:
        await context.add_init_script(WITHOUT_SHARED_WORKERS)
        await context.route("**/*", self._on_request)
        await context.route_web_socket(lambda _: True, self._on_socket)
        context.on("requestfinished", self._on_answer)
        context.on("requestfailed", self._on_answer)

    async def guard_documents(self, page: Page) -> None:
        """Check where a page is redirected to, which Playwright's own routes are never shown, and download each PDF."""
        session = await page.context.new_cdp_session(page)
        main_frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]

        async def on_document(event: dict[str, Any]) -> None:
            request = {"requestId": event["requestId"]}
            # The page has closed or gone elsewhere meanwhile.
            with suppress(Error):
                is_whole_page = event["frameId"] == main_frame
                headers = event.get("responseHeaders", [])
                if is_whole_page and self._stops(event["request"]["url"]):
                    await session.send("Fetch.failRequest", request | {"errorReason": "Aborted"})
                elif is_whole_page and _is_pdf(headers):
                    answer = {"responseCode": event["responseStatusCode"], "responseHeaders": _as_attachment(headers)}
                    await session.send("Fetch.continueResponse", request | answer)
                else:
                    await session.send("Fetch.continueRequest", request)

        session.on("Fetch.requestPaused", on_document)
        patterns = [{"resourceType": "Document", "requestStage": stage} for stage in ("Request", "Response")]
        await session.send("Fetch.enable", {"patterns": patterns})

    def begin_step(self) -> None:
        self.held.clear()
        self.stopped_address = ""
        self.stop_waiting()

    def stop_waiting(self, *_: object) -> None:
        """Give up on the requests so far. Those of an earlier step, or of a closed window, may never be answered."""
        self._unanswered.clear()

    async def wait_for_quiet(self, seconds: float, document_seconds: float) -> bool:
        """Wait until the page has settled, and return whether it has. A new document is given longer."""
        began_at = time.monotonic()
        self._busy_at = began_at
        while self._unanswered or time.monotonic() - self._busy_at < QUIET_SECONDS:
            awaits_document = any(request.resource_type == "document" for request in self._unanswered)
            if time.monotonic() - began_at > (document_seconds if awaits_document else seconds):
                return False
            await asyncio.sleep(POLL_SECONDS)
        return True

    async def _on_request(self, route: Route) -> None:
        request = route.request
        is_held = browser_rules.holds_back(self.restraints, request.method)
        if is_held and request.resource_type != "ping":
            self._note_held(f"{request.method} {browser_rules.site_of(request.url)}")
        # The page has closed or gone elsewhere meanwhile.
        with suppress(Error):
            if is_held or (_loads_whole_page(request) and self._stops(request.url)):
                # With this reason Chromium shows no error page, so a form keeps its values.
                await route.abort("aborted")
                return
            if request.resource_type in AWAITED_KINDS:
                self._unanswered.add(request)
            await route.continue_()

    def _on_answer(self, request: Request) -> None:
        if request in self._unanswered:
            self._unanswered.remove(request)
            self._busy_at = time.monotonic()

    def _on_socket(self, page_side: WebSocketRoute) -> None:
        """Treat each message to a server as a change, since nothing in it says that it only reads."""
        server_side = page_side.connect_to_server()

        def on_message(message: str | bytes) -> None:
            if self.restraints.holds_changes:
                self._note_held("WebSocket")
            else:
                server_side.send(message)

        page_side.on_message(on_message)

    def _stops(self, address: str) -> bool:
        if browser_rules.may_go_to(self.restraints, address):
            return False
        self.stopped_address = address
        return True

    def _note_held(self, what: str) -> None:
        if len(self.held) < MAX_NOTED:
            self.held.add(what)


def _is_pdf(headers: list[dict[str, str]]) -> bool:
    types = [header["value"].lower() for header in headers if header["name"].lower() == "content-type"]
    return any(each.startswith("application/pdf") for each in types)


def _as_attachment(headers: list[dict[str, str]]) -> list[dict[str, str]]:
    """Return headers with which Chromium saves a file. Its own viewer would show a model nothing."""
    dispositions = [header["value"] for header in headers if header["name"].lower() == "content-disposition"]
    file_name = "".join(dispositions[:1]).partition(";")[2]
    others = [header for header in headers if header["name"].lower() != "content-disposition"]
    return [*others, {"name": "Content-Disposition", "value": f"attachment;{file_name}"}]


def _loads_whole_page(request: Request) -> bool:
    try:
        return request.is_navigation_request() and not request.frame.parent_frame
    except Error:
        # It is the first request of a new window, which has no frame yet.
        return True
