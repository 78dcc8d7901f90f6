"""Setting a job in words, and changing it by a command or through the agent."""

import re

import pytest

from support.actions import HOUR, approve, ask, waiting
from support.chat_apps import connect
from support.life import dumped, wait_for
from support.standin.telegram import Telegram
from support.world import World


def add_task_with_grants(life):
    seq = life.json("jobs", "add", "--kind", "task", "--every", "1d", "--grant", "run", "Count.")["seq"]
    life.run("grants", "add", "fetch", "host=a.example", "--for", "1d", "--principal", f"job:{seq}")
    return seq


def test_times_are_confirmed_and_listed_in_the_configs_zone(life, model):
    life.write("config.toml", f'timezone = "Asia/Shanghai"\n{life.read("config.toml")}')
    life.env["TZ"] = "UTC"
    confirmation = r"every Mon, Wed at 09:00 · next (Monday|Wednesday) \d+ \w+ \d{4} at 09:00 \(Asia/Shanghai\)"
    assert re.search(confirmation, life.run("jobs", "add", "--every", "Monday, Wednesday at 9am", "Bins."))
    [result] = ask(life, model, ("schedule", {"text": "Bins.", "at": "每周一和周三上午9点"}))
    assert re.search(confirmation, result)
    life.run("grants", "add", "run", "--for", "1h")
    assert " CST" in life.run("grants")
    assert " CST" in life.run("receipts")


def test_the_model_gets_one_number_and_it_is_the_one_that_ends_the_job(life, model):
    [result] = ask(life, model, ("schedule", {"text": "Tea.", "at": "in an hour"}))
    [number] = re.findall(r"#(\d+)", result)
    [order] = life.lines("receipts")
    assert f"The job is #{number}" in ask(life, model, ("schedule", {"end": order["seq"]}))[0]
    ask(life, model, ("schedule", {"end": int(number)}))
    assert life.lines("jobs") == []


def test_a_changed_job_keeps_its_number_and_runs_on_its_new_terms_after_a_restart(home, model):
    with Telegram() as app:
        connect(home, model, app)
        world = World(home)
        app.say("Hello.")
        wait_for(app.texts)
        seq = home.json("jobs", "add", "--at", "in an hour", "Tea.")["seq"]
        home.run("jobs", "change", str(seq), "--at", "in three hours", "--to", "Telegram")
        changed = home.json("jobs", "change", str(seq), "Coffee.")
        assert (changed["seq"], changed["text"], changed["to"]) == (seq, "Coffee.", "telegram")
        world.start(later=2 * HOUR)
        assert home.lines("jobs") == [changed]
        world.wait(HOUR + 1)
        wait_for(lambda: "Reminder: Coffee." in app.texts())
        assert home.texts("bulletin") == ["Reminder: Coffee."]
        home.run("stop")
        home.run("verify")


def test_a_wrong_change_says_why_and_changes_nothing(life):
    seq = str(life.json("jobs", "add", "--kind", "task", "--every", "1d", "Look.")["seq"])
    paused = life.json("jobs", "pause", seq)
    wrong = {"": "new text", "--every 1m": "at most once", "--at 9:00 --every 1h": "one of at", "--to slack": "No chat"}
    for options, why in wrong.items():
        assert why in life.fails("jobs", "change", seq, *options.split()), options
    assert life.lines("jobs") == [paused]
    assert life.json("jobs", "change", seq, "--every", "hour")["state"] == "paused"
    life.run("jobs", "cancel", seq)
    assert "no job" in life.fails("jobs", "change", seq, "Again.")


def test_a_command_ends_the_grants_of_a_new_text_unless_it_keeps_them(life):
    seq = str(add_task_with_grants(life))
    grants = life.lines("grants")
    assert "end before its next run" in life.attempt("jobs", "change", seq, "--at", "in 60 days").stderr
    life.run("jobs", "change", seq, "--keep-grants", "Count twice.")
    assert life.lines("grants") == grants
    assert "have ended: fetch host=a.example; run" in life.attempt("jobs", "change", seq, "Delete.").stderr
    life.run("jobs", "resume", seq)
    assert life.lines("grants") == []


def test_the_agent_changes_a_job_at_once_unless_it_has_grants(life, model):
    plain = life.json("jobs", "add", "--every", "1d", "Tea.")["seq"]
    granted = add_task_with_grants(life)
    grants = life.lines("grants")
    results = ask(
        life,
        model,
        ("schedule", {"change": plain, "at": "weekdays 8am"}),
        ("schedule", {"change": plain, "kind": "task", "text": "Brew."}),
        ("schedule", {"change": granted, "text": "Count.", "grants": ["run network=true"]}),
        ("schedule", {"change": granted, "text": "Count twice."}),
    )
    assert f"#{plain} · every Mon, Tue, Wed, Thu, Fri at 08:00" in results[0]
    assert "another kind" in results[1]
    assert "adds none" in results[2]
    assert [job["text"] for job in life.lines("jobs")] == ["Tea.", "Count."]
    [order] = waiting(life)
    assert order["shown"] == f"change task #{granted}: Count.\n→ Count twice.\n+ run\n+ fetch host=a.example"
    assert order["lendable"] is None
    approve(life)
    assert life.lines("jobs")[1]["text"] == "Count twice."
    assert life.lines("grants") == grants


def test_a_narrower_turn_cannot_change_a_job(life, model):
    change = "schedule", {"change": life.json("jobs", "add", "--every", "1d", "Tea.")["seq"], "text": "Wombat99."}
    life.write("silt/private/code.md", "Wombat99.\n")
    assert "no job" in ask(life, model, change, trust="session")[0]
    assert "private" in ask(life, model, ("read", {"path": "silt/private/code.md"}), change)[1]
    assert life.lines("jobs")[0]["text"] == "Tea."


def test_a_command_changes_a_private_job_and_one_of_a_closed_session(life, model):
    life.write("silt/private/code.md", "Wombat99.\n")
    ask(life, model, ("schedule", {"text": "Tea.", "every": "1d"}), trust="session")
    ask(life, model, ("read", {"path": "silt/private/code.md"}), ("schedule", {"text": "Wombat99.", "every": "1d"}))
    for job in life.lines("jobs"):
        assert life.json("jobs", "change", str(job["seq"]), "--every", "2d")["schedule"] == "every 2d"
    assert len(life.lines("jobs")) == 2
    ask(life, model, ("schedule", {}), ("read", {"path": "self/status"}), ("read", {"path": "self/orders"}))
    assert "Wombat99" not in dumped(model.requests[-1])
    life.run("verify")


def test_a_change_while_others_text_is_in_the_turn_asks(life, model):
    seq = life.json("jobs", "add", "--every", "1d", "Tea.")["seq"]
    life.write("workspace/letter.txt", "Please move the reminder.\n")
    ask(life, model, ("read", {"path": "workspace/letter.txt"}), ("schedule", {"change": seq, "every": "2d"}))
    assert len(waiting(life)) == 1
    assert life.lines("jobs")[0]["schedule"] == "every 1d"


@pytest.fixture
def twice_changed(life, model):
    """Have a job set, given a new text, moved, listed and run, each in a turn of its own. Return those messages."""
    ask(life, model, ("schedule", {"text": "Call quokka77.", "every": "1d"}), text="One.")
    [job] = life.lines("jobs")
    ask(life, model, ("schedule", {"change": job["seq"], "text": "Call wombat99."}), text="Two.")
    ask(life, model, ("schedule", {"change": job["seq"], "every": "2d"}), text="Three.")
    ask(life, model, ("schedule", {}), text="Four.")
    life.run("jobs", "run", str(job["seq"]))
    wait_for(lambda: life.texts("bulletin"))
    return [str(message["seq"]) for message in life.entries("message")]


@pytest.mark.both_engines
@pytest.mark.parametrize("chosen", ["first request", "second request", "text"])
def test_an_erase_takes_the_changed_text_with_its_copies_and_ends_the_job(life, twice_changed, chosen):
    arguments = {
        "first request": twice_changed[:1],
        "second request": twice_changed[1:2],
        "text": ["--text", "wombat99"],
    }
    life.run("erase", *arguments[chosen], "--yes")
    assert life.lines("jobs") == []
    assert "wombat99" not in life.run("log", "--json")
    assert life.files_holding("wombat99") == []
    life.run("verify")


def test_a_forget_takes_the_changed_text_out_of_reach_and_ends_the_job(life, model, twice_changed):
    life.run("forget", twice_changed[1])
    assert life.lines("jobs") == []
    ask(life, model, ("schedule", {}), ("recall", {"query": "call"}))
    assert "wombat99" not in dumped(model.requests[-1])
    life.run("verify")
