"""Keeps the developer's keys, agents and locale away from the tests and from all that they start."""

import atexit
import os
import signal
import tempfile
from pathlib import Path

HIDDEN_VARIABLES = (
    "SAMESTREAM_HOME",
    "PGPASSWORD",
    "PYTHONDONTWRITEBYTECODE",
    "LC_MESSAGES",
    "NO_COLOR",
    "OPENCLAW_STATE_DIR",
    "HERMES_HOME",
)
HIDDEN_FOLDERS = (".samestream", ".openclaw", ".hermes", ".nanobot")
PASSPHRASE = "otters hold hands 0451"


def isolate():
    """Change this process's environment, which its children inherit."""
    for name in list(os.environ):
        if name.endswith("_API_KEY") or name in HIDDEN_VARIABLES:
            del os.environ[name]
    os.environ["LC_ALL"] = "C.UTF-8"
    os.environ["TZ"] = "UTC"
    os.environ["SAMESTREAM_PASSPHRASE"] = PASSPHRASE
    # Without this, the real models' threads spin while they wait for a core.
    os.environ["OMP_WAIT_POLICY"] = "passive"
    os.environ["HOME"] = _user_folder_without_agents()
    # Under nohup or &, these two signals are ignored, and children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def _user_folder_without_agents():
    """Return a folder that links to the developer's caches and settings, but to none of their agents."""
    folder = tempfile.TemporaryDirectory(prefix="user-")
    atexit.register(folder.cleanup)
    for each in Path.home().glob("*"):
        if each.name not in HIDDEN_FOLDERS:
            Path(folder.name, each.name).symlink_to(each)
    return folder.name
