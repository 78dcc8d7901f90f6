"""What the pages show of the agent's changes to memory: one line for each turn or sleep, sources, and questions."""

import pytest
from playwright.sync_api import expect

from support.sleep_answers import FILLER, fact, sleep_on, write
from support.standin import Answer

pytestmark = pytest.mark.xdist_group("web_memory")

BEES = "My sister keeps bees."
REX = "My dog is Rex."


def test_a_sleep_is_one_line_with_its_diffs_its_steps_and_one_undo(tab, life, model):
    sleep_on(life, model, [BEES, REX, FILLER, FILLER], fact(BEES), fact(REX, note="pets/rex"))
    line = tab.locator(".event")
    expect(line).to_have_count(1)
    expect(line.locator("summary").first).to_contain_text("2 notes changed: sister.md, pets/rex.md")
    expect(tab.locator(".talk .tools")).to_be_hidden()
    tab.lacks("withheld")

    line.locator("summary").first.click()
    expect(line.locator("ins")).to_have_text([f"+ - {BEES}", f"+ - {REX}"])
    assert tab.faults() == []
    tab.button("Undo all").click()
    tab.shows("This has been undone.")
    tab.shows("Changes were undone:")
    assert life.notes() == {}

    step = life.entries("tool_result")[0]["seq"]
    tab.visit("bench")
    expect(tab.locator(".steps summary")).to_have_text("The agent went over its notes, in 2 steps")
    tab.visit(f"stream?seq={step}")
    expect(tab.locator("[data-found]")).to_be_visible()


def test_a_turn_is_one_line_and_a_note_shows_the_source_of_each_line(tab, life, model):
    calls = [fact(BEES), ("move", {"path": "silt/sister.md", "to": "silt/people/sister.md"}), fact(REX, note="rex")]
    model.script(*[Answer(calls=[call]) for call in calls], Answer("Noted."))
    tab.say(f"{BEES} {REX}")
    tab.shows("Noted.")
    expect(tab.locator(".event summary")).to_have_text("2 notes changed: people/sister.md, rex.md")
    expect(tab.locator(".tools")).to_have_count(1)
    tab.lacks("samestream memory")

    life.write("silt/rex.md", life.read("silt/rex.md") + "- He is nine.\n")
    tab.visit("memory?path=silt/rex.md")
    tab.get_by_role("link", name="Sources").click()
    lines = tab.locator(".traced > li")
    expect(lines.first.locator("blockquote")).to_contain_text(f"{BEES} {REX}")
    expect(lines.last).to_contain_text("You wrote this yourself.")
    assert tab.faults() == []


def test_a_waiting_move_and_deletion_say_what_they_are_and_are_counted(tab, life, model):
    life.configure(model, top='[memory]\nreview = "ask"')
    life.write("silt/a.md", "One.\n")
    life.write("silt/b.md", "Two.\n")
    calls = [
        ("read", {"path": "silt/b.md"}),
        write("silt/b.md", ""),
        ("move", {"path": "silt/a.md", "to": "silt/c.md"}),
    ]
    model.script(*[Answer(calls=[call]) for call in calls], Answer("I have asked."))
    life.say("Tidy my notes.")
    expect(tab.locator("nav .count")).to_have_text("2")
    assert "Move silt/a.md to silt/c.md" in life.run("memory", "review")

    tab.visit("memory")
    tab.get_by_role("region", name="Move silt/a.md to silt/c.md").get_by_role("button", name="Accept").click()
    expect(tab.locator(".tree .count")).to_have_text("1")
    tab.get_by_role("region", name="Delete silt/b.md").get_by_role("button", name="Accept").click()
    tab.shows("Nothing waits")
    assert life.notes() == {"c.md": "One.\n"}


def test_new_files_that_came_together_take_one_row(tab, life):
    life.say("Before the vault.")
    for number in range(60):
        life.write(f"silt/{number}.md", f"Note {number}.")
    life.run("memory", "list")
    tab.shows("60 new files were taken in")
    tab.shows("Before the vault.")


def test_an_erase_that_was_asked_for_in_plain_words_shows_its_plan_and_waits(tab, life, model):
    life.say("The loan is from numbat55.")
    model.script(Answer(calls=[("take_back", {"how": "erase", "last": 1})]), Answer("Please confirm."))
    tab.say("Erase what I just said.")
    tab.shows("numbat55", ".order .plan")
    tab.shows("Please confirm.")
    tab.lacks("Arguments", ".order")
    assert tab.faults() == []
    assert life.files_holding("numbat55")

    tab.button("Carry out this plan").click()
    tab.shows("Erased.", ".notices")
    tab.lacks("numbat55", "body")
    assert life.files_holding("numbat55") == []
