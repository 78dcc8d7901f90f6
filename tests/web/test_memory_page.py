"""The Memory page: moving, searching, restoring, following links, and edits that conflict."""

import pytest
from playwright.sync_api import expect

from support.browser import NARROW
from support.chat_apps import channel_table

pytestmark = pytest.mark.xdist_group("web_memory")


def write_notes(life, notes):
    for name, text in notes.items():
        life.write(f"silt/{name}", text)


def test_links_are_followed_and_mended_when_a_note_moves(tab, life):
    plan = "[[Countess|her]], [Bo](people/Bo%20Li.md), [[Nobody]], `[[Ada]]`, [x](javascript:void), [[Ada#Work]]"
    ada = "---\naliases: [Countess]\n---\n# Work\nShe counts."
    write_notes(life, {"plan.md": plan, "people/Ada.md": ada, "people/Bo Li.md": "He rows."})
    tab.visit("memory?path=silt/plan.md")
    links = tab.locator(".markdown a")
    expect(links).to_have_text(["her", "Bo", "Nobody", "Ada#Work"])
    links.nth(1).click()
    tab.shows("He rows.", ".markdown")
    tab.go_back()
    links.nth(2).click()
    expect(tab.locator("textarea")).to_have_accessible_name("silt/Nobody.md")
    tab.go_back()
    links.first.click()
    tab.shows("She counts.", ".markdown")

    tab.button("Rename or move…").click()
    tab.get_by_label("Name", exact=True).fill("bo li")
    tab.may_be_refused()
    tab.button("Move").click()
    tab.shows("is there already", "dialog")
    tab.get_by_label("Folder").fill("private")
    tab.shows("It will be private", "dialog")
    assert tab.faults() == []
    tab.get_by_label("Folder").fill("friends")
    tab.get_by_label("Name", exact=True).fill("艾达")
    tab.button("Move").click()
    tab.shows("mended in one file")
    expect(tab.locator(".tree [aria-current]")).to_have_text("艾达.md")
    assert life.read("silt/plan.md").rstrip() == plan.replace("[[Ada#Work]]", "[[艾达#Work]]")
    tab.go_back()
    tab.shows("has moved to silt/friends/艾达.md")


def test_a_deleted_note_is_restored_and_its_namesake_left_alone(tab, life):
    notes = {"ada.md": "The ship.\n", "people/ada.md": "The person.\n", "moved.md": "Moved.\n"}
    write_notes(life, notes)
    life.run("memory", "move", "moved", "elsewhere")
    tab.visit("memory?path=silt/ada.md")
    tab.button("Delete").click()
    tab.shows("has been deleted")
    tab.lacks("The person.")
    tab.get_by_role("link", name="Deleted notes").click()
    expect(tab.locator(".deleted a")).to_have_text(["ada.md"])
    assert tab.faults() == []
    tab.button("Restore ada.md").click()
    tab.shows("No deleted notes")
    assert life.notes() == {"ada.md": "The ship.\n", "people/ada.md": "The person.\n", "elsewhere.md": "Moved.\n"}


def test_a_long_list_is_cut_short_and_search_finds_the_rest(new_tab, life):
    write_notes(life, {f"log/day {number:03}.md": "Nothing new." for number in range(130)})
    write_notes(life, {"log/last.md": "# Last\nWe saw <b>wombats</b> (two).\n我们喝了乌龙茶。"})
    tab = new_tab(viewport=NARROW, locale="zh-CN").sign_in(life)
    tab.visit("memory")
    tab.locator("summary", has_text="log").click()
    files = tab.locator(".tree details a")
    expect(files).to_have_count(100)
    tab.button("显示更多（还有 31 个）").click()
    expect(files).to_have_count(131)

    search = tab.get_by_role("searchbox")
    results = tab.locator(".results a")
    for text, found in {"wombat (": "<b>wombats</b>", "y 12": "day 129", "乌龙": "我们喝了乌龙茶"}.items():
        search.fill(text)
        expect(results.filter(has_text=found)).to_have_count(1)
    assert tab.faults() == []
    results.click()
    tab.shows("We saw", ".markdown")


def test_a_conflict_shows_both_changes_and_loses_neither(tab, life):
    write_notes(life, {"tea.md": "- Oolong.\n- Sencha.\n"})
    tab.visit("memory?path=silt/tea.md")
    tab.button("Edit").click()
    editor = tab.locator("textarea")
    editor.fill("- Oolong.\n- Sencha.\n- Mine.\n")
    write_notes(life, {"tea.md": "- Oolong, roasted.\n- Sencha.\n"})
    life.run("memory", "move", "tea", "private/")
    tab.reload()
    tab.may_be_refused()
    tab.button("Save").click()
    expect(tab.locator(".changes .diff")).to_have_text(["- - Oolong.+ - Oolong, roasted.", "+ - Mine."])
    assert tab.faults() == []

    editor.fill("- Oolong.\n- Sencha.\n- Mine.\n- Typed later.\n")
    tab.button("Combine both").click()
    combined = "- Oolong, roasted.\n- Sencha.\n- Mine.\n- Typed later."
    expect(editor).to_have_value(combined)
    tab.button("Save").click()
    tab.shows("Typed later.", ".markdown")
    assert life.notes() == {"private/tea.md": f"{combined}\n"}


def test_sharing_asks_first_and_can_be_taken_back(tab, life, model, telegram):
    life.configure(model, top=channel_table(telegram))
    write_notes(life, {"jam.md": "Quince jam needs lemon.\n"})
    tab.visit("memory?path=silt/jam.md")
    tab.button("Share with groups…").click()
    tab.shows("Telegram -1001", "dialog")
    assert life.json("memory", "show", "jam")["audience"] == "owner"
    assert tab.faults() == []
    tab.button("Share with groups").click()
    tab.shows("groups can hear it")
    tab.button("Stop sharing").click()
    tab.lacks("groups can hear it")
    assert life.json("memory", "show", "jam")["audience"] == "owner"
