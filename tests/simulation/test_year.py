"""A few seeds of the simulation. benchmarks/years.py runs more."""

import pytest

from support.actions import act_that_asks, ask, waiting
from support.http_caller import Caller
from support.life import wait_for
from support.programs.patched_resident import FILTERS, SAFEGUARDS, place_of
from support.simulation.canaries import Leak
from support.simulation.promises import Broken
from support.simulation.year import live_year, new_year
from support.sleep_answers import dream, write
from support.world import World


@pytest.mark.sqlite_only
@pytest.mark.parametrize("seed", [1, 2])
def test_the_ten_promises_hold_through_a_year(new_home, seed):
    year = live_year(new_home, seed)
    assert {"silt", "silt/private", "user.md", "soul.md", "session", "continuity"} <= year.met
    assert year.erased
    assert {"sleep", "closed", "erase", "drop", "delivery", "bulletin", "handover"} <= year.promises.kinds
    candidates = [entry.body for entry in year.promises.entries.values() if entry.kind == "candidate"]
    assert "commit" in {body.verdict for body in candidates if body}
    assert {"file", "sign", "order"} <= year.promises.kinds
    assert {"correction", "retraction", "seclusion"} <= year.promises.kinds
    assert set(+year.promises.compared) >= {1, 3, 4, 7, 10}
    assert set(+year.promises.compared) >= {"3: side turns", "4: side turns", "failed sleeps", "corrections", "undo"}


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("without", "stories", "found"),
    [
        ("3: side turns", "sleep", "promise 3"),
        ("4: side turns", "sleep", "promise 4: side turns"),
        ("5: links", "tidy hide", "of silt/private/cnr"),
        ("5: corrections", "correct_by_hand hide", "of silt/private/cnr"),
        ("7", "tidy", "has no source"),
        ("7: rewordings", "tidy", "has no source|does not rest on"),
        ("7: merges", "tidy", "has no source"),
        ("failed sleeps", "fail_sleep", "a side turn that failed"),
        ("corrections: head", "correct_by_hand", "a head offers"),
        ("corrections: summary", "correct_in_words", "a summary offers"),
        ("corrections: review", "correct_by_hand", "is noted again"),
        ("erase: moved lines", "tidy erase_fact", "still on the disk"),
        ("undo", "undo", "promise of undo"),
    ],
)
def test_a_check_of_memory_fails_without_its_safeguard(new_home, monkeypatch, without, stories, found):
    # This process renders requests again, so it needs the same change.
    monkeypatch.setattr(*place_of(without), SAFEGUARDS[without][-1])
    with new_year(new_home, 0, without) as year, pytest.raises((Broken, Leak), match=found):
        year.follow([year.say, *[getattr(year.memory, story) for story in stories.split()] * 15])


def test_each_safeguard_that_a_year_can_run_without_is_still_there():
    assert all(hasattr(*place_of(name)) for name in FILTERS | SAFEGUARDS)


def test_word_of_a_private_turns_order_does_not_make_the_rest_of_its_visit_private(life, model):
    life.write("silt/private/health.md", "I take wombat99 daily.")
    life.run("trust", "set", life.contract(scope="continuity", local_only=True))
    ask(life, model, ("read", {"path": "silt/private/health.md"}), act_that_asks("true"))
    life.run("orders", "deny", str(waiting(life)[0]["seq"]))
    life.say("What do I take daily?", "Let's wrap.")
    asked = life.sql("SELECT audience FROM entries WHERE kind IN ('reply', 'errand') ORDER BY seq")
    assert asked[:3] == [("private+local",), ("owner+local",), ("owner+local",)]  # the last is for the snapshot


@pytest.mark.sqlite_only
def test_a_message_is_answered_if_the_disk_fills_just_before_its_request(life, model):
    world = World(life)
    life.say("one")
    caller = Caller(life).shake()
    key = "2" * 32
    world.doom(life.json("status")["seq"] + 2, "full")
    assert "is kept" in caller.follow(caller.send("two", key))[-1]["message"]
    world.mend()
    caller.follow(caller.send("two", key))
    assert len(life.texts("reply")) == 2
    assert not life.entries("failure")


def test_a_note_is_written_in_a_turn_that_is_told_of_a_symbol(life, model):
    life.say("Hello.")
    life.run("symbols", "add", "🦦", "tired")
    ask(life, model, ("write", {"path": "silt/bees.md", "text": "I keep bees."}), text="🦦 I keep bees.")
    assert life.entries("gloss")
    assert life.entries("candidate")
    assert not life.entries("failure")


def test_a_line_that_is_worded_as_in_a_snapshot_keeps_its_own_sources(life, model):
    model.dream = dream(summary='{"topics": ["The owner keeps bees."]}')
    life.say("The hives are in the orchard.", "Let's wrap.")
    snapshot = wait_for(lambda: [path.name for path in life.path.glob("snapshots/*.yaml")])[0]
    ask(life, model, write("silt/bees.md", "- 我养蜜蜂。"), text="I keep bees.")
    message = life.entries("message")[-1]
    translation = write("silt/bees.md", "- The owner keeps bees.", old="- 我养蜜蜂。", tidying=True)
    ask(life, model, ("read", {"path": f"snapshots/{snapshot}"}), translation)
    [line] = Caller(life).shake().call("GET", "/v1/memory/lines?name=silt/bees.md")[1]["lines"]
    assert line["text"] == "- The owner keeps bees."
    assert message["seq"] in line["sources"]
