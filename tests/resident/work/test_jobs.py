"""Reminders, tasks and goals."""

from datetime import UTC, datetime

from support.actions import DAY, HOUR, act, approve, ask, waiting
from support.chat_apps import connect
from support.life import dumped, extends, wait_for
from support.standin import Answer, Fault
from support.standin.telegram import Telegram
from support.terminal import Terminal
from support.world import World


def told(life, count):
    """Wait until the owner has been told so many things, and return them."""

    def bulletins():
        found = life.texts("bulletin")
        return found if len(found) >= count else None

    return wait_for(bulletins)


def ran(life, count):
    """Waits until so many runs have been dealt with."""
    wait_for(lambda: life.sql("SELECT count(*) FROM entries WHERE kind IN ('reply', 'failure')")[0][0] >= count)
    wait_for(lambda: all(job["state"] != "running" for job in life.lines("jobs")))


def test_a_reminder_needs_no_model_outlives_a_restart_and_is_late_once(home, model):
    with Telegram() as app:
        connect(home, model, app)
        world = World(home)
        model.script(Answer(calls=[("schedule", {"text": "Water the fig.", "cron": "0 9 * * 1,5"})]))
        app.say("Remind me.")
        wait_for(lambda: "every Mon, Fri at 09:00" in " ".join(app.texts()))
        home.run("jobs", "add", "--at", "in 1h", "Tea.")
        asked = len(model.requests)
        world.wait(HOUR + 1)
        wait_for(lambda: "Reminder: Tea." in app.texts())
        world.start(later=20 * DAY)
        wait_for(lambda: "late" in app.texts()[-1])
        assert len(home.texts("bulletin")) == 2
        assert len(model.requests) == asked + len(model.asides)
        [job] = home.lines("jobs")
        assert datetime.fromisoformat(job["next_at"]).timestamp() > datetime.now(UTC).timestamp() + 20 * DAY
        home.say("Thanks.")
        assert "Reminder: Water the fig." in dumped(model.requests[-1])
        home.run("stop")
        home.run("verify")


def test_an_open_chat_shows_a_reminder(life):
    life.run("start")
    with Terminal(life) as terminal:
        terminal.see("stand-in")
        life.run("jobs", "add", "--at", "in 1s", "Tea.")
        terminal.see("Reminder: Tea.")


def test_an_idle_week_asks_no_model_and_writes_nothing(life, model):
    world = World(life)
    life.run("jobs", "add", "--kind", "goal", "Learn the oboe.")
    life.run("jobs", "add", "--kind", "task", "--every", "30d", "Tidy.")
    life.run("grants", "add", "run", "--for", "30d")
    before = life.json("status")["seq"]
    for _ in range(14):
        world.wait(DAY // 2)
    assert life.json("status")["seq"] == before
    assert model.requests == []


def test_a_run_joins_the_stream_unless_it_has_nothing_to_report(home, model):
    with Telegram() as app:
        connect(home, model, app)
        world = World(home)
        app.say("Hello.")
        wait_for(app.texts)
        home.run("jobs", "add", "--kind", "task", "--every", "10m", "Look at wombat99.")
        model.script(Answer(calls=[("read", {"path": "soul.md"})]), Answer("NOTHING."))
        world.wait(601)
        ran(home, 2)
        home.say("Well?")
        assert "wombat99" not in dumped(model.requests[-1])
        assert extends(model.requests[-1], model.requests[0])
        assert home.json("context", "--at", str(home.entries("reply")[-1]["seq"]))["exact"]
        model.script(Answer("The build is red."))
        world.wait(1500)
        wait_for(lambda: len(app.texts()) == 3)
        ran(home, 4)
        home.say("Oh.")
        assert app.texts()[1] == "The build is red."
        assert "is late" in app.texts()[2]
        assert "The build is red." in dumped(model.requests[-1])
        assert not list((home.path / "snapshots").iterdir())
        home.run("stop")
        home.run("verify")


def test_a_failing_job_backs_off_tells_the_owner_and_gives_up(life, model):
    world = World(life)
    model.default = Fault(402, "no credit")
    life.run("jobs", "add", "--kind", "task", "--every", "5m", "Look.")
    for count, minutes in enumerate((5, 5, 20, 80, 320), 1):
        world.wait(minutes * 60 - 100)
        assert life.lines("jobs")[0]["failures"] == count - 1
        world.wait(101)
        told(life, count)
    assert "keeps failing" in life.texts("bulletin")[-1]
    assert len(model.requests) == 5
    model.default = Answer("Fine.")
    life.say("Hello.")
    assert "Look." not in dumped(model.requests[-1])
    assert life.lines("jobs")[0]["state"] == "paused"


def test_one_approval_covers_a_job_and_its_grants_until_they_lapse(life, model):
    world = World(life)
    life.run("grants", "add", "run", "network=true", "host=*", "--for", "90d")  # the owner's own, which no job has
    ask(life, model, ("schedule", {"text": "Count.", "kind": "task", "every": "7d", "grants": ["run"]}))
    assert life.lines("jobs") == []
    assert "+ run" in waiting(life)[0]["shown"]
    approve(life)
    model.script(Answer(calls=[act("run", command="echo x >> n"), act("run", command="true", network=True)]))
    world.wait(7 * DAY + 1)
    ran(life, 2)
    [order] = waiting(life)
    assert life.read("workspace/n") == "x\n"
    assert order["asker"].startswith("job #")
    assert "network" in order["shown"]
    world.wait(20 * DAY + HOUR)
    ran(life, 3)
    wait_for(lambda: [each["action"] for each in waiting(life)] == ["renew"])
    world.wait(9 * DAY)
    wait_for(lambda: "grants have ended" in " ".join(life.texts("bulletin")))
    [job] = life.lines("jobs")
    assert job["state"] == "lapsed"
    assert len([text for text in life.texts("order") if "renew" in text]) == 1
    assert life.json("jobs", "resume", str(job["seq"]))["state"] == "active"
    assert len(life.lines("grants")) == 2
    world.start(later=27 * DAY + HOUR)
    wait_for(lambda: [each["action"] for each in waiting(life)] == ["renew"])
    life.run("grants", "revoke", str(job["seq"]))
    assert "may do" not in life.run("jobs")
    assert approve(life)["state"] == "failed"
    life.run("jobs", "pause", str(job["seq"]))
    assert life.json("jobs", "resume", str(job["seq"]))["grants"] == []
    assert [grant["principal"] for grant in life.lines("grants")] == ["owner"]


def test_a_reminder_that_is_tried_now_still_comes_at_its_time(life):
    world = World(life)
    job = life.json("jobs", "add", "--at", "in 30d", "Renew the permit.")
    life.run("jobs", "run", str(job["seq"]))
    told(life, 1)
    assert life.lines("jobs") == [job]
    world.wait(30 * DAY + 1)
    assert all("Renew the permit." in text for text in told(life, 2))
    assert life.lines("jobs") == []


def test_a_job_has_the_trust_that_made_it_until_that_is_revoked(life, model):
    world = World(life)
    life.say("My code is wombat99.")
    life.run("jobs", "add", "--every", "1d", "Quokka77.")
    task = "schedule", {"text": "Look.", "kind": "task", "every": "1h"}
    assert "no job" in ask(life, model, task, trust="instant")[0]
    assert "Quokka77" not in ask(life, model, task, ("schedule", {}), trust="session")[1]
    before = len(model.requests)
    model.script(Answer(calls=[("recall", {"query": "code"})]))
    world.wait(HOUR + 1)
    ran(life, 4)
    assert len(model.requests) >= before + 2
    assert "wombat99" not in dumped([r for r in model.requests[before:] if r not in model.asides])
    life.run("grants", "add", "run", "--for", "1d")
    life.run("trust", "revoke")
    told(life, 1)
    assert [job["state"] for job in life.lines("jobs")] == ["active", "paused"]
    assert life.lines("grants") == []


def test_a_goal_outlasts_sleeps_and_starts_a_turn_only_under_a_grant(life, model):
    world = World(life)
    goals = [
        life.json("jobs", "add", "--kind", "goal", "--at", "in 1h", *more)["seq"]
        for more in (["A."], ["B.", "--grant", "wake"])
    ]
    world.wait(HOUR + 1)
    ran(life, 1)
    assert life.texts("bulletin") == [f"Goal #{goals[0]} is due, and still open: A."]
    assert len(model.requests) == 1
    life.say("One. " * 99, "Two.", "Three.")
    life.run("sleep")
    assert "B." in ask(life, model, ("schedule", {"end": goals[0]}), ("schedule", {}))[1]
    world.wait(7 * DAY + 1)
    assert told(life, 2)[1:] == [f"Goal #{goals[1]} is due, and still open: B."]
    undated = life.json("jobs", "add", "--kind", "goal", "--grant", "wake", "Quokka77.")["seq"]
    life.run("jobs", "run", str(undated))
    wait_for(lambda: "Quokka77" in dumped(model.requests[-1]))


def test_erasing_the_request_ends_the_job(life, model):
    ask(life, model, ("schedule", {"text": "Call wombat99.", "at": "in 2h"}))
    message = str(life.entries("message")[0]["seq"])
    [named] = [line for line in life.attempt("erase", message).stdout.splitlines() if "This job ends:" in line]
    assert "Call wombat99." in named
    life.run("erase", message, "--yes")
    assert life.lines("jobs") == []
    assert life.files_holding("wombat99") == []
    life.run("verify")


def test_a_wrong_job_says_why(life):
    wrong = {
        "": "one of at", "--at 9:00 --every 1h": "one of at", "--every 5s": "at most once", "--every often": "span",
        "--cron @daily": "five fields", "--every 1h --grant run": "reminder does nothing",
        "--every 1h --to slack": "No chat",
        "--every 1h --kind task --grant merge": "cannot be granted",
    }  # fmt: skip
    for options, why in wrong.items():
        assert why in life.fails("jobs", "add", "Tea.", *options.split()), options
    useless = {"wake": "Only a goal", "run network=yes": "network=true", "fetch host=a.example/x": "host=a.org"}
    for grant, why in useless.items():
        assert why in life.fails("grants", "add", *grant.split(), "--for", "1h"), grant
    assert "no job #9" in life.fails("jobs", "cancel", "9")
    assert life.lines("receipts") == []


def test_say_tells_once_of_a_reminder_that_came_since_the_owner_last_spoke(life):
    world = World(life)
    life.say("Hello.")
    life.run("jobs", "add", "--at", "in 2h", "Water the ferns")
    world.wait(3 * HOUR)
    told(life, 1)
    first = life.attempt("say", "Back.")
    second = life.attempt("say", "Again.")
    assert first.stdout == "Noted.\n"
    assert first.stderr.count("Water the ferns") == 1
    assert second.stderr == ""
