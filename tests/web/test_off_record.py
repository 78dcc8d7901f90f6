"""Going off the record in the pages, and coming back."""

import pytest
from playwright.sync_api import expect

from support.life import dumped
from support.plain_words import LOAN, script
from support.sleep_answers import FILLER, dream

pytestmark = pytest.mark.xdist_group("web_memory")


def set_scope(tab, scope):
    tab.visit("trust")
    tab.button("Set the contract…").click()
    tab.locator("dialog label", has=tab.locator("b", has_text=scope)).locator("input").check()


def test_both_ways_back_keep_a_narrowed_contract_and_the_summary(tab, life, model):
    contract = life.contract(scope="continuity", max_tokens=2000, permissions={"recall_private_notes": False})
    life.run("trust", "set", contract)
    model.dream = dream(summary="We spoke of otters.")
    life.say(FILLER)
    life.run("sleep")
    life.say(*(f"Verse {number}. {FILLER}" for number in range(5)))

    def check_all_is_back():
        expect(tab.button("Back on the record")).to_have_count(0)
        life.say("Where were we?")
        assert "otters" in dumped(model.requests[-1])
        assert "Verse 0" in dumped(model.requests[-1])
        assert not life.json("trust", "show")["permissions"]["recall_private_notes"]

    script(model, "off_record", reply="Go on.")
    tab.say(f"Off the record: {LOAN}")
    tab.shows("What is said now will be erased")
    tab.reload()
    expect(tab.button("Back on the record")).to_be_visible()
    assert tab.faults() == []
    tab.button("Back on the record").click()
    check_all_is_back()

    set_scope(tab, "instant")
    tab.button("Set").click()
    tab.shows("What is said now will be erased")
    set_scope(tab, "continuity")
    expect(tab.get_by_label("Recall private notes")).not_to_be_checked()
    tab.button("Set").click()
    expect(tab.locator("dialog")).to_have_count(0)
    check_all_is_back()
