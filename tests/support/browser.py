"""Drives the web pages in a real Chromium. A tab fails its test on a console error or a call to another host."""

import os
import shutil
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
WIDE = {"width": 1280, "height": 800}
NARROW = {"width": 390, "height": 780}
expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    """Launch the browser that CHROMIUM names, or the first that is on the PATH."""
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
    assert path, "Install Chromium or Chrome, or put its path in CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


class Tab:
    """A browser that has never seen the persona. What it does not define is passed on to its Playwright page."""

    def __init__(self, browser, **options):
        self.context = browser.new_context(**{"viewport": WIDE, "locale": "en-GB", "timezone_id": "UTC"} | options)
        self.errors = []
        self.called = []
        self.excused = []
        self.context.on("console", self._note_error)
        self.context.on("weberror", lambda fault: self.errors.append(str(fault.error)))
        self.context.on("request", lambda request: self.called.append(request.url))
        self.page = self.context.new_page()

    def _note_error(self, message):
        if message.type == "error":
            self.errors.append(f"{message.text} {message.location['url']}")

    def __getattr__(self, name):
        return getattr(self.page, name)

    def sign_in(self, life, *options):
        """Open the link that `samestream web` prints, and wait until the page has verified the persona."""
        self.link = life.run("web", *options).strip()
        self.address = self.link.partition("#")[0]
        self.goto(self.link)
        expect(self.locator(".verified")).to_be_visible()
        return self

    def visit(self, place):
        self.goto(f"{self.address}#/{place}")

    def button(self, name):
        """Find a button by its name, in the topmost dialog if one is open."""
        dialogs = self.locator("dialog")
        within = dialogs.last if dialogs.count() else self.page
        return within.get_by_role("button", name=name, exact=True)

    def shows(self, text, within="main"):
        expect(self.locator(within)).to_contain_text(text)

    def lacks(self, text, within="main"):
        expect(self.locator(within)).not_to_contain_text(text)

    def say(self, text):
        self.locator(".composer textarea").fill(text)
        self.keyboard.press("Enter")

    def faults(self):
        """Return what axe finds to be serious, and any part of the page that is wider than its window."""
        if not self.evaluate("'axe' in window"):
            self.evaluate(Axe().axe_script)
        found = self.evaluate("axe.run({resultTypes: ['violations']}).then(results => results.violations)")
        grave = [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]
        wide = "[...document.querySelectorAll('html, main, .sheet, .scroller > div, dialog')]"
        overflowing = f"{wide}.filter(e => e.scrollWidth > e.clientWidth).map(e => e.outerHTML.slice(0, 80))"
        return grave + self.evaluate(overflowing)

    def may_be_refused(self):
        """Excuse failed requests, each of which Chromium itself logs as an error."""
        self.excused.append("Failed to load resource")

    def end(self):
        """Close the tab, and fail the test if it logged an error or called another host."""
        self.context.close()
        assert [each for each in self.errors if not any(excuse in each for excuse in self.excused)] == []
        assert [url for url in self.called if not url.removeprefix("blob:").startswith(self.address.rstrip("/"))] == []
