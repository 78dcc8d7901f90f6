"""The guard in conftest.py stops a process or a network socket before it exists."""

import asyncio
import socket
import subprocess
import sys

import pytest


def test_a_process_is_refused(unit_guard):
    with pytest.raises(pytest.fail.Exception):
        subprocess.run([sys.executable, "-c", ""])
    assert unit_guard.refused == ["subprocess.Popen"]
    unit_guard.refused.clear()


def test_a_network_socket_is_refused(unit_guard):
    with pytest.raises(pytest.fail.Exception):
        socket.socket()
    assert unit_guard.refused == ["socket.__new__"]
    unit_guard.refused.clear()


def test_an_event_loop_is_allowed():
    assert asyncio.run(asyncio.sleep(0, "awake")) == "awake"
