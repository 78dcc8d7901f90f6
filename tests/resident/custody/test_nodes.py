"""Several nodes on one PostgreSQL."""

import os
import shutil
import signal
import threading
from contextlib import closing

import psycopg
import pytest

from samestream.custody import ledger_access
from samestream.errors import LeaseTakenError, LedgerAwayError
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.ledger import postgres_watch
from samestream.ledger.postgres import Postgres
from samestream.ledger.schema import REVISION
from support import postgres
from support.actions import act_that_asks, ask, processes, waiting
from support.life import dumped, wait_for
from support.machines import join, settings
from support.sleep_answers import SISTER, fact, sleep_on
from support.standin import Answer
from support.tcp_relay import Relay

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def url(new_database):
    return new_database()


@pytest.fixture
def wire(url, database_server):
    with Relay(database_server.port) as relay:
        yield relay


@pytest.fixture
def first(url, wire, new_home, model):
    through = f"postgresql://samestream:hunter2-of-0451@{wire.address}/{url.rpartition('/')[2]}"
    life = new_home("first").configure(model, top=settings("first", through))
    life.say("Hello.")
    return life


@pytest.fixture
def second(url, first, new_home):
    life = new_home("second")
    life.write("config.toml", settings("second", url))
    assert "does not have its key" in life.fails("start")
    life.run("stop")
    join(first, life)
    life.run("nodes", "join", "--yes")
    assert "stand-in" in life.read("config.toml")
    return life


@pytest.fixture
def laptop(first, second, new_home):
    life = new_home("laptop")
    join(first, life)
    return life


def test_a_standby_gets_the_key_by_an_order_points_callers_on_and_takes_over(url, first, new_home, model, meanwhile):
    second = new_home("second")
    laptop = new_home("laptop")
    second.write("config.toml", settings("second", url))
    join(first, second)
    join(first, laptop)
    assert "orders approve" in second.fails("nodes", "join", status=2)
    assert not (second.path / "keys/persona.key").exists()
    first.run("orders", "approve", str(waiting(first)[0]["seq"]))
    second.run("nodes", "join")
    key = first.read("keys/persona.key").strip()
    assert not [file for file in postgres.files_of(url) if key.encode() in file.read_bytes()]
    status = second.json("status")
    assert status["state"] == "RECOVERY_ONLY"
    assert status["node"] == "second"
    assert "with first" in status["problem"]
    assert second.say("It is hunter2-of-0451.").receipt.node == "first"
    assert "hunter2" not in dumped(model.requests)
    assert [(each["name"], each["primary"]) for each in laptop.json("nodes")["nodes"]] == [
        ("first", True),
        ("second", False),
    ]

    sleep_on(first, model, SISTER, fact(SISTER))
    wait_for(lambda: second.notes() == first.notes())
    second.write("silt/mine.md", "Written on the standby.\n")
    model.script(Answer(hold=threading.Event()))
    turn = meanwhile(laptop.say, "Are you there?")
    asked = len(model.requests)
    wait_for(lambda: len(model.requests) > asked)
    first.kill()
    assert turn.result().receipt.node == "second"
    assert second.texts("message").count("Are you there?") == 1
    assert [each["body"]["path"] for each in second.entries("memory_commit")[4:]] == ["silt/mine.md"]
    assert first.say("Back again.").receipt.node == "second"
    assert second.run("verify")
    wait_for(lambda: first.notes() == second.notes())


def test_a_paused_writer_that_wakes_after_another_took_over_writes_nothing(first, second, laptop, model):
    hold = threading.Event()
    model.script(Answer("Stale.", hold=hold))
    caller = first.spawn("say", "Are you there?")
    asked = len(model.requests)
    wait_for(lambda: len(model.requests) > asked)
    pid = first.address["pid"]
    os.kill(pid, signal.SIGSTOP)
    hold.set()
    wait_for(lambda: second.json("status")["state"] != "RECOVERY_ONLY" and not second.json("status")["waiting"])
    os.kill(pid, signal.SIGCONT)
    assert caller.communicate(timeout=60)[0] == "Noted.\n"
    assert "Stale." not in laptop.texts("reply")
    assert first.json("status")["state"] == "RECOVERY_ONLY"
    assert first.run("verify")


def test_a_turn_goes_on_at_a_standby_when_the_writer_is_stopped(first, second, laptop, model, meanwhile):
    model.script(Answer(hold=threading.Event()))
    asked = len(model.requests)
    turn = meanwhile(laptop.say, "Are you there?")
    wait_for(lambda: len(model.requests) > asked)
    first.run("stop")
    assert turn.result().receipt.node == "second"


def test_a_transaction_that_a_lost_writer_left_open_does_not_hold_up_the_next(url, first, second, laptop):
    with closing(psycopg.connect(url)) as left:
        left.execute("SELECT FROM site FOR KEY SHARE")
        first.kill()
        assert laptop.say("Who is there?").receipt.node == "second"


def test_a_node_that_is_cut_off_stops_acting_before_its_lease_ends(url, wire, first, second, laptop, model):
    ask(first, model, act_that_asks("sleep 98761"))
    first.run("orders", "approve", str(waiting(first)[0]["seq"]))
    wait_for(lambda: processes("sleep 98761"))
    wire.swallows = lambda _: True
    wait_for(lambda: not processes("sleep 98761"))
    assert postgres.sql(url, "SELECT count(*) FROM entries WHERE kind = 'lease'") == [(1,)]
    assert laptop.say("Who is there?").receipt.node == "second"
    assert laptop.lines("receipts")[0]["state"] == "unknown"

    def status_once_cut_off():
        status = first.json("status")
        return status if "Cannot reach" in status["problem"] else None

    status = wait_for(status_once_cut_off)
    assert status["state"] == "RECOVERY_ONLY"
    assert "hunter2" not in status["problem"]
    wire.swallows = lambda _: False
    second.run("stop")
    assert laptop.say("And now?").receipt.node == "first"


def test_what_was_erased_while_a_node_was_away_does_not_come_back_with_it(first, second, model):
    first.write("silt/plan.md", "wombat99")
    first.write("silt/kept.md", "Kept.\nSo is wombat99.\n")
    first.say("Hi")
    first.write("device/history", "\n# now\n+wombat99\n")
    first.run("stop")
    wait_for(lambda: second.json("status")["state"] != "RECOVERY_ONLY")
    second.run("erase", "--text", "wombat99", "--yes")
    second.run("stop")
    assert first.say("Hello.").receipt.node == "first"
    assert first.notes() == {"kept.md": "Kept.\n"}
    assert first.files_holding("wombat99") == []
    assert "wombat99" not in dumped(first.entries())


def test_a_hand_edit_on_a_standby_does_not_bring_back_what_was_erased_and_is_not_lost(first, second, model):
    first.write("silt/whole.md", "wombat99\n")
    first.write("silt/part.md", "Kept.\nSo is wombat99.\n")
    first.write("silt/other.md", "Other.\n")
    first.say("Hi")
    wait_for(lambda: second.notes() == first.notes())
    edited = {name: text + "Mine.\n" for name, text in second.notes().items()} | {"new.md": "New.\n"}
    for name, text in edited.items():
        second.write(f"silt/{name}", text)
    # The standby follows a commit while it has these edits, and only then the erase.
    first.write("silt/later.md", "Later.\n")
    first.say("Hi")
    wait_for(lambda: "later.md" in second.notes())
    first.run("erase", "--text", "wombat99", "--yes")
    first.run("stop")

    assert "set-aside" in second.attempt("say", "Hello.").stderr
    kept = {"part.md": "Kept.\n", "other.md": edited["other.md"], "new.md": "New.\n", "later.md": "Later.\n"}
    assert second.notes() == kept
    assert "wombat99" not in dumped([second.entries(), model.requests[-1]])
    assert {path.name: path.read_text() for path in second.path.glob("set-aside/silt/*")} == {
        name: edited[name] for name in ("whole.md", "part.md")
    }

    # An edit that follows a node's own erase is an ordinary one.
    second.run("erase", "--text", "Other.", "--yes")
    second.run("stop")
    second.write("silt/other.md", "Again.\n")
    second.say("Hello.")
    assert second.notes()["other.md"] == "Again.\n"


def test_a_database_that_comes_back_with_less_pauses_every_node(url, first, second, laptop, new_database):
    second.run("stop")
    first.run("stop")
    name = url.rpartition("/")[2]
    older = new_database(like=name)
    first.write("silt/late.md", "Late.\n")
    first.run("start")
    laptop.say("Lost.")
    first.run("stop")
    admin = url.rpartition("/")[0] + "/postgres"
    for old, new in ((name, "aside"), (older.rpartition("/")[2], name), ("aside", older.rpartition("/")[2])):
        postgres.sql(admin, f"ALTER DATABASE {old} RENAME TO {new}")
    assert "gone back" in first.fails("say", "Hello?")
    assert "gone back" in second.fails("say", "Hello?")
    assert "has paused" in laptop.fails("say", "Hello?")
    assert second.json("status")["state"] == "RECOVERY_ONLY"
    second.run("recover", "--yes")
    second.attempt("start")
    assert "may be lost" in laptop.attempt("say", "Again.").stderr
    assert laptop.texts("message") == ["Hello.", "Again."]
    second.run("stop")
    assert first.say("And the note?").receipt.node == "first"
    assert first.notes() == {"late.md": "Late.\n"}


def test_after_a_new_key_a_standby_must_be_given_it_again(first, second):
    first.run("rotate-key", "--yes")
    assert "needs the new key" in wait_for(lambda: first.json("nodes")["nodes"][1]["problem"])
    # The primary starts anew after a rotation. Until the standby has seen it back, it can point to no one.
    wait_for(lambda: "with first" in second.json("status")["problem"])
    second.run("nodes", "join", "--yes")
    first.run("stop")
    assert second.say("Hello.").receipt.node == "second"


def test_the_database_is_not_migrated_while_another_node_holds_the_lease(url, first, second):
    def revision():
        return postgres.sql(url, "SELECT version_num FROM alembic_version")[0][0]

    second.run("stop")
    postgres.sql(url, "UPDATE alembic_version SET version_num = '0001'")
    assert "with first" in second.attempt("start").stderr
    second.run("verify")
    second.run("stop")
    home = Home(second.path)
    with pytest.raises(LeaseTakenError), ledger_access.open_as_writer(home, load_config(home.config)):
        pass
    assert revision() == "0001"

    second.run("start")
    first.run("stop")
    assert second.say("Who is there?").receipt.node == "second"
    assert revision() == REVISION
    second.run("verify")


def test_the_copy_from_before_a_migration_follows_erases_and_mends_the_database(url, first):
    first.say("wombat99")
    first.run("stop")
    postgres.sql(url, "UPDATE alembic_version SET version_num = '0001'")
    first.say("Later.")
    assert first.files_holding("wombat99")
    first.run("erase", "--text", "wombat99", "--yes")
    first.run("stop")
    assert first.files_holding("wombat99") == []

    postgres.sql(url, "DELETE FROM bodies WHERE seq = (SELECT min(seq) FROM entries WHERE kind = 'message')")
    first.run("recover", "--yes")
    assert first.texts("message") == ["Hello.", "", "Later."]


def test_a_copy_of_the_holders_home_does_not_take_its_lease(url, first, new_home):
    copy = new_home("copy")
    shutil.copytree(first.path, copy.path, dirs_exist_ok=True)
    holder = postgres.sql(url, "SELECT holder FROM site")
    assert "is a copy" in copy.fails("say", "Are you the one?")
    assert "Another node holds the lease" in copy.fails("recover", "--yes")
    assert postgres.sql(url, "SELECT holder FROM site") == holder

    first.run("stop")
    copy.run("recover", "--yes")
    assert copy.say("Now you are.").text == "Noted."


def test_a_server_that_hangs_is_given_up_and_one_that_is_only_slow_is_not(url, wire, monkeypatch):
    monkeypatch.setattr(postgres_watch, "SILENCE_SECONDS", 1.5)
    through = f"postgresql://samestream@{wire.address}/{url.rpartition('/')[2]}?connect_timeout=2"

    def ask_database(statement):
        with Postgres(through, None, writable=False) as database, database.reading() as connection:
            return connection.exec_driver_sql(statement).scalar()

    assert ask_database("SELECT 7 FROM pg_sleep(2)") == 7
    # Only this one connection is lost, and the server answers all others.
    wire.swallows = lambda asked: b"wombat" in asked
    with pytest.raises(LedgerAwayError, match="stopped answering"):
        ask_database("SELECT 'wombat'")
    # The server lets everyone in, and answers nobody.
    wire.swallows = lambda asked: b"SELECT" in asked
    with pytest.raises(LedgerAwayError, match="stopped answering"):
        ask_database("SELECT 1")


def test_with_a_database_that_hangs_commands_end_and_say_why(wire, first, meanwhile):
    first.run("stop")
    wire.swallows = lambda asked: b"SELECT" in asked
    readers = [meanwhile(first.fails, command) for command in ("status", "verify")]
    assert all("stopped answering" in reader.result() for reader in readers)
    assert "stopped answering" in first.fails("say", "Hello?")
    assert "stopped answering" in first.json("status")["problem"]

    wire.swallows = lambda _: False
    wait_for(lambda: not first.json("status")["problem"])
    assert first.say("Again.").text == "Noted."


def test_a_holder_whose_one_connection_hangs_begins_anew(wire, first):
    lost = []

    def swallows_one_write(asked):
        """Lose the answers on the connection that first carries the word. The lease's own connection stays sound."""
        if b"wombat" in asked and not lost:
            lost.append(asked)
        return bool(lost) and asked.startswith(lost[0])

    wire.swallows = swallows_one_write
    assert first.say("A wombat.").text == "Noted."
    assert first.texts("message") == ["Hello.", "A wombat."]
    assert len(first.entries("lease")) > 1


def test_a_wrong_database_is_explained(home, url):
    for wrong, said in (
        ("mysql://db/x", "must begin with postgresql://"),
        ("postgresql://u:wombat99@[", "not a PostgreSQL URL"),
        (url + "x", "does not exist"),
    ):
        home.write("config.toml", f'[ledger]\nurl = "{wrong}"')
        told = home.fails("say", "Hello")
        assert said in told
        assert "wombat99" not in told
