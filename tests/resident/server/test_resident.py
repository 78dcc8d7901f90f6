"""One process for each home: starting, stopping, and what it reads to start."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import threading
from functools import partial

import psutil
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from samestream.agent.ledger_writer import LedgerWriter
from samestream.core import entries as e
from samestream.core.identity import presence
from samestream.home.folder import Home
from samestream.ledger import schema
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger
from support.life import COMMAND, dumped, is_gone, wait_for
from support.paths import DOCS
from support.standin import Answer
from support.state_diagrams import diagram


def test_status_starts_nothing(life):
    assert life.json("status")["pid"] is None
    assert not (life.path / "ledger.db").exists()
    life.say("hello")
    running = life.json("status")
    assert running["pid"] == life.address["pid"]
    assert running["url"].startswith("http://127.0.0.1:")
    life.run("stop")
    stopped = life.json("status")
    assert (stopped["pid"], stopped["url"], stopped["model"]) == (None, None, "stand-in")
    assert (stopped["persona_id"], stopped["seq"]) == (running["persona_id"], running["seq"])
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


def test_an_open_line_outlives_its_resident(life):
    with life.connect() as line:
        line.say("one")
        pid = life.address["pid"]
        life.kill()
        assert line.say("two").receipt.state_version.epoch == line.receipt.state_version.epoch == 2
    wait_for(lambda: is_gone(pid))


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


def work_to_start(path, turns):
    """The steps of SQLite's own machine to load the bench of a ledger whose old turns were dropped."""
    with Ledger(SQLite(path, writable=True)) as ledger:
        mark = ()
        for _ in range(turns // 100):
            one = [
                e.EntryDraft(e.Message("hi", "", "", "")),
                e.EntryDraft(e.Turn(), cites=(-1,)),
                e.EntryDraft(e.Reply("ok"), cites=(-2,)),
            ]
            cites = (*mark, *(entry.seq for entry in ledger.append(one * 100)[:-3]))
            mark = tuple(
                range(ledger.head.seq - 2, ledger.append([e.EntryDraft(e.Drop(1, "window"), cites=cites)])[0].seq + 1)
            )
    steps = []
    with Ledger(SQLite(path, writable=False)) as ledger:
        with ledger.database.reading() as connection:
            connection.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 1)
        rows = LedgerWriter(ledger).main.bench.rows
        ledger.waiting()
        ledger.latest(e.Usage)
        ledger.every(e.Device)
        ledger.message_with("x")
        ledger.last(6, ["message", "reply"])
    assert len(rows) == 4
    return len(steps)


def test_a_start_reads_no_more_of_a_long_ledger_than_of_a_short_one(tmp_path):
    assert work_to_start(tmp_path / "long.db", 5000) <= work_to_start(tmp_path / "short.db", 200) * 1.05


def test_the_docs_show_the_presence_table():
    page = (DOCS / "architecture.md").read_text()
    assert diagram({state: rule.moves for state, rule in presence.TABLE.items()}) in page
    assert len(presence.TABLE) == 7
    for state, rule in presence.TABLE.items():
        assert f"| {state} | {', '.join(sorted(rule.allows))} |" in page


def test_the_config_applies_at_the_next_turn_and_a_broken_one_is_reported(life, model):
    life.say("one")
    life.configure(model, model="second")
    assert life.say("two").receipt.model == "second"
    life.write("config.toml", "[models.main]\nwindwo = 1\n")
    done = life.attempt("say", "three")
    assert done.stdout == "Noted.\n"
    assert "models.main.windwo" in done.stderr
    assert "last good" in done.stderr
    assert [request["model"] for request in model.requests] == ["stand-in", "second", "second"]
    assert len(life.entries("model_choice")) == 2
    assert "one" in dumped(model.requests[-1])


def test_a_resident_whose_home_is_deleted_ends(life):
    life.run("start")
    pid = life.address["pid"]
    shutil.rmtree(life.path)
    wait_for(lambda: is_gone(pid))


def test_the_migrations_make_the_tables_that_the_code_uses():
    with Ledger(SQLite(None, writable=True)) as ledger, ledger.database.reading() as connection:
        shared = {"include_name": lambda name, *_: not (name or "").startswith("terms")}  # SQLite's own index aside
        assert compare_metadata(MigrationContext.configure(connection, opts=shared), schema.metadata) == []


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
    model.script(Answer("Slow.", hold=(hold := threading.Event())))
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
