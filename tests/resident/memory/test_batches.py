"""What the owner is told of a turn's or a sleep's changes, and how they see, trace and undo them."""

import re

import pytest

from support.sleep_answers import LEEDS, fact, sleep_on, write
from support.standin import Answer

BEES = "She keeps bees on the roof."


def move(path, to):
    return ("move", {"path": path, "to": to})


def number_in(told):
    return re.search(r"memory undo (\d+)", told)[1]


@pytest.fixture
def two_notes(life, model):
    life.write("silt/index.md", "See [[sister]].\n")
    sleep_on(life, model, [LEEDS, BEES], fact(LEEDS), fact(BEES, note="bees"))
    return life.notes()


def test_a_sleep_is_one_line_with_a_diff_on_demand_and_one_undo(life, model, two_notes):
    record = "silt/people/ottoline.md"
    rounds = [move("silt/sister.md", record), move("silt/bees.md", record)], fact("I play the oboe.", note="oboe")
    told = sleep_on(life, model, "I play the oboe.", *rounds)
    assert len(told.splitlines()) == 1
    assert "Notes changed: 4." in told
    shown = life.run("memory", "diff", number_in(told))
    assert shown == life.run("memory", "diff")
    assert f"{record} (moved from silt/sister.md)\n+ - {BEES}" in shown
    assert f"silt/bees.md (merged into {record})" in shown
    assert "+ See [[ottoline]]." in shown
    assert life.json("memory", "diff")["cause"] == "sleep"

    life.kill()
    assert "silt/oboe.md (deleted)" in life.run("memory", "undo", number_in(told))
    assert life.notes() == two_notes
    assert "undone" in life.run("memory", "diff", number_in(told))
    assert "already" in life.fails("memory", "undo", number_in(told))
    sleep_on(life, model, "Hm.", fact("I play the oboe.", note="oboe"))
    assert life.notes() == two_notes
    life.run("verify")


def test_a_turns_changes_come_with_its_reply_in_one_notice(life, model):
    model.script(Answer(calls=[fact(LEEDS)]), Answer(calls=[fact(BEES, note="bees")]), Answer("Noted."))
    [notice] = life.say(f"{LEEDS} {BEES}").notices
    assert f"silt/sister.md (new)\n+ - {LEEDS}\nsilt/bees.md (new)\n+ - {BEES}" in notice.message
    undone = life.json("memory", "undo")
    assert life.notes() == {}
    life.run("memory", "undo", str(undone["batch"]))
    assert sorted(life.notes()) == ["bees.md", "sister.md"]


def test_why_shows_each_lines_sources_through_a_merge_and_a_translation(life, model, two_notes):
    translation = write("silt/sister.md", "她在屋顶养蜂。", old=BEES, tidying=True)
    sleep_on(life, model, "Tidy up.", move("silt/bees.md", "silt/sister.md"), translation)
    life.write("silt/sister.md", life.read("silt/sister.md") + "- By hand.\n")
    seqs = {entry["text"]: entry["seq"] for entry in life.entries("message")}
    newest = life.lines("memory", "why", "sister")[-1]
    assert [line["sources"][:1] for line in newest["lines"]] == [[seqs[LEEDS]], [seqs[BEES]], []]
    assert [line["by_hand"] for line in newest["lines"]] == [False, False, True]
    assert re.search(rf"她在屋顶养蜂。\n  ← #{seqs[BEES]} .* you: {BEES}", life.run("memory", "why", "sister"))

    life.run("erase", str(seqs[BEES]), "--yes")
    assert life.read("silt/sister.md").split("\n\n") == [f"- {LEEDS}", "- By hand.\n"]
    assert life.files_holding("屋顶") == []
    assert life.files_holding("on the roof") == []
    life.run("verify")


def test_the_log_shows_a_side_turn_as_steps_and_not_as_withheld_talk(life, two_notes):
    assert {entry["standing"] for entry in life.entries("tool_call")} == {"aside"}
    log = life.run("log")
    assert "tool_call (a step in keeping notes" in log
    assert "withheld" not in log


@pytest.mark.parametrize(("number", "status"), [("1", 1), ("99999", 1), ("sister", 2), ("-1", 2)])
def test_a_number_of_no_batch_has_no_diff(life, number, status):
    assert life.fails("memory", "diff", number, status=status)
