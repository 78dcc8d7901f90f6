"""A turn that asks on the Stream page, and goes on with the answer."""

import pytest

from support.actions import waiting
from support.browser import NARROW
from support.questions import last_results, script_stamps, stamp_config, stamps

pytestmark = pytest.mark.xdist_group("web_work")


def test_a_step_is_answered_one_by_one_and_at_once_also_after_a_reload(new_tab, life, model):
    life.configure(model, top=stamp_config(life))
    tab = new_tab(viewport=NARROW).sign_in(life)
    script_stamps(model, "a", "b", "c")
    tab.say("Do it.")
    tab.shows("all at once")
    assert tab.faults() == []
    tab.reload()
    tab.shows("all at once")
    first = tab.get_by_role("group", name=f"Order #{waiting(life)[0]['seq']}")
    first.get_by_role("button", name="No, and say why…").click()
    tab.get_by_label("Why not").fill("Too <b>early</b>.")
    tab.keyboard.press("Enter")
    tab.shows("declined")
    tab.lacks(", ".join(f"#{each['seq']}" for each in life.entries("order")))
    tab.button("Yes to all, once").click()
    tab.shows("All over.")
    assert "Too <b>early</b>." in last_results(model)[0]
    assert stamps(life) == ["b", "c"]
    assert len(model.requests) == 2
