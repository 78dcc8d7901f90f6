"""Keeps the unit tests fast: one that starts a process or opens a network socket fails."""

import socket
import sys
import threading

import pytest

PROCESS_EVENTS = {"subprocess.Popen", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.exec", "os.system"}
LOOKUP_EVENTS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}


class Guard:
    """An audit hook. Python cannot remove one, so it is switched on only while a unit test runs."""

    def __init__(self):
        self.is_on = False
        self.refused = []
        self.older_threads = set()

    def __call__(self, event, arguments):
        if self.is_on and _is_forbidden(event, arguments) and threading.current_thread() not in self.older_threads:
            self.refused.append(event)
            pytest.fail(f"A unit test may start no process and use no network ({event}). Move it to tests/resident.")


def _is_forbidden(event, arguments):
    if event == "socket.__new__":
        _, family, _, _ = arguments
        # Every asyncio loop makes a pair of Unix sockets to wake itself.
        return family != socket.AF_UNIX
    return event in PROCESS_EVENTS or event in LOOKUP_EVENTS


@pytest.fixture(scope="session")
def installed_guard():
    guard = Guard()
    sys.addaudithook(guard)
    return guard


@pytest.fixture(autouse=True)
def unit_guard(installed_guard):
    """Fail the test even if the refusal was caught, or was raised in another thread."""
    installed_guard.refused = []
    # In a run of all the tiers, a thread of an earlier test may still be ending. What it does is not this test's fault.
    installed_guard.older_threads = set(threading.enumerate()) - {threading.current_thread()}
    installed_guard.is_on = True
    yield installed_guard
    installed_guard.is_on = False
    assert installed_guard.refused == []


@pytest.fixture(scope="session")
def warm_starts():
    """Override the fixture that starts the processes from which the other tests fork."""
