"""Background tasks on the Work page."""

from threading import Event

import pytest
from playwright.sync_api import expect

from support.actions import act_that_asks
from support.background_tasks import LOOK
from support.browser import NARROW
from support.life import dumped
from support.standin import Answer

pytestmark = pytest.mark.xdist_group("web_background_tasks")

BRIEF = "Compare <i>three</i> kinds of hive."


def test_a_task_is_started_watched_steered_and_stopped(new_tab, life, workers):
    gate = Event()
    workers.script(BRIEF, LOOK, Answer("Next is <b>cedar</b>.", calls=[LOOK], hold=gate), act_that_asks("echo hive"))
    tab = new_tab().sign_in(life)
    tab.visit("work?tab=tasks")
    tab.button("New background task…").click()
    tab.get_by_role("textbox").fill(BRIEF)
    tab.button("Start").click()
    tab.shows("1 of 200")
    card = tab.get_by_role("group", name=f"Background task #{workers.newest}")
    expect(card).to_contain_text(BRIEF)
    expect(card).to_contain_text("soul.md")

    tab.button("Steer…").click()
    tab.get_by_role("textbox").fill("Only wooden ones.")
    tab.button("Steer").click()
    expect(card).to_contain_text("> Only wooden ones.")
    gate.set()
    tab.shows("3 of 200")
    tab.shows("It waits for your answer")
    assert "Only wooden ones." in dumped(workers.requests(BRIEF)[-1])
    assert tab.faults() == []

    phone = new_tab(viewport=NARROW, color_scheme="dark", locale="zh-CN").sign_in(life)
    phone.visit(f"work?tab=tasks&order={workers.newest}")
    phone.shows("Next is <b>cedar</b>.")
    assert phone.faults() == []

    card.get_by_role("link", name="What its model saw").click()
    tab.shows("This is a background task")
    tab.visit("stream")
    tab.shows(f"background task #{workers.newest}", ".order")
    tab.lacks("cedar")
    tab.visit("work?tab=tasks")
    tab.button("Stop").click()
    tab.shows("cancelled", ".deeds")
