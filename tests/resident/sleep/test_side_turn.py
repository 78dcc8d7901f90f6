"""The side turn in which a sleep keeps the notes with the agent's ordinary tools."""

import threading
from itertools import pairwise

import pytest

from support.life import dumped, extends, wait_for
from support.sleep_answers import APIS, FILLER, LEEDS, dream, fact, sleep_on, standings, turns, verdicts, write
from support.standin import Answer, Fault
from support.standin.server import side_turn_of


def read(path):
    return ("read", {"path": path})


def move(path, to):
    return ("move", {"path": path, "to": to})


def side_results(life):
    return life.texts("tool_result")


@pytest.mark.parametrize("api", APIS)
def test_each_step_extends_the_one_before_and_can_be_shown_again(life, model, api):
    life.configure(model, api).say(*turns(3), LEEDS)
    model.dream = dream(read("silt"), fact(LEEDS), read("silt/sister.md"))
    life.run("sleep")
    assert len(model.asides) == 4
    assert all(extends(later, earlier) for earlier, later in pairwise(model.requests))
    for request, sent in zip(life.entries("model_request")[-4:], model.asides, strict=True):
        assert life.json("context", "--at", str(request["seq"]))["request"] == sent
    assert life.notes() == {"sister.md": f"- {LEEDS}\n"}

    life.kill()
    life.say("Hello.")
    assert "going to sleep" not in dumped(model.requests[-1])
    assert "Written." not in dumped(model.requests[-1])
    assert not model.refused
    life.run("verify")


def test_three_talks_end_as_one_record(life, model):
    sleep_on(life, model, "Postgres feels heavy.", fact("Postgres feels heavy", "Postgres: too heavy.", "postgres"))
    sleep_on(life, model, "Mongo is out.", fact("Mongo is out", "MongoDB: no joins.", "mongo"))
    record = "# Database\n\nDecided: SQLite.\n\n- Postgres: too heavy.\n- MongoDB: no joins."
    rounds = [
        [move("silt/postgres.md", "silt/shop/database.md"), move("silt/mongo.md", "silt/shop/database.md")],
        [read("silt/shop/database.md"), read("silt"), read("silt/mongo.md")],
        write("silt/shop/database.md", record, quote="SQLite it is"),
    ]
    sleep_on(life, model, "Right, SQLite it is.", *rounds)
    assert side_results(life)[-4:-1] == [
        "- Postgres: too heavy.\n\n- MongoDB: no joins.",
        "shop/",
        "That note is gone.",
    ]
    assert life.notes() == {"shop/database.md": f"{record}\n"}
    assert not life.entries("correction")

    [mongo] = [entry for entry in life.entries("message") if "Mongo" in entry["text"]]
    last_version = life.entries("memory_commit")[-1]["body"]
    assert {"lines": [5], "sources": [mongo["seq"]]} in last_version["traces"]


@pytest.mark.parametrize(
    ("ending", "told"),
    [
        (Fault(401, "no"), "refused the key"),
        (Answer("long " * 900), "too long"),
        (Answer("We tal", finish="length"), "could not be read"),
        (Answer(calls=[read("silt")]), "steps"),
    ],
)
def test_a_sleep_that_fails_after_its_writes_changes_nothing(life, model, ending, told):
    sleep_on(life, model, "I keep bees.", fact("I keep bees", note="bees"))
    life.say(*turns(3), LEEDS)
    before = life.json("context")["request"]
    calls = [fact(LEEDS), move("silt/bees.md", "silt/hobbies/bees.md")]
    model.dream = lambda body: Answer(calls=calls) if len(side_turn_of(body)) == 1 else ending
    assert told in " ".join(life.fails("sleep").split())
    assert life.notes() == {"bees.md": "- I keep bees\n"}
    assert life.json("context")["request"] == before
    assert len(life.entries("candidate")) == 1


def test_a_kill_in_the_middle_of_a_sleep_changes_nothing(life, model):
    life.say(*turns(3), LEEDS)
    model.dream = dream(fact(LEEDS), hold=threading.Event())
    caller = life.spawn("sleep")
    wait_for(lambda: len(model.asides) == 2)
    caller.kill()
    life.kill()
    caller.communicate(timeout=60)
    assert life.say("Hello.").text == "Noted."
    assert not life.notes()
    assert set(standings(life)) == {"seen"}
    assert not model.refused


@pytest.mark.parametrize(("config", "requests"), [("", 10), ("[memory]\nsleep_budget = 1000", 2)])
def test_the_model_is_warned_of_its_last_step(life, model, config, requests):
    life.configure(model, top=config).say(*turns(3), LEEDS)

    def until_warned(body):
        return Answer("We talked.") if "last answer now" in side_turn_of(body)[-1] else Answer(calls=[fact(LEEDS)])

    model.dream = until_warned
    life.run("sleep")
    assert len(model.asides) == requests
    assert list(life.notes()) == ["sister.md"]


def test_a_sleep_past_its_budget_names_the_setting(life, model):
    life.configure(model, top="[memory]\nsleep_budget = 1000").say(*turns(3))
    model.dream = Answer(calls=[read("silt")])
    assert "sleep_budget" in life.fails("sleep")


def test_an_edit_by_hand_during_a_sleep_wins(life, model):
    life.say(*turns(3), LEEDS)
    hold = threading.Event()
    model.dream = dream(fact(LEEDS), hold=hold)
    caller = life.spawn("sleep")
    wait_for(lambda: len(model.asides) == 2)
    life.write("silt/sister.md", "Mine.\n")
    hold.set()
    assert "your version stands" in " ".join(caller.communicate(timeout=60)[1].split())
    assert life.notes() == {"sister.md": "Mine.\n"}
    assert not life.entries("sleep")


def test_a_sleep_only_keeps_notes_and_reads_nothing_private(life, model):
    life.write("silt/private/health.md", "Takes lithium.")
    calls = [
        ("schedule", {"text": "Hello", "at": "in 1h"}),
        ("sleep", {}),
        write("workspace/a.txt", "A"),
        read("silt/private/health.md"),
        ("recall", {"query": "takes"}),
    ]
    sleep_on(life, model, "Well.", calls)
    assert [entry["body"]["outcome"] for entry in life.entries("tool_result")] == ["failed"] * 4 + ["done"]
    assert "lithium" not in dumped(model.requests)
    assert not life.entries("job")
    assert not (life.path / "workspace/a.txt").exists()


def test_a_sleep_asks_before_it_changes_or_moves_what_the_owner_wrote(life, model):
    life.write("silt/ideas.md", "- Build a boat.\n")
    rounds = [
        read("silt/ideas.md"),
        write("silt/ideas.md", "- Wants to build a boat.", tidying=True),
        write("silt/ideas.md", "- Plans to build a boat.", tidying=True),
        move("silt/ideas.md", "silt/plans/ideas.md"),
    ]
    sleep_on(life, model, "Well.", *rounds)
    assert "wrote all of this by hand" in side_results(life)[0]
    assert life.notes() == {"ideas.md": "- Build a boat.\n"}
    rewording, moving = life.lines("memory", "review")
    assert "Plans to" in rewording["diff"]

    life.run("memory", "review", "--accept", str(rewording["seq"]), "--accept", str(moving["seq"]))
    assert life.notes() == {"plans/ideas.md": "- Plans to build a boat.\n"}


def test_a_sleep_corrects_a_hand_written_line_on_the_owners_later_word(life, model):
    life.write("silt/sister.md", "- Lives in Leeds.\n")
    correction = write("silt/sister.md", "York", old="Leeds", quote="she's in York now")
    sleep_on(life, model, "she's in York now actually", correction)
    assert life.notes() == {"sister.md": "- Lives in York.\n"}
    assert verdicts(life) == [("commit", None)]


def test_a_folder_that_has_grown_is_named_to_the_sleep(life, model):
    model.script(Answer(calls=[write(f"silt/n{number}.md", f"Fact {number}.") for number in range(16)]))
    life.write("silt/mine/a.md", "Mine.")
    sleep_on(life, model, "Well.")
    assert "grown: silt/ (16 notes)." in dumped(model.asides[0])


def test_a_sleep_is_told_which_turns_stay(life, model):
    life.say(*turns(4))
    life.run("sleep")
    assert 'but for the turns from \\"turn2 word' in dumped(model.asides[0])


def test_a_refused_call_of_sleep_causes_none(life, model):
    life.say(*turns(3))
    model.script(Answer(calls=[("sleep", "not JSON")]))
    life.say(FILLER)
    life.rested()
    assert not model.asides
