"""This module finds the two things that the browser needs: Playwright, and the system's Chromium."""

import os
import shutil
from importlib.util import find_spec

from samestream.errors import RequestError
from samestream.home.config import Config

HEADLESS_PROGRAMS = ("chromium-headless-shell", "chrome-headless-shell")
WINDOWED_PROGRAMS = (
    "chromium",
    "google-chrome",
    "google-chrome-stable",
    "chromium-browser",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
)


def find_program(config: Config, *, with_window: bool = False) -> str:
    """Return the path of the Chromium to use, or raise an error that says what to install."""
    if not config.browser.enabled:
        raise RequestError("request.browser_off")
    if not find_spec("playwright"):
        raise RequestError("request.browser_no_library")
    if config.browser.program:
        program = shutil.which(os.path.expanduser(config.browser.program))
        if not program:
            raise RequestError("request.browser_bad_program", program=config.browser.program)
        return program
    for name in WINDOWED_PROGRAMS if with_window else HEADLESS_PROGRAMS + WINDOWED_PROGRAMS:
        program = shutil.which(name)
        if program:
            return program
    raise RequestError("request.browser_no_program")


def is_available(config: Config) -> bool:
    try:
        return bool(find_program(config))
    except RequestError:
        # `doctor` gives the reason.
        return False
