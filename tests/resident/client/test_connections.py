"""A line's connections, and what it does when its resident ends."""

import os
import subprocess
import sys
import threading
from functools import partial

import psutil

from support.life import COMMAND, is_gone, wait_for
from support.standin import Answer


def test_an_open_line_outlives_its_resident(life):
    with life.connect() as line:
        line.say("one")
        pid = life.address["pid"]
        life.kill()
        assert line.say("two").receipt.state_version.epoch == 2
        assert line.receipt.state_version.epoch == 2
    wait_for(lambda: is_gone(pid))


def connections_to(life):
    port = int(life.address["url"].rpartition(":")[2])
    return [each.laddr for each in psutil.Process().net_connections() if each.raddr and each.raddr.port == port]


def test_a_line_keeps_one_connection_for_its_turns_until_it_is_closed(life):
    held = partial(connections_to, life)
    with life.connect() as line:
        line.say("one")
        [first] = held()
        line.say("two")
        assert held() == [first]
        life.kill()
        line.say("three")
        line.say("four")
        assert len(held()) == 1
        assert held() != [first]
    assert held() == []
    assert life.texts("message") == ["one", "two", "three", "four"]


def test_a_line_that_is_closed_in_a_turn_keeps_no_connection(life, model, meanwhile):
    hold = threading.Event()
    model.script(Answer("Slow.", hold=hold))
    with life.connect() as line:
        saying = meanwhile(line.say, "one")
        wait_for(lambda: model.requests)
    hold.set()
    assert saying.result().text == "Slow."
    assert connections_to(life) == []


def test_a_program_that_heeds_sigpipe_outlives_its_resident(life):
    program = """if True:
        import signal, subprocess, sys, samestream
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        with samestream.connect() as line:
            line.say("one"), subprocess.run([sys.argv[1], "stop"]), line.say("two")
    """
    subprocess.run([sys.executable, "-c", program, COMMAND], env=os.environ | life.env, check=True)
    assert life.texts("message") == ["one", "two"]
