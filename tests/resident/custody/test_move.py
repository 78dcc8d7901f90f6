"""Moving a persona, with a kill at every step."""

import pytest

from support.actions import act_that_asks, ask, waiting
from support.life import dumped, is_gone, wait_for
from support.machines import join, outward
from support.sleep_answers import SISTER, fact, sleep_on
from support.standin.telegram import TOKEN
from support.telegram_chats import ask as ask_bot

pytestmark = pytest.mark.sqlite_only

STEPS = [
    "after:cli.custody.node_orders.carry_out",
    "before:custody.restore.restore_home",
    "before:custody.restore._write_members",
    "after:ledger.audit.copy_entries",
    "after:custody.restore._write_members",
    "after:ledger.database.Database.assign_site_id",
    "after:custody.restore.restore_home",
    "before:custody.move.finish",
    "after:custody.move.take_over",
]


@pytest.fixture
def old(life, model):
    outward(life, model).say(SISTER)
    return life


@pytest.fixture
def new(old, new_home):
    paired = new_home("new")
    join(old, paired)
    return paired


def writers(*lives):
    """Those that take a message when they are asked directly."""
    found = []
    for life in lives:
        remote = life.path / "device" / "remote"
        if (life.path / "keys/persona.key").exists():
            hidden = remote.exists() and remote.rename(remote.with_name("hidden"))
            if life.attempt("say", "Who is there?").returncode == 0:
                found.append(life)
            if hidden:
                life.run("stop")
                hidden.rename(remote)
    return found


def has_moved(old, new):
    assert writers(old, new) == [new]
    assert SISTER in new.texts("message")
    assert new.run("verify")
    assert new.entries()[: len(old.entries())] == old.entries()
    assert old.json("status")["state"] == "DORMANT_ARCHIVED"


def test_everything_arrives_and_the_old_node_says_where(life, model, new_home, telegram):
    life.write("secrets.toml", f'TELEGRAM_BOT_TOKEN = "{TOKEN}"')
    outward(life, model, f'[channels.telegram]\nbase_url = "{telegram.url}"\nowner = 11')
    laptop = new_home("laptop")
    new = outward(new_home("new"), model, 'name = "attic"')
    sleep_on(life, model, SISTER, fact(SISTER))
    join(life, laptop)
    join(life, new)
    ask_bot(telegram, "Hello from the phone.")
    life.run("symbols", "add", "🦦", "all is well")
    life.run("jobs", "add", "--every", "1d", "Water the ferns")
    life.run("trust", "set", life.contract(scope="continuity", manner="Go slowly."))
    ask(life, model, act_that_asks("cat plan"))
    life.write("workspace/plan", "quokka77")
    listed = [("symbols", "list"), ("jobs",), ("orders",), ("memory", "list")]
    before = [life.lines(*each) for each in listed]
    persona = life.json("status")["persona_id"]
    assert "orders approve" in new.fails("move", status=2)
    assert life.say("Not yet.")

    (life.path / "skills").rmdir()
    (life.path / "skills").symlink_to("unmounted")
    told = new.fails("move", "--yes")
    assert "is frozen" in told
    assert "could not write the snapshot" in told
    assert "skills" in told
    (life.path / "skills").unlink()
    told = new.attempt("move", "--yes").stderr
    assert "Checking" in told
    assert "lacks these secrets: TELEGRAM_BOT_TOKEN" in told
    assert persona in told
    assert [new.lines(*each) for each in listed] == before
    assert new.notes() == life.notes()
    assert "moved to attic (127.0.0.1:" in life.fails("say", "Hello?")
    assert "Ottoline" in life.run("log")
    receipt = laptop.say("Who is my sister?").receipt
    assert receipt.persona_id == persona
    assert receipt.node == "attic"
    assert receipt.state_version.generation == 2
    assert "Go slowly." in dumped(model.requests[-1])
    assert not model.refused
    assert "quokka77" in new.run("orders", "approve", str(waiting(new)[0]["seq"]))
    new.write("secrets.toml", life.read("secrets.toml"))
    assert ask_bot(telegram, "And now?")
    assert new.texts("message").count("Hello from the phone.") == 1

    assert "only be finished" in life.fails("move", "cancel")
    assert "No move" in new.fails("move", "release", "--yes")
    assert life.fails("move", "release", status=2)
    assert life.files_holding("Ottoline")
    life.run("move", "release", "--yes")
    assert life.files_holding("Ottoline") == []
    assert life.files_holding("quokka77") == []
    assert laptop.say("Still there?")
    life.run("move", "--yes")
    assert life.say("Home again.").receipt.state_version.generation == 3
    assert laptop.say("Here?").receipt.node != "attic"


def test_after_a_move_the_old_machine_can_be_revoked_and_the_new_homes_own_device_cannot(old, new):
    new.run("move", "--yes")
    former, own = (str(each["seq"]) for each in new.lines("devices"))
    assert "cannot be revoked" in new.fails("devices", "revoke", own)
    new.run("devices", "revoke", former)
    assert [each["revoked"] for each in new.lines("devices")] == [True, False]
    assert new.say("Still mine.")


@pytest.mark.parametrize("step", STEPS)
def test_the_new_node_is_killed_and_the_move_is_resumed(old, new, step):
    new.run_until(step, "move", "--yes")
    assert writers(old, new) == ([new] if step == STEPS[-1] else [])
    new.run("move", "--yes")
    has_moved(old, new)


@pytest.mark.parametrize("point", ["before:freeze", "after:freeze", "before:handover", "after:handover"])
def test_the_old_node_is_killed_and_the_move_is_resumed(old, new, point, meanwhile):
    pid = old.serve_until(point).pid
    moving = meanwhile(new.attempt, "move", "--yes")
    wait_for(lambda: is_gone(pid))
    old.run("start")
    if moving.result().returncode:
        assert writers(old, new) == ([old] if point == "before:freeze" else [])
        new.run("move", "--yes")
    has_moved(old, new)


@pytest.mark.parametrize(("step", "where"), [(3, "new"), (6, "old"), (7, "new")])
def test_a_move_is_called_off_until_the_hand_over(old, new, step, where):
    new.run_until(STEPS[step], "move", "--yes")
    if step == 7:
        assert "only be finished" in new.fails("move", "cancel")
        assert writers(old, new) == []
    else:
        (new if where == "new" else old).run("move", "cancel")
        assert writers(old, new) == [old]
        assert bool(new.files_holding("Ottoline")) == (where == "old")
    new.run("move", "--yes")
    has_moved(old, new)


def test_by_file_only_one_copy_is_handed_the_persona(life, new_home, tmp_path):
    life.say(SISTER)
    new = new_home("new")
    twin = new_home("twin")
    file = str(tmp_path / "life.age")
    assert life.fails("move", "out", f"{tmp_path}/nowhere/life.age", "--yes")
    assert life.entries("freeze") == []
    life.run("move", "out", file, "--yes")
    stale = twin.run("move", "in", file).split()[1:]
    assert "No move" in twin.fails(*stale)
    assert writers(life, twin) == []
    life.run("move", "cancel")
    life.say("One more thing.")
    life.run("move", "out", file, "--yes")
    assert "called off" in life.fails(*stale)
    assert twin.run("move", "cancel", "--yes") == ""
    ticket, second = (each.run("move", "in", file).split()[1:] for each in (new, twin))
    assert new.run("move", "in", file).split()[1:] == ticket
    assert "whole code" in life.fails(*ticket[:2], ticket[2][:-1], status=2)
    code = life.run(*ticket).split()[1:]
    assert life.run(*ticket).split()[1:] == code
    assert "another copy" in life.fails(*second)
    assert "not for the copy" in twin.fails(*code)
    new.run(*code[:2], code[2][:100].upper(), code[2][100:])
    assert writers(twin) == []
    has_moved(life, new)


@pytest.mark.parametrize("step", [None, "after:ledger.audit.copy_entries", "after:custody.move.hand_over", STEPS[-1]])
def test_to_postgresql_and_back(life, model, new_database, step):
    sleep_on(life, model, [SISTER, "桂林的雨 wombat99"], fact(SISTER))
    hits = life.lines("recall", "sister 雨")
    config = life.read("config.toml")
    life.run("stop")
    life.write("config.toml", f'{config}\n[ledger]\nurl = "{new_database()}"')
    assert "samestream move" in life.fails("say", "Hello")
    if step:
        life.run_until(step, "move", "--yes")
    if step and "moving" in step:
        assert "Nothing was deleted" in life.fails("move", "release", "--yes")
    if step == STEPS[-1]:
        life.run("start")
    else:
        life.run("move", "--yes")
    assert life.json("nodes")["engine"] == "postgresql"
    assert life.lines("recall", "sister 雨") == hits
    assert life.say("Hi")
    if not step:
        assert "move release" in life.fails("erase", "--text", "wombat99", "--yes")
        life.write("config.toml", config)
        life.run("move", "--yes")
        life.run("move", "release", "--yes")
        assert life.json("nodes")["engine"] == "sqlite"
        assert life.files_holding("wombat99") == []
        assert life.say("Back.").receipt.state_version.generation == 3
    else:
        life.run("move", "release", "--yes")
        assert not (life.path / "ledger.db").exists()
    assert life.run("verify")
    assert len(life.entries("handover")) == (1 if step else 2)


def test_a_copy_in_postgresql_goes_with_a_move_that_is_called_off(life, new_home, new_database, tmp_path):
    life.say(SISTER)
    life.run("stop")
    config = life.read("config.toml")
    count = "SELECT count(*) FROM entries"
    url = new_database()
    life.write("config.toml", f'{config}\n[ledger]\nurl = "{url}"')
    life.run_until("before:custody.move.hand_over", "move", "--yes")
    life.write("config.toml", config)
    file = str(tmp_path / "life.age")
    life.run("move", "out", file)
    life.run("move", "release", "--yes")
    new = new_home("new", url)
    new.run_until("after:custody.restore._write_members", "move", "in", file)
    assert new.sql(count) != [(0,)]
    assert new.run("move", "cancel", "--yes") == ""
    assert new.sql(count) == [(0,)]
