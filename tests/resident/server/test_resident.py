"""One process for each home: starting and stopping it."""

import json
import os
import shutil
import signal
import socket
import stat

import pytest

from samestream.home.folder import Home
from support.life import is_gone, wait_for


def test_status_starts_nothing(life):
    assert life.json("status")["pid"] is None
    assert not (life.path / "ledger.db").exists()
    life.say("hello")
    running = life.json("status")
    assert running["pid"] == life.address["pid"]
    assert running["url"].startswith("http://127.0.0.1:")
    life.run("stop")
    stopped = life.json("status")
    assert stopped["pid"] is None
    assert stopped["url"] is None
    assert stopped["model"] == "stand-in"
    assert stopped["persona_id"] == running["persona_id"]
    assert stopped["seq"] == running["seq"]
    assert "stopped" in life.run("status")
    assert not Home(life.path).is_running()


@pytest.mark.sqlite_only
def test_the_first_start_makes_a_private_home_and_keeps_what_is_there(life):
    life.write("soul.md", "Mine.")
    life.run("start")
    names = {path.name for path in life.path.iterdir()}
    assert {"soul.md", "identity.md", "user.md", "silt", "snapshots", "workspace", "skills"} <= names
    assert life.read("soul.md") == "Mine."
    modes = [stat.S_IMODE((life.path / name).stat().st_mode) for name in (".", "ledger.db", "keys/persona.key")]
    assert modes == [0o700, 0o600, 0o600]


def test_a_second_serve_is_refused_and_the_first_goes_on(life):
    first = life.spawn("serve")
    assert "listening" in first.stderr.readline()
    assert "already running" in life.fails("serve")
    assert life.say("hello").receipt.state_version.epoch == 1
    first.send_signal(signal.SIGINT)
    assert first.communicate(timeout=30) == ("", "")
    assert first.returncode == 0


def test_a_dead_residents_files_stop_nothing_even_if_its_pid_was_reused(life):
    life.say("hello")
    life.kill()
    life.write("run/resident.json", json.dumps(life.address | {"pid": os.getpid()}))
    assert life.json("status")["pid"] is None
    assert "No resident" in life.attempt("stop").stderr  # and this process got no signal
    assert life.say("again").text == "Noted."


def test_a_port_in_use_is_explained(life, model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        life.configure(model, top=f"server.port = {taken.getsockname()[1]}")
        assert "Cannot listen" in life.fails("start")


def test_log_since(life):
    seq = life.say("one").seq
    life.say("two")
    later = [json.loads(line) for line in life.run("log", "--json", "--since", str(seq)).splitlines()]
    assert later == life.entries()[seq:]
    assert {"seq", "at", "kind", "actor", "audience", "visit", "cites", "text"} <= later[0].keys()


def test_a_resident_whose_home_is_deleted_ends(life):
    life.run("start")
    pid = life.address["pid"]
    wait_for(lambda: life.json("nodes")["spare_seq"] != 0)  # After its first copy the resident makes no more files.
    shutil.rmtree(life.path)
    wait_for(lambda: is_gone(pid))
